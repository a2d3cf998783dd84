// What the approve command and the running app say to each other.
import { hash } from 'node:crypto';
import type { Place } from '../holds/format.ts';
import { holdStatusSchema, type HoldStatus } from '../policy.ts';
import * as z from 'zod';

/** With the longest names, this many still fit into an annotation, or into an answer in status. */
export const HOLDS_A_REQUEST = 250;
const DIGEST_LENGTH = 16;

const approvalSchema = z.strictObject({
  namespace: z.string(),
  cluster: z.string(),
  digest: z.string(),
});

const listSchema = z.strictObject({
  namespace: z.string().optional(),
  cluster: z.string().optional(),
  /** Lists what is still held of the records that were shown with it. Default: all that are held. */
  digest: z.string().optional(),
  /** The `next` of the page before. */
  after: z.string().optional(),
});

export const requestSchema = z.union([
  z.strictObject({ approve: z.array(approvalSchema).min(1) }),
  z.strictObject({ list: listSchema }),
]);

/** The answer to `list`. Its digest names all pages together. */
export const pageSchema = z.object({
  holds: z.array(holdStatusSchema),
  digest: z.string(),
  next: z.string().optional(),
});

export type Approval = z.infer<typeof approvalSchema>;
export type ListRequest = z.infer<typeof listSchema>;
export type Request = z.infer<typeof requestSchema>;
export type Page = z.infer<typeof pageSchema>;
export type PlaceFilter = Pick<ListRequest, 'namespace' | 'cluster'>;

/** Whether a failure is the app's answer on the holds of one approval, and says nothing of the next. */
export function isAboutHolds(message: string): boolean {
  return /^(nothing was released:|released \d)/.test(message);
}

export function isWithin({ namespace, cluster }: Place, filter: PlaceFilter): boolean {
  return (filter.namespace ?? namespace) === namespace && (filter.cluster ?? cluster) === cluster;
}

export function digestOf(parts: readonly unknown[]): string {
  return hash('sha256', JSON.stringify(parts)).slice(0, DIGEST_LENGTH);
}

export function digestOfHolds(holds: readonly Pick<HoldStatus, 'digest'>[]): string {
  return digestOf(holds.map(({ digest }) => digest));
}

/** The first holds, with no more than `mostNames` names of records between them. */
export function shorten(
  holds: readonly HoldStatus[],
  mostHolds: number,
  mostNames: number,
): HoldStatus[] {
  let left = mostNames;
  return holds.slice(0, mostHolds).map((hold) => {
    const records = hold.records.slice(0, left);
    left -= records.length;
    return { ...hold, records };
  });
}
