import type { Filters } from '../address.ts';
import { queryOf } from '../filters.ts';
import { usePages } from '../loading.ts';
import { Erase } from '../parts/erase.tsx';
import { NoMatch, Search, STATUSES } from '../parts/search.tsx';
import { Empty, Heading, Paged } from '../parts/states.tsx';
import { OperationsTable } from '../parts/table.tsx';
import { api, useViewer } from '../viewer.ts';

export function Operations({ filters }: { filters: Filters }) {
  const { oversees, operates } = useViewer();
  const pages = usePages((paging) => api.operations({ all: oversees, ...queryOf(filters), ...paging }));
  const empty = (
    <NoMatch what="operation" filters={filters}>
      <Empty title="No operations yet">Each write that an agent makes shows here.</Empty>
    </NoMatch>
  );
  return (
    <>
      <Heading title="Operations" source={pages}>
        Every write, newest first. Reads show in their runs.
      </Heading>
      <Search view="operations" filters={filters} statuses={STATUSES} reload={pages.reload} />
      <Paged source={pages} empty={empty}>
        {(operations) => <OperationsTable operations={operations} />}
      </Paged>
      {operates && filters.user && <Erase userId={filters.user} onErased={pages.reload} />}
    </>
  );
}
