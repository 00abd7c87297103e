import { useTask } from '../loading.ts';
import { api } from '../viewer.ts';
import { Failure } from './states.tsx';
import { Fields } from './values.tsx';

/** The values stay in this component alone, so leaving the page masks them again. */
export function Reveal({ id }: { id: string }) {
  const { data, error, busy, start } = useTask<object>();
  return (
    <section class="stack">
      {error && <Failure error={error} title="Nothing was revealed" />}
      {data ? (
        <Fields value={data} />
      ) : (
        <div class="actions">
          <button type="button" aria-disabled={busy} onClick={() => start(() => api.client.reveal(id))}>
            Reveal sensitive values
          </button>
          <small>The audit will show that you did.</small>
        </div>
      )}
    </section>
  );
}
