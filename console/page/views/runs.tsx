import type { runSummary } from '../../../lambda/engine/run-lookup.ts';
import type { Step } from '../../../lambda/model/step.ts';
import type { Page, Query } from '../../api.ts';
import { visible } from '../../visible.ts';
import type { Filters } from '../address.ts';
import { usePages } from '../loading.ts';
import { isFiltered, queryOf, Search, STATUSES } from '../parts/search.tsx';
import { Empty, Heading, Paged } from '../parts/states.tsx';
import { Table } from '../parts/table.tsx';
import { Ago, IdLink, Status } from '../parts/values.tsx';
import { api, useViewer } from '../viewer.ts';

/** A run, or a call that leads to one. */
type Row = Pick<Step, 'at' | 'userId'> & Partial<Step & ReturnType<typeof runSummary>>;

/** Without the audit, runs are found through the operations that they made. */
async function fromOperations(query: Query): Promise<Page<Row>> {
  const { items, cursor } = await api.operations(query);
  const rows = items.map(({ runId, userId, tool, status, createdAt }) => ({
    runId,
    userId,
    tool,
    status,
    at: createdAt,
  }));
  return { items: rows.filter(({ runId }) => runId), cursor };
}

const RUN = { Run: ({ runId = '' }: Row) => <IdLink id={runId} />, User: ({ userId }: Row) => visible(userId) };
const RUN_COLUMNS = {
  ...RUN,
  Request: ({ requestId }: Row) => <span class="clipped">{visible(requestId ?? '–')}</span>,
  Tools: ({ tools }: Row) => <span class="clipped">{tools?.join(', ') ?? 'All'}</span>,
  Opened: ({ at }: Row) => <Ago at={at} />,
};
const CALL_COLUMNS = {
  ...RUN,
  Tool: ({ tool = '' }: Row) => <code>{visible(tool)}</code>,
  Status: ({ status }: Row) => status && <Status status={status} />,
  Called: ({ at }: Row) => <Ago at={at} />,
};

export function Runs({ filters }: { filters: Filters }) {
  const { oversees, operates } = useViewer();
  // A run has no tool or status of its own, so those filters find its calls.
  const byCall = !operates || Boolean(filters.tool || filters.status);
  const pages = usePages((paging) =>
    operates
      ? api.audit<Row>({ kind: byCall ? 'step' : 'run', ...queryOf(filters), ...paging })
      : fromOperations({ all: oversees, ...queryOf(filters), ...paging }),
  );
  const empty = isFiltered(filters) ? (
    <Empty title="No run matches">Users and tools are matched by their exact names.</Empty>
  ) : (
    <Empty title="No runs yet">An agent's host opens a run for each request that a user makes.</Empty>
  );
  return (
    <>
      <Heading title="Runs" source={pages}>
        {operates
          ? 'A run is one user request. Search by tool or status to find single calls.'
          : 'Writes, by the run that made them. Any run opens by its id; listing them all takes the scope oncegate:operate.'}
      </Heading>
      <Search
        view="runs"
        filters={filters}
        statuses={operates ? [...STATUSES, 'refused', 'error', 'unknown'] : STATUSES}
        reload={pages.reload}
      />
      <Paged source={pages} empty={empty}>
        {(rows) => <Table rows={rows} columns={byCall ? CALL_COLUMNS : RUN_COLUMNS} />}
      </Paged>
    </>
  );
}
