import { useState } from 'preact/hooks';
import type { Stop } from '../../../client/rules.ts';
import { visible } from '../../visible.ts';
import { useTask } from '../loading.ts';
import { Await, Empty, Failure, Heading } from '../parts/states.tsx';
import { Table } from '../parts/table.tsx';
import { Clock, User } from '../parts/values.tsx';
import { coverage, useStops } from '../stops.ts';
import { api } from '../viewer.ts';

const EMPTY = { tool: '', userId: '', agentId: '', reason: '' };
const LABELS = { tool: 'Tool', userId: 'User', agentId: 'Agent', reason: 'Reason' };

function StopForm() {
  const stops = useStops();
  const task = useTask<void>();
  const [typed, setTyped] = useState(EMPTY);
  const given = (name: keyof typeof EMPTY) => typed[name].trim() || undefined;
  const what = { tool: given('tool'), userId: given('userId'), agentId: given('agentId') };
  async function stop() {
    await api.client.stop({ ...what, reason: given('reason') ?? 'Stopped from the console.' }).finally(stops.reload);
    setTyped(EMPTY);
  }
  // Not a form, so that Enter in a field cannot stop more than was meant.
  return (
    <section class="card stack">
      <div class="budget">
        {(Object.keys(LABELS) as (keyof typeof LABELS)[]).map((name) => (
          <label key={name}>
            {LABELS[name]}
            <input
              placeholder={name === 'reason' ? 'Optional' : 'Any'}
              value={typed[name]}
              onInput={(event) => setTyped({ ...typed, [name]: event.currentTarget.value })}
            />
          </label>
        ))}
      </div>
      {task.error && <Failure error={task.error} title="The stop may not be in force" />}
      <div class="actions">
        <button type="button" class="danger" aria-disabled={task.busy} onClick={() => task.start(stop)}>
          Stop {coverage(what)}
        </button>
        <small>It holds within five seconds. Lookups go on.</small>
      </div>
    </section>
  );
}

export function Stops() {
  const stops = useStops();
  const lifting = useTask<unknown>();
  const lift = ({ stopId }: Stop) => lifting.start(() => api.client.resume(stopId).finally(stops.reload));
  return (
    <>
      <Heading title="Stops" source={stops}>
        A stop holds new, approved and queued work. Lifting it lets the held work go on.
      </Heading>
      <StopForm />
      {lifting.error && <Failure error={lifting.error} title="The stop may still be in force" />}
      <Await source={stops}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty title="Nothing is stopped" />
          ) : (
            <Table
              rows={rows}
              columns={{
                Holds: coverage,
                Reason: ({ reason }) => visible(reason),
                By: ({ by }) => <User id={by} />,
                Since: ({ at }) => <Clock at={at} />,
                Action: (stop) =>
                  stop.deployment ? (
                    'Lifting it takes AWS credentials'
                  ) : (
                    <button key={stop.stopId} type="button" onClick={() => lift(stop)}>
                      Lift
                    </button>
                  ),
              }}
            />
          )
        }
      </Await>
    </>
  );
}
