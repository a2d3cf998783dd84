import { isSameKind, NAMESPACE_KIND, type KindRef } from '@trueup/core';
import {
  API_VERSION,
  commonSpecFields,
  definePolicyKind,
  durationSchema,
  expressionSchema,
  kindRefSchema,
  parseDuration,
  selectionSchema,
} from '@trueup/core/schema';
import * as z from 'zod';

export const KEEP_ANNOTATION = 'trueup.dev/keep';
export const RECEIPT_KIND: KindRef = { apiVersion: API_VERSION, kind: 'DeletionReceipt' };
export const STATE_KIND: KindRef = { apiVersion: API_VERSION, kind: 'SnapshotGCState' };

/** `status.holds` is cut off here. */
export const MOST_LISTED_HOLDS = 100;

const DEFAULT_GRACE_PERIOD = '5m';
const DEFAULT_BRAKE_COUNT = 5;
const DEFAULT_BRAKE_PERCENT = 50;
const DEFAULT_KUBECONFIG_KEY = 'value';

/** Deleting one of these takes other objects with it, or the evidence of what was deleted. */
const NEVER_RECORDS: readonly KindRef[] = [
  NAMESPACE_KIND,
  { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' },
  RECEIPT_KIND,
  STATE_KIND,
];

const clusterSchema = z.strictObject({
  kubeconfigSecret: z
    .strictObject({
      name: expressionSchema('string').describe(
        "CEL that gives the Secret's name; self is the record.",
      ),
      key: z
        .string()
        .max(253, { abort: true })
        .regex(/^[-._a-zA-Z0-9]+$/, "must be a Secret's key: letters, digits, '-', '_' or '.'")
        .default(DEFAULT_KUBECONFIG_KEY)
        .describe('The key that holds the kubeconfig.'),
    })
    .describe("A Secret in the record's namespace, with a kubeconfig of inline credentials."),
  gate: kindRefSchema
    .extend({
      name: expressionSchema('string').describe(
        "CEL that gives the gate's name; self is the record.",
      ),
      where: expressionSchema('bool')
        .optional()
        .describe('CEL that must be true; self is the gate. A missing field closes the gate.'),
    })
    .optional()
    .describe(
      "Collect only while this object exists in the local cluster, in the record's namespace.",
    ),
});

const backingSchema = kindRefSchema.extend({
  name: expressionSchema('strings').describe(
    "CEL that gives the backing object's name, or a list of names of which one must exist; self is the record.",
  ),
  namespace: expressionSchema('string')
    .optional()
    .describe(
      "CEL that gives the backing object's namespace, so a fixed one needs quotes of its own. Defaults to the record's. Ignored for a cluster-scoped kind.",
    ),
  cluster: clusterSchema
    .optional()
    .describe('The remote cluster that holds the backing object. Defaults to the local one.'),
});

const brakeSchema = z.strictObject({
  count: z
    .int()
    .min(0)
    .default(DEFAULT_BRAKE_COUNT)
    .describe('Hold when more than this many records are lost, and more than percent.'),
  percent: z
    .int()
    .min(0)
    .max(100)
    .default(DEFAULT_BRAKE_PERCENT)
    .describe(
      "Hold when more than this share of the last hour's peak is lost, and more than count.",
    ),
});

const specSchema = z
  .strictObject({
    records: selectionSchema.describe('The only objects that this policy can delete.'),
    backing: backingSchema.describe('What must exist for a record to stay.'),
    gracePeriod: durationSchema
      .default(DEFAULT_GRACE_PERIOD)
      .describe('How long a backing object must be absent, without a break.'),
    brake: brakeSchema
      .prefault({})
      .describe(
        'Holds deletions after a large loss, in one cluster and namespace or in the whole policy. Two or more records that are all orphaned are always held.',
      ),
    ...commonSpecFields,
  })
  .refine(({ records }) => !NEVER_RECORDS.some((kind) => isSameKind(kind, records)), {
    path: ['records', 'kind'],
    error: "must not be Namespace, CustomResourceDefinition or one of this app's stored kinds",
  });

const count = (description: string): z.ZodInt => z.int().min(0).describe(description);

export const holdStatusSchema = z.object({
  namespace: z.string().describe("The records' namespace. Empty if they have none."),
  cluster: z.string().describe('The kubeconfig Secret. Empty for the local cluster.'),
  reason: z.string().describe('Held or ClusterChanged.'),
  message: z.string().describe('Why deletions are held.'),
  count: count('How many records an approval would release.'),
  records: z.array(z.string()).describe('Their names, or the first of them.'),
  digest: z.string().describe('Names exactly this hold and these records, by their UIDs.'),
});

export type HoldStatus = z.infer<typeof holdStatusSchema>;
export type Brake = z.infer<typeof brakeSchema>;
export type Spec = z.infer<typeof specSchema>;

export const snapshotGC = definePolicyKind({
  kind: 'SnapshotGC',
  plural: 'snapshotgcs',
  shortNames: ['sgc'],
  description: 'Deletes records once their backing object is proven gone, and never otherwise.',
  spec: specSchema,
  status: {
    records: count('Selected records.'),
    present: count('Records whose backing object exists.'),
    orphaned: count('Records whose backing object is absent, the held ones included.'),
    unknown: count('Records whose backing object cannot be seen.'),
    gated: count('Records whose gate is closed.'),
    exempt: count('Records that only the keep annotation protects.'),
    terminating: count('Deleted records that wait for a finalizer.'),
    held: count('Orphaned records that wait for an approval.'),
    holds: z
      .array(holdStatusSchema)
      .describe(
        `What the approve command would release, by namespace and cluster: the first ${MOST_LISTED_HOLDS}.`,
      ),
  },
  columns: [
    { name: 'Records', type: 'integer', jsonPath: '.status.records' },
    { name: 'Orphaned', type: 'integer', jsonPath: '.status.orphaned' },
    { name: 'Held', type: 'integer', jsonPath: '.status.held' },
    { name: 'Unknown', type: 'integer', jsonPath: '.status.unknown' },
  ],
});

export function graceMsOf({ gracePeriod }: Spec): number {
  return parseDuration(gracePeriod) ?? Infinity;
}
