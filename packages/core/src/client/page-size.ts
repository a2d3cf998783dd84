// The server pages by count alone. These rules choose counts that also bound a page's bytes.
import { Failure } from '../errors.ts';

export const MOST_ITEMS = 500;
/** A page is given up once it passes this, and asked for again with fewer items. */
const LARGEST_PAGE_BYTES = 8 * 1024 * 1024;
/** Well below the largest, so that objects may differ in size without costing a request. */
const WANTED_PAGE_BYTES = LARGEST_PAGE_BYTES / 2;
const SHRINK_FACTOR = 8;
const GROWTH_FACTOR = 2;

export class PageTooLargeError extends Failure {
  override readonly name = 'PageTooLargeError';
}

/** Throws if a page is too large, unless it cannot be made smaller. */
export function checkPageSize(limit: number, bytes: number): void {
  if (limit > 1 && bytes > LARGEST_PAGE_BYTES) throw new PageTooLargeError('the page is too large');
}

/** The limit with which to ask again for a page that was too large. */
export function smallerLimit(limit: number): number {
  return Math.ceil(limit / SHRINK_FACTOR);
}

/** The limit after a page of `bytes`. It grows by steps, since large objects may be just ahead. */
export function nextLimit(limit: number, bytes: number): number {
  const fitting = Math.floor(limit * Math.min(WANTED_PAGE_BYTES / bytes, GROWTH_FACTOR));
  return Math.max(1, Math.min(fitting, MOST_ITEMS));
}
