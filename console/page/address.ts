import { createContext } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

// The view and its filters live in the fragment: a link to one can be shared, and the server needs no routes for them.

export type Filters = Record<string, string>;

export function link(view: string, id?: string, filters: Filters = {}): string {
  const search = new URLSearchParams(Object.entries(filters).filter(([, value]) => value)).toString();
  return `#/${view}${id ? `/${encodeURIComponent(id)}` : ''}${search && `?${search}`}`;
}

/** Names one entry of the tab's history. Back and a reload return to a visit, where a link starts a new one. */
export const VisitContext = createContext('');

function here(): { hash: string; visit: string } {
  if (!history.state) history.replaceState(crypto.randomUUID(), '');
  return { hash: location.hash, visit: history.state };
}

export function useAddress() {
  const [{ hash, visit }, setAddress] = useState(here);
  useLayoutEffect(() => {
    const follow = () => setAddress(here());
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const [, view = '', id = '', search] = /^#\/([^/?]*)\/?([^?]*)(\?.*)?/.exec(hash) ?? [];
  return { visit, view, id, filters: Object.fromEntries(new URLSearchParams(search)) };
}
