import type { StaffAct } from '../model/rule.ts';
import type { Invocation } from '../runtime/invocation.ts';
import { CHANGE } from './codecs.ts';
import { join, primaryKey, retentionMs, tenantIndexKeys } from './layout.ts';
import type { Item } from './table.ts';

export function auditItem({ runtime }: Invocation, tenantId: string, change: StaffAct): Item {
  const key = primaryKey(join('change', tenantId, change.id), 'change');
  return {
    ...CHANGE.encode(key, change, change.at + retentionMs(runtime.settings)),
    ...tenantIndexKeys(runtime.settings, tenantId, change.at, change.id, 2),
  };
}
