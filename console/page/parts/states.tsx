import type { ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { problemOf } from '../../api.ts';
import { fieldText, problemText } from '../../problem-text.ts';
import { visible } from '../../visible.ts';
import type { Loaded, Pages } from '../loading.ts';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain';
type Children = { children?: ComponentChildren };

export function Heading({ title, source, children }: { title: string; source?: Loaded<unknown> } & Children) {
  useEffect(() => {
    document.title = `${title} · Oncegate`;
  }, [title]);
  return (
    <header class="heading">
      <h1>{title}</h1>
      {source && (
        <button type="button" onClick={source.reload} aria-disabled={source.busy}>
          Refresh
        </button>
      )}
      {children && <p>{children}</p>}
    </header>
  );
}

export const Loading = () => (
  <p class="loading" role="status">
    Loading…
  </p>
);

export const Empty = ({ title, children }: { title: string } & Children) => (
  <div class="empty">
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
);

export const Notice = ({ tone, title, children }: { tone: Tone; title: string } & Children) => (
  <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
    <strong>{title}</strong>
    {children}
  </div>
);

/** Every error is shown through this, so that none reaches a person in words meant for a model. */
export function Failure({ error, title, retry, children }: { error: Error; title: string; retry?(): void } & Children) {
  const problem = problemOf(error);
  return (
    <Notice tone="bad" title={title}>
      <p>{visible(problem ? problemText(problem) : error.message)}</p>
      {problem?.errors?.map(({ path, message }) => (
        <p key={path + message}>
          {path && <code>{visible(path)}: </code>}
          {visible(fieldText(message))}
        </p>
      ))}
      {children}
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </Notice>
  );
}

/** Data once it is there. A failed reload shows above what was loaded before. */
export function Await<Data>(props: {
  source: Loaded<Data>;
  missing?: string;
  children(data: Data): ComponentChildren;
}) {
  const { data, error, reload } = props.source;
  if (props.missing && problemOf(error)?.code === 'not_found') {
    return <Empty title={props.missing}>Check the id. It may also belong to someone whose work you cannot see.</Empty>;
  }
  return (
    <>
      {error && <Failure error={error} title="This could not be loaded" retry={reload} />}
      {data === undefined ? !error && <Loading /> : props.children(data)}
    </>
  );
}

/** Marks an element as one item of a {@link Paged} list, which can take the focus. */
export const ITEM = { 'data-item': true, tabIndex: -1 };

export function Paged<Item>(props: {
  source: Pages<Item>;
  empty: ComponentChildren;
  children(items: Item[]): ComponentChildren;
}) {
  const { source } = props;
  const list = useRef<HTMLDivElement>(null);
  // The button stays below what it loads, so the focus moves to the first new item.
  useLayoutEffect(() => {
    if (source.firstNew === undefined) return;
    list.current?.querySelectorAll<HTMLElement>('[data-item]')[source.firstNew]?.focus();
  }, [source.firstNew]);
  useLayoutEffect(() => {
    if (source.moreError) list.current?.lastElementChild?.scrollIntoView({ block: 'nearest' });
  }, [source.moreError]);
  return (
    <Await source={source}>
      {({ items, cursor }) => (
        <div class="list" ref={list}>
          {items.length > 0 && props.children(items)}
          {items.length === 0 &&
            (cursor ? <Empty title="Nothing so far">Older entries have not been searched yet.</Empty> : props.empty)}
          {source.moreError && <Failure error={source.moreError} title="No more could be loaded" />}
          {cursor && (
            <button key="more" type="button" class="more" onClick={source.more} aria-disabled={source.busy}>
              {source.busy ? 'Loading…' : 'Load more'}
            </button>
          )}
        </div>
      )}
    </Await>
  );
}
