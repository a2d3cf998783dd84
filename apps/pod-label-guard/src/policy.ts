import { LAST_APPLIED } from '@trueup/core';
import type { KnownPolicy, Policy } from '@trueup/core/policy';
import {
  annotationKeySchema,
  commonSpecFields,
  definePolicyKind,
  labelKeySchema,
  labelSelectorSchema,
  selectorKeys,
  withRules,
} from '@trueup/core/schema';
import * as z from 'zod';

const MOST_KEYS = 64;
const NEEDS_A_KEY = 'must pin at least one key in labels or annotations';

export const MECHANISMS = [
  'ValidatingAdmissionPolicy',
  'MutatingAdmissionPolicy',
  'Webhook',
] as const;
export type Mechanism = (typeof MECHANISMS)[number];

const fields = z.strictObject({
  pods: z
    .strictObject({
      selector: labelSelectorSchema
        .optional()
        .describe('Pods with these labels. Each key used here must be pinned. Default: any pod.'),
      namespaceSelector: labelSelectorSchema
        .optional()
        .describe('Pods in namespaces with these labels. Default: any namespace.'),
    })
    .describe('Which pods are guarded.'),
  labels: z.array(labelKeySchema).max(MOST_KEYS).default([]).describe('Exact label keys to pin.'),
  annotations: z
    .array(annotationKeySchema)
    .max(MOST_KEYS)
    .default([])
    .describe('Exact annotation keys to pin.'),
  action: z
    .enum(['Preserve', 'Deny'])
    .default('Preserve')
    .describe('Preserve keeps the old value and lets the rest of a write land. Deny refuses it.'),
  allowLateSet: z
    .boolean()
    .default(false)
    .describe('Whether a key that a pod was born without may be set once.'),
  ...commonSpecFields,
});
export type Spec = z.infer<typeof fields>;

function checkKeys(spec: Spec, context: z.RefinementCtx): void {
  // An invalid edit leaves the guard up, so suspending has to work on any policy.
  if (spec.suspend) return;
  const refuse = (field: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [field], message });
  const unpinned = selectorKeys(spec.pods.selector).filter((key) => !spec.labels.includes(key));
  if (unpinned.length > 0)
    refuse(
      'labels',
      `must list every key that pods.selector uses, or a pod could shed the guard in two steps; add ${unpinned.join(', ')}`,
    );
  else if (spec.labels.length + spec.annotations.length === 0) refuse('labels', NEEDS_A_KEY);
  if (spec.annotations.includes(LAST_APPLIED))
    refuse('annotations', `cannot pin ${LAST_APPLIED}, which is never kept in memory`);
}

export const labelGuard = definePolicyKind<Spec>({
  kind: 'LabelGuard',
  plural: 'labelguards',
  description: 'Keeps chosen pod labels and annotations at the value that each pod was born with.',
  spec: withRules(fields.superRefine(checkKeys), {
    rule: 'has(self.pods.selector) || size(self.labels) + size(self.annotations) > 0',
    message: NEEDS_A_KEY,
  }),
  status: {
    mechanism: z.enum(MECHANISMS).describe('What stops a change at admission.'),
    guardedPods: z.int().min(0).describe('How many pods are guarded.'),
    firstSeenPods: z
      .int()
      .min(0)
      .describe('How many of them have a baseline that was taken after their creation.'),
    proof: z.string().describe('A digest of the admission objects that were last seen to work.'),
  },
  columns: [
    {
      name: 'Enforcing',
      type: 'string',
      jsonPath: '.status.conditions[?(@.type=="Enforcing")].status',
    },
    { name: 'Mechanism', type: 'string', jsonPath: '.status.mechanism' },
    { name: 'Pods', type: 'integer', jsonPath: '.status.guardedPods' },
  ],
});

/** Whether a policy is valid and means to guard pods now. */
export function isActive(policy: KnownPolicy<Spec> | undefined): policy is Policy<Spec> {
  return !!policy?.spec && !policy.deleting && !policy.spec.suspend && !policy.spec.dryRun;
}

/** Whether its admission objects and baselines stay. An invalid edit must lose neither. */
export function keepsState(policy: KnownPolicy<Spec> | undefined): boolean {
  return policy !== undefined && (policy.spec ? isActive(policy) : !policy.deleting);
}
