import type { ComponentChildren } from 'preact';
import { capitalized } from '../../wording.ts';
import { type Filters, link } from '../address.ts';
import { isBackwards, isFiltered, local, zoned } from '../filters.ts';
import { Empty } from './states.tsx';

export const STATUSES = [
  'awaiting_approval',
  'needs_review',
  'processing',
  'succeeded',
  'failed',
  'cancelled',
  'prepared',
];

const ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone.replaceAll('_', ' ');

/** Why a search found nothing; or `children`, if there was no search. */
export function NoMatch({ what, filters, children }: { what: string; filters: Filters; children: ComponentChildren }) {
  if (!isFiltered(filters)) return children;
  if (isBackwards(filters)) return <Empty title="From is later than To">Swap the two, or clear one of them.</Empty>;
  const { id, user, tool } = filters;
  return (
    <Empty title={`No ${what} matches`}>
      {id ? 'An id is matched by its start.' : (user || tool) && 'Users and tools are matched by their exact names.'}
    </Empty>
  );
}

/** A whole id opens its page. The start of one, as lists show it, is searched for. */
function addressOfId(view: SearchProps['view'], typed: string): string {
  const [, kind = view === 'runs' ? 'run' : 'op', digits = ''] = /^(?:(op|run)_)?(.*)/.exec(typed.toLowerCase()) ?? [];
  const home = kind === 'run' ? 'runs' : 'operations';
  const id = `${kind}_${digits}`;
  return digits.length === 32 ? link(home, id) : link(home, undefined, { id });
}

interface SearchProps {
  view: 'operations' | 'runs';
  filters: Filters;
  /** With none, there is no search by status or by tool. */
  statuses?: string[];
  /** Searches again with the filters unchanged. */
  reload(): void;
}

export function Search({ view, filters, statuses, reload }: SearchProps) {
  function search(form: HTMLFormElement) {
    const entries = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
    const { id = '', ...chosen }: Filters = Object.fromEntries(entries);
    for (const name of ['from', 'to']) {
      // An hour that the clocks repeat reads the same twice, so a time that was not edited is left as it is.
      const typed = chosen[name] ?? '';
      chosen[name] = (typed && typed === local(filters[name]) && filters[name]) || zoned(typed);
    }
    const target = id ? addressOfId(view, id) : link(view, undefined, chosen);
    if (target === location.hash) reload();
    else location.hash = target;
  }
  const field = (name: string, label: string, placeholder: string) => (
    <label>
      {label}
      <input
        name={name}
        defaultValue={filters[name]}
        placeholder={placeholder}
        autocapitalize="off"
        spellcheck={false}
      />
    </label>
  );
  const time = (name: string, label: string) => (
    <label class="when">
      {label}
      <input name={name} type="datetime-local" max="9999-12-31T23:59" defaultValue={local(filters[name])} />
    </label>
  );
  return (
    <form
      class="card search"
      aria-label={`Find ${view}`}
      onSubmit={(event) => {
        event.preventDefault();
        search(event.currentTarget);
      }}
    >
      {field('id', 'Id', 'op_… or run_…')}
      {field('user', 'User', 'Anyone')}
      {statuses && field('tool', 'Tool', 'Any tool')}
      {statuses && (
        <label>
          Status
          <select name="status">
            <option value="">Any status</option>
            {statuses.map((status) => (
              <option key={status} value={status} selected={status === filters.status}>
                {status === 'cancelled' ? 'Denied or cancelled' : capitalized(status)}
              </option>
            ))}
          </select>
        </label>
      )}
      {time('from', 'From')}
      {time('to', 'To')}
      <div class="actions">
        <small>Times are in {ZONE}</small>
        {isFiltered(filters) && <a href={link(view)}>Clear</a>}
        <button type="submit" class="primary">
          Search
        </button>
      </div>
    </form>
  );
}
