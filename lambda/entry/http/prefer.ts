import { headerValues, type Request } from './request.ts';

/** The seconds of `Prefer: wait=N`, or 0. By RFC 7240 the first counts, and one that cannot be read is no error. */
export function preferredWait({ event }: Request): number {
  const preferences = headerValues(event, 'prefer').flatMap((value) => value.split(','));
  const wait = preferences.find((each) => /^\s*wait\s*=/i.test(each));
  return Number(wait?.match(/=\s*"?(\d+)"?\s*(?:;|$)/)?.[1] ?? 0);
}
