import { useLayoutEffect } from 'preact/hooks';
import { useSlot } from './kept.ts';

/** Starts a new visit at the top, and returns to where an earlier one was left once its content is long enough. */
export function useScrollPosition(visit: string): void {
  const slot = useSlot<number>(`scroll ${visit}`);
  useLayoutEffect(() => {
    const position = slot.read() ?? 0;
    const listening = new AbortController();
    const remember = () => slot.write(scrollY || undefined);
    function arrive() {
      growth.disconnect();
      // As it happens, since by the time that the address has changed the view may be gone.
      addEventListener('scroll', remember, listening);
    }
    const growth = new ResizeObserver(() => {
      scrollTo(0, position);
      if (scrollY >= position - 1) arrive();
    });
    growth.observe(document.body);
    for (const type of ['wheel', 'pointerdown', 'keydown']) addEventListener(type, arrive, listening);
    return () => {
      growth.disconnect();
      listening.abort();
    };
  }, [visit]);
}
