import type { CatalogEntry } from '../lambda/model/catalog.ts';

/** What a tool's function needs for the features that it uses: modules of lambda/entry/extensions, and whom it invokes. */
export function needsOf(tool: CatalogEntry, catalog: readonly CatalogEntry[]) {
  const workflows = catalog.filter(({ steps }) => steps?.some(({ name }) => name === tool.name));
  const uses = { step: workflows.length > 0, webhook: tool.webhook, reconcile: tool.reconciles };
  const invoked = [...(tool.background || tool.steps ? [tool] : []), ...(tool.steps ?? []), ...workflows];
  return {
    extensions: Object.entries(uses).flatMap(([name, used]) => (used ? [name] : [])),
    invokes: [...new Set(invoked.map(({ name }) => name))],
  };
}
