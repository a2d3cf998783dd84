import { hash } from 'node:crypto';

/** 96 bits. */
const DIGEST_BYTES = 12;

/** A short text that differs whenever the value's JSON does. */
export function digestOf(value: unknown): string {
  // Cutting the text instead would keep all of it in memory, behind the slice.
  return hash('sha256', JSON.stringify(value), 'buffer').toString('base64url', 0, DIGEST_BYTES);
}
