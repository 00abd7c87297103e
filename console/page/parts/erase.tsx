import { useState } from 'preact/hooks';
import type { Receipt } from '../../../client/evidence.ts';
import { problemOf } from '../../api.ts';
import { visible } from '../../visible.ts';
import { useTask } from '../loading.ts';
import { api } from '../viewer.ts';
import { Failure, Notice } from './states.tsx';

const REFUSALS: Record<string, string> = {
  not_found: 'This deployment has not turned erasure on.',
  conflict: 'This user has unsettled work. Settle, cancel or acknowledge it first.',
};

/** For operators, under the list of one user's operations. */
export function Erase({ userId, onErased }: { userId: string; onErased(): void }) {
  const [typed, setTyped] = useState('');
  const { data, error, busy, start } = useTask<Receipt>();
  const refusal = REFUSALS[problemOf(error)?.code ?? ''];
  return (
    <details class="card">
      <summary>Erase user {visible(userId)}</summary>
      <div class="stack">
        <label>
          This removes their arguments, results and previews for good. Type their id to go on
          <input value={typed} autocomplete="off" onInput={(event) => setTyped(event.currentTarget.value)} />
        </label>
        <div class="actions">
          <button
            type="button"
            class="danger"
            disabled={typed !== userId || busy}
            onClick={() => start(() => api.client.erase(userId).finally(onErased))}
          >
            {busy ? 'Erasing…' : 'Erase for good'}
          </button>
        </div>
        {error &&
          (refusal ? (
            <Notice tone="warn" title={refusal} />
          ) : (
            <Failure error={error} title="It is not finished. Press again to go on" />
          ))}
        {data && !error && (
          <Notice
            tone="good"
            title={`Erased ${data.erased.records} records, ${data.erased.archived} archived ones and ${data.erased.auditEntries} audit entries`}
          >
            <p>Kept: {data.kept.join(' ')}</p>
            <p>Not reached: {data.notReached.join(' ')}</p>
          </Notice>
        )}
      </div>
    </details>
  );
}
