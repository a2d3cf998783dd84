import { missingRight } from '@trueup/core';

/** For `catch`, on a request that the app can do without. Any error but a missing right is thrown on. */
export function unlessForbidden(error: unknown): undefined {
  if (!missingRight(error)) throw error;
  return undefined;
}
