// What a policy must remember across restarts and edits, as an annotation on the policy itself.
import { dottedPathSchema, GROUP, kindRefSchema } from '@trueup/core/schema';
import type { Format } from '@trueup/core/state';
import { kindId } from '../keys/workloads.ts';
import type { Spec } from '../policy.ts';
import * as z from 'zod';

export const RECORD_ANNOTATION = `${GROUP}/written`;

const writtenPathSchema = kindRefSchema.extend({
  path: dottedPathSchema,
  allowRollout: z.boolean(),
});

const recordSchema = z.object({
  paths: z.array(writtenPathSchema),
  /** Digests: a workload, and the outcome that its template was last brought to. */
  rollouts: z.array(z.tuple([z.string(), z.string()])),
});

/** A path of a kind at which a pruning policy may have left keys. */
export type WrittenPath = z.infer<typeof writtenPathSchema>;

export type Written = z.infer<typeof recordSchema>;

export const RECORD_FORMAT: Format<Written> = { version: 1, schema: recordSchema };

/** Each kind and path of a spec once. It allows a rollout only if all its entries do. */
export function pathsOf({ targets }: Spec): WrittenPath[] {
  const all = targets.flatMap(({ apiVersion, kind, paths, allowRollout }) =>
    paths.map((path) => ({ apiVersion, kind, path, allowRollout })),
  );
  return [...Map.groupBy(all, idOf).values()].flatMap(
    (same) => same.find((one) => !one.allowRollout) ?? same.slice(0, 1),
  );
}

export function without(
  paths: readonly WrittenPath[],
  others: readonly WrittenPath[],
): WrittenPath[] {
  const ids = new Set(others.map(idOf));
  return paths.filter((one) => !ids.has(idOf(one)));
}

function idOf(one: WrittenPath): string {
  return `${kindId(one)} ${one.path}`;
}
