import { useState } from 'preact/hooks';
import { useViewer } from './viewer.ts';

/** A value that outlives a view, a reload and a new sign-in, but not the tab. Each person has their own. */
export function useSlot<Value>(name: string) {
  const { tenantId, userId } = useViewer();
  const key = `oncegate.kept.${JSON.stringify([tenantId, userId, name])}`;
  return {
    read: (): Value | undefined => JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined,
    write: (value: Value | undefined) =>
      value === undefined ? sessionStorage.removeItem(key) : sessionStorage.setItem(key, JSON.stringify(value)),
  };
}

/** What someone has typed and not yet sent: `useState`, in a slot. */
export function useDraft<Draft extends object>(name: string, empty: Draft) {
  const slot = useSlot<Draft>(`draft ${name}`);
  const [draft, setDraft] = useState(() => slot.read() ?? empty);
  function change(changes: Partial<Draft>) {
    const changed = { ...(slot.read() ?? empty), ...changes };
    setDraft(changed);
    slot.write(changed);
  }
  return [draft, change] as const;
}
