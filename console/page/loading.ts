import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { gather, type Page } from '../api.ts';
import { VisitContext } from './address.ts';
import { useSlot } from './kept.ts';

export interface Loaded<Data> {
  data?: Data;
  error?: Error;
  busy: boolean;
  reload(): void;
}

/** Runs work for a component. `start` does nothing while earlier work is under way, which absorbs a double click. */
export function useTask<Data>() {
  const [state, setState] = useState<{ data?: Data; error?: Error; busy: boolean }>({ busy: false });
  const running = useRef(false);
  async function start(work: () => Promise<Data>): Promise<void> {
    if (running.current) return;
    running.current = true;
    setState(({ data }) => ({ data, busy: true }));
    try {
      setState({ data: await work(), busy: false });
    } catch (error) {
      setState(({ data }) => ({ data, error: error as Error, busy: false }));
    } finally {
      running.current = false;
    }
  }
  return { ...state, start };
}

/** Calls `action` at intervals while the tab is in view. No interval, no calls. */
export function useEvery(milliseconds: number | undefined, action: () => void): void {
  const latest = useRef(action);
  latest.current = action;
  useEffect(() => {
    if (!milliseconds) return;
    const timer = setInterval(() => document.hidden || latest.current(), milliseconds);
    return () => clearInterval(timer);
  }, [milliseconds]);
}

/** Loads once, since a view is mounted afresh for each visit. Of loads that overlap, the one that began last counts. */
export function useLoad<Data>(
  load: () => Promise<Data>,
): Loaded<Data> & { update(change: (data: Data) => Data): void } {
  const [state, setState] = useState<Omit<Loaded<Data>, 'reload'>>({ busy: true });
  const latest = useRef(0);
  async function start() {
    const turn = ++latest.current;
    setState(({ data }) => ({ data, busy: true }));
    const ending = await load().then(
      (data) => ({ data }),
      (error: Error) => ({ error }),
    );
    if (turn === latest.current) setState(({ data }) => ({ data, ...ending, busy: false }));
  }
  const reload = () => void start();
  useEffect(reload, []);
  const update = (change: (data: Data) => Data) =>
    setState((before) => (before.data === undefined ? before : { ...before, data: change(before.data) }));
  return { ...state, reload, update };
}

/** A search that finds little stops after `maxPages`, and offers to go on. */
const BATCH = { wanted: 25, maxPages: 8 };

export interface Pages<Item> extends Loaded<Page<Item>> {
  more(): void;
  moreError?: Error;
  /** The index of the first item that `more` brought. */
  firstNew?: number;
  /** Changes what is shown of each item, without loading. */
  update(change: (item: Item) => Item): void;
}

/** A listing. Reloading it, or coming back to it, loads as many batches as were on the screen. */
export function usePages<Item>(read: Parameters<typeof gather<Item>>[0]): Pages<Item> {
  const depth = useSlot<number>(`batches ${useContext(VisitContext)}`);
  const batches = () => depth.read() ?? 1;
  const list = useLoad(() => gather(read, { wanted: BATCH.wanted * batches(), maxPages: BATCH.maxPages * batches() }));
  const next = useTask<number>();
  async function append(shown: Page<Item>) {
    const { items, cursor } = await gather(read, { ...BATCH, cursor: shown.cursor });
    depth.write(batches() + 1);
    // After a reload meanwhile, these no longer follow what is shown.
    list.update((now) => (now.cursor === shown.cursor ? { items: [...now.items, ...items], cursor } : now));
    return shown.items.length;
  }
  const { data } = list;
  return {
    ...list,
    busy: list.busy || next.busy,
    more: () => void (data && !list.busy && next.start(() => append(data))),
    moreError: next.error,
    firstNew: next.data,
    update: (change) => list.update((page) => ({ ...page, items: page.items.map(change) })),
  };
}
