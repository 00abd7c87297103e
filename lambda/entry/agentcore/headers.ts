/** The gateway will not pass `Authorization` on from a client, so the interceptor copies it here. */
export const TOKEN_HEADER = 'x-oncegate-token';

/** A header's value, in whatever letter case it came. */
export const headerIn = (headers: unknown, name: string) =>
  Object.entries(Object(headers)).findLast(([each]) => each.toLowerCase() === name)?.[1] as string | undefined;

/** Between a target's name and a tool's. */
export const SEPARATOR = '___';
