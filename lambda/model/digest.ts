import { hash } from 'node:crypto';
import canonicalize from 'canonicalize';

/** The SHA-256 of a value's RFC 8785 form, in hex. Stored ids derive from it, so it can never change. */
export function digestOf(value: unknown): string {
  return hash('sha256', canonicalize(value ?? null) ?? 'null');
}
