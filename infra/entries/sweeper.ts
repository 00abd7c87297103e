import { createSweeperHandler } from '../../lambda/entry/sweeper.ts';
import type { CatalogEntry } from '../../lambda/model/catalog.ts';
import { invokingRuntime } from './invoking-runtime.ts';

export default (catalog: CatalogEntry[]) => createSweeperHandler(catalog, invokingRuntime());
