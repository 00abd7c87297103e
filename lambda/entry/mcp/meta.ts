import { Problem } from '../../model/problem.ts';
import { clip } from '../../schema/clip.ts';
import { headerValues, type Request } from '../http/request.ts';
import { type CallSource, META_KEYS, soleValue } from '../read-call.ts';

export const KEY_IN_META = META_KEYS['idempotency-key'];

/** Ignored, a misspelt key would leave a retry unprotected, and a misspelt run would leave its limits behind. */
export function strayKey(meta: Record<string, unknown> = {}): Problem | undefined {
  const known: string[] = Object.values(META_KEYS);
  const stray = Object.keys(meta).find((key) => /^oncegate\b/i.test(key) && !known.includes(key));
  if (!stray) return undefined;
  const message = `Unknown _meta key ${JSON.stringify(clip(stray, 64))}. Nothing was done. Use ${known.join(', ')}.`;
  return new Problem('invalid_request', message);
}

/** Reads a call's fields from the headers and from `_meta`. One that the two give differently cannot be read. */
export function fieldsFrom({ event }: Request, meta: Record<string, unknown> = {}): CallSource['field'] {
  return (name) => {
    const key = name === 'authorization' ? undefined : META_KEYS[name];
    const given = key && meta[key];
    const inMeta =
      given === undefined || given === null ? [] : [typeof given === 'string' ? given : JSON.stringify(given)];
    return soleValue(name, [...headerValues(event, name), ...inMeta]);
  };
}
