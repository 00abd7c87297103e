import type { Rulebook } from '../../lambda/engine/rules/rulebook.ts';
import { createControlHandler } from '../../lambda/entry/control.ts';
import { ruleRoutes } from '../../lambda/entry/http/rules.ts';
import type { CatalogEntry } from '../../lambda/model/catalog.ts';
import { invokingRuntime } from './invoking-runtime.ts';

export default (catalog: CatalogEntry[], rulebook: Rulebook) =>
  createControlHandler(catalog, { ...invokingRuntime(), rules: rulebook }, ruleRoutes({ rulebook, catalog }));
