import { useLayoutEffect } from 'preact/hooks';
import { useSlot } from './kept.ts';

/** Starts a new visit at the top, and returns to where an earlier one was left once its content is long enough. */
export function useScrollPosition(visit: string): void {
  const slot = useSlot<number>(`scroll ${visit}`);
  useLayoutEffect(() => {
    const position = slot.read() ?? 0;
    const growth = new ResizeObserver(() => {
      scrollTo(0, position);
      if (scrollY >= position - 1) growth.disconnect();
    });
    growth.observe(document.body);

    const listening = new AbortController();
    for (const type of ['wheel', 'pointerdown', 'keydown'])
      addEventListener(type, () => growth.disconnect(), listening);
    for (const type of ['hashchange', 'pagehide'])
      addEventListener(type, () => slot.write(scrollY || undefined), { signal: listening.signal, capture: true });
    return () => {
      growth.disconnect();
      listening.abort();
    };
  }, [visit]);
}
