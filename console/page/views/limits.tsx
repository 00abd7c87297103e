import type { LimitInUse } from '../../../client/rules.ts';
import { visible } from '../../visible.ts';
import { duration } from '../../wording.ts';
import { type Filters, link } from '../address.ts';
import { useLoad } from '../loading.ts';
import { Await, Empty, Heading } from '../parts/states.tsx';
import { api, useViewer } from '../viewer.ts';

const Bar = ({ limit: { name, used, max, seconds, per, observe } }: { limit: LimitInUse }) => (
  <label class={used >= max ? 'warn' : undefined}>
    {name}
    <span>
      <b>{used.toLocaleString()}</b> of {max.toLocaleString()}
    </span>
    <progress value={used} max={max} />
    <small>
      For each {per}, in the last {duration(seconds * 1000)}
      {observe && '. Only observed'}
    </small>
  </label>
);

export function Limits({ filters: { user } }: { filters: Filters }) {
  const { operates } = useViewer();
  const source = useLoad(() => api.client.limits({ user }));
  return (
    <>
      <Heading title="Limits" source={source}>
        How much {user ? `user ${visible(user)} has` : 'you have'} used. Limits by subject or by key are not shown.
      </Heading>
      {operates && (
        <form
          class="actions"
          onSubmit={(event) => {
            event.preventDefault();
            const typed = String(new FormData(event.currentTarget).get('user')).trim();
            location.hash = link('limits', undefined, { user: typed });
          }}
        >
          <input name="user" aria-label="User" placeholder="Another user's id" defaultValue={user} />
          <button type="submit">Show</button>
        </form>
      )}
      <Await source={source}>
        {(limits) =>
          limits.length === 0 ? (
            <Empty title="There are no limits">An operator can add one to the policy.</Empty>
          ) : (
            <section class="card budget">
              {limits.map((limit) => (
                <Bar key={limit.name} limit={limit} />
              ))}
            </section>
          )
        }
      </Await>
    </>
  );
}
