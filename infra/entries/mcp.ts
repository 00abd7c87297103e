import { createMcpHandler } from '../../lambda/entry/mcp/handler.ts';
import type { CatalogEntry } from '../../lambda/model/catalog.ts';
import type { Rules } from '../../lambda/runtime/runtime.ts';
import { required } from '../../lambda/runtime/variables.ts';
import { invokingRuntime } from './invoking-runtime.ts';

export default (catalog: CatalogEntry[], rules?: Rules) =>
  createMcpHandler(catalog, { ...invokingRuntime(), rules }, JSON.parse(required('ONCEGATE_MCP')));
