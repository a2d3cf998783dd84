import { isSameKind } from '@trueup/core';
import {
  annotationKeySchema,
  commonSpecFields,
  definePolicyKind,
  dottedPathSchema,
  GROUP,
  isAnnotationKey,
  isLabelKey,
  labelKeySchema,
  linkedSelectionSchema,
  selectionSchema,
  withRules,
} from '@trueup/core/schema';
import { isNeverCopied } from './keys/protection.ts';
import * as z from 'zod';

/** Also the field manager of all that the running app writes. */
export const APP_NAME = 'metadata-sync';

export const PRUNE_FINALIZER = `${GROUP}/prune`;

/** The path of an object's own metadata, and the default of `paths`. */
export const OWN_METADATA = 'metadata';

const MAX_PATTERNS = 256;
const MAX_PATTERN_LENGTH = 317;
const MAX_MAPPINGS = 64;
const MAX_TARGETS = 32;
const MAX_PATHS = 16;

/** The grammar of a key, with `*` allowed wherever a letter is. */
const PATTERN =
  /^([A-Za-z0-9*]([-A-Za-z0-9.*]*[A-Za-z0-9*])?[/])?[A-Za-z0-9*]([-A-Za-z0-9_.*]*[A-Za-z0-9*])?$/;
const PATTERN_RULE = 'must be a key, or a pattern such as example.com/*';
const ONE_KEY_RULE = 'needs exactly one of label and annotation';
const SOMETHING_RULE = 'needs labels.include, annotations.include or a mapping';
const INSIDE_METADATA = /^metadata[.]/;

function filterSchema(what: string, isKey: (key: string) => boolean) {
  const patterns = z
    .array(
      z
        .string()
        .max(MAX_PATTERN_LENGTH, { abort: true })
        .regex(PATTERN, PATTERN_RULE)
        .refine((text) => text.includes('*') || isKey(text), PATTERN_RULE),
    )
    .max(MAX_PATTERNS);
  return z
    .strictObject({
      include: patterns
        .optional()
        .describe(
          'Keys to copy, or patterns in which * stands for any text. Patterns pass over the keys of Kubernetes and of deployment tools.',
        ),
      exclude: patterns.optional().describe('Keys or patterns to leave out of include.'),
    })
    .optional()
    .describe(`Which of the source's ${what} are copied under their own keys.`);
}

const keyRefSchema = withRules(
  z
    .strictObject({
      label: labelKeySchema.optional().describe("A label's key."),
      annotation: annotationKeySchema.optional().describe("An annotation's key."),
    })
    .refine((ref) => (ref.label === undefined) !== (ref.annotation === undefined), ONE_KEY_RULE)
    .refine(
      (ref) => !isNeverCopied(ref.label ?? ref.annotation ?? ''),
      "trueup's own keys and last-applied-configuration are never copied",
    ),
  { rule: 'has(self.label) != has(self.annotation)', message: ONE_KEY_RULE },
);

const mappingSchema = z.strictObject({
  from: keyRefSchema.describe('The label or annotation to read on the source.'),
  to: keyRefSchema.describe('The label or annotation to write on the targets.'),
});

const targetSchema = linkedSelectionSchema.extend({
  paths: z
    .array(
      dottedPathSchema.refine(
        (path) => !INSIDE_METADATA.test(path),
        'must name a block that holds labels and annotations, not a field inside metadata',
      ),
    )
    .min(1)
    .max(MAX_PATHS)
    .default([OWN_METADATA])
    .describe('The metadata blocks to write, such as metadata or spec.template.metadata.'),
  allowRollout: z
    .boolean()
    .default(false)
    .describe(
      'Allow writing a template that rolls: a pod template, whose pods then restart, or a Karpenter NodePool template.',
    ),
});

const fieldsSchema = z.strictObject({
  source: selectionSchema.describe('The objects whose labels and annotations are copied.'),
  labels: filterSchema('labels', isLabelKey),
  annotations: filterSchema('annotations', isAnnotationKey),
  mappings: z
    .array(mappingSchema)
    .max(MAX_MAPPINGS)
    .optional()
    .describe('Values to copy under another key.'),
  targets: z
    .array(targetSchema)
    .min(1)
    .max(MAX_TARGETS)
    .describe('The objects that receive the keys, each linked to its one source.'),
  onConflict: z
    .enum(['Skip', 'Overwrite'])
    .default('Skip')
    .describe('What to do when a target holds a key with another value, and no policy owns it.'),
  prune: z
    .boolean()
    .default(false)
    .describe(
      "Remove a target's keys when its source goes, it leaves the policy, or the policy is deleted.",
    ),
  ...commonSpecFields,
});

export type Spec = z.infer<typeof fieldsSchema>;
export type TargetSpec = Spec['targets'][number];
export type KeyRef = z.infer<typeof keyRefSchema>;

function copiesSomething({ labels, annotations, mappings }: Spec): boolean {
  return [labels?.include, annotations?.include, mappings].some((list) => list && list.length > 0);
}

export function writesLabels({ labels, mappings = [] }: Spec): boolean {
  return Boolean(labels?.include?.length) || mappings.some(({ to }) => to.label !== undefined);
}

function refuseAmbiguity({ mappings = [], targets }: Spec, context: z.RefinementCtx): void {
  for (const [index, { to }] of mappings.entries()) {
    const first = mappings.findIndex(
      (other) => other.to.label === to.label && other.to.annotation === to.annotation,
    );
    if (first === index) continue;
    const message = `mappings[${first}] already writes this key`;
    context.addIssue({ code: 'custom', path: ['mappings', index, 'to'], message });
  }
  for (const [index, target] of targets.entries()) {
    const first = targets.find((other) => isSameKind(other, target));
    if (!first || first.apiVersion === target.apiVersion) continue;
    const message = `must be ${first.apiVersion}, as in the earlier target of this kind`;
    context.addIssue({ code: 'custom', path: ['targets', index, 'apiVersion'], message });
  }
}

const specSchema = withRules(
  fieldsSchema.refine(copiesSomething, SOMETHING_RULE).superRefine(refuseAmbiguity),
  {
    rule: [
      'has(self.labels) && has(self.labels.include) && size(self.labels.include) > 0',
      'has(self.annotations) && has(self.annotations.include) && size(self.annotations.include) > 0',
      'has(self.mappings) && size(self.mappings) > 0',
    ].join(' || '),
    message: SOMETHING_RULE,
  },
);

export const metadataSync = definePolicyKind<Spec>({
  kind: 'MetadataSync',
  plural: 'metadatasyncs',
  shortNames: ['msync'],
  description:
    'Makes chosen labels and annotations follow their source to other objects and their templates.',
  spec: specSchema,
  status: {
    targets: z.int().min(0).describe('How many objects are linked to a source or await pruning.'),
    inSync: z.int().min(0).describe('How many targets hold exactly what their source gives.'),
    outOfSync: z.int().min(0).describe('How many have a problem or, in a dry run, would change.'),
  },
  columns: [
    { name: 'Source', type: 'string', jsonPath: '.spec.source.kind' },
    { name: 'Targets', type: 'integer', jsonPath: '.status.targets' },
    { name: 'In-Sync', type: 'integer', jsonPath: '.status.inSync' },
  ],
});
