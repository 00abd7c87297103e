import { createControlHandler } from '../../lambda/entry/control.ts';
import type { CatalogEntry } from '../../lambda/model/catalog.ts';
import { invokingRuntime } from './invoking-runtime.ts';

export default (catalog: CatalogEntry[]) => createControlHandler(catalog, invokingRuntime());
