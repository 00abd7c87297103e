import type { Filters } from './address.ts';

// An address holds its times in UTC, to the minute, so that a link finds the same rows in any zone.

const MINUTE = 60_000;

const minuteOf = (time = '') => Math.floor(Date.parse(time) / MINUTE) * MINUTE;

/** What a time field holds, for the address. */
export const zoned = (local: string) => local && `${new Date(local).toISOString().slice(0, -8)}Z`;

/** An address's time, for a time field. */
export function local(time?: string): string {
  const at = minuteOf(time);
  return Number.isNaN(at) ? '' : new Date(at - new Date(at).getTimezoneOffset() * MINUTE).toISOString().slice(0, -8);
}

/** The filters as the API takes them. `to` takes in the whole of its minute. What is no time goes as it is, to be refused. */
export function queryOf({ id, user, tool, status, from, to }: Filters) {
  const instant = (time: string | undefined, extra: number) =>
    time && (new Date(minuteOf(time) + extra).toJSON() ?? time);
  return { id, user, tool, status, from: instant(from, 0), to: instant(to, MINUTE - 1) };
}

export const isFiltered = (filters: Filters) => Object.values(queryOf(filters)).some(Boolean);
export const isBackwards = ({ from, to }: Filters) => minuteOf(from) > minuteOf(to);
