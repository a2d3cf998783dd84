import { hash } from 'node:crypto';
import { canonicalJson } from '@trueup/core';

const DIGEST_LENGTH = 32;

/** Equal for equal values, in whatever order their keys came. */
export function digestOf(value: unknown): string {
  return hash('sha256', canonicalJson(value)).slice(0, DIGEST_LENGTH);
}
