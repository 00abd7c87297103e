import { createMcpHandler } from '../../lambda/entry/mcp/handler.ts';
import type { CatalogEntry } from '../../lambda/model/catalog.ts';
import { required } from '../../lambda/runtime/environment.ts';
import { invokingRuntime } from './invoking-runtime.ts';

export default (catalog: CatalogEntry[]) =>
  createMcpHandler(catalog, invokingRuntime(), JSON.parse(required('ONCEGATE_MCP')));
