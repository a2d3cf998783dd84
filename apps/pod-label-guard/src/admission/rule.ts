// What one policy asks of one mechanism. It is kept on the admission object, for the webhook to read.
import { entryOf, type NewObject } from '@trueup/core';
import type { Policy } from '@trueup/core/policy';
import { labelSelectorSchema } from '@trueup/core/schema';
import { parseVersioned } from '@trueup/core/state';
import { digestOf } from '../baselines/digest.ts';
import { KEY_MAPS, pinsOf } from '../pods/pins.ts';
import type { Mechanism, Spec } from '../policy.ts';
import * as z from 'zod';

export const RULE_ANNOTATION = 'trueup.dev/label-guard-rule';

/**
 * On a dry run by the app, this names the one rule that is being tested, and all others stand
 * aside. So a probe cannot be answered by another policy, mechanism or generation.
 */
export const PROBE_ANNOTATION = 'trueup.dev/label-guard-probe';

const FORMAT_VERSION = 1;

const ruleSchema = z.object({
  version: z.literal(FORMAT_VERSION),
  id: z.string(),
  policy: z.string(),
  /** The user whose real writes are exempt. */
  exempt: z.string(),
  selector: labelSelectorSchema,
  namespaceSelector: labelSelectorSchema,
  pins: z.array(z.object({ in: z.enum(KEY_MAPS), key: z.string(), late: z.boolean() })),
});
export type Rule = z.infer<typeof ruleSchema>;

/** What a rule depends on beside its policy. */
export interface Setting {
  readonly mechanism: Mechanism;
  readonly exempt: string;
  /** Those that the app watches. Undefined means all. */
  readonly namespaces: readonly string[] | undefined;
}

export function ruleOf({ name, uid, spec }: Policy<Spec>, setting: Setting): Rule {
  const { selector = {}, namespaceSelector = {} } = spec.pods;
  const watched = setting.namespaces && {
    matchExpressions: [
      ...(namespaceSelector.matchExpressions ?? []),
      {
        key: 'kubernetes.io/metadata.name',
        operator: 'In' as const,
        values: [...setting.namespaces],
      },
    ],
  };
  const content = {
    policy: name,
    exempt: setting.exempt,
    selector,
    namespaceSelector: { ...namespaceSelector, ...watched },
    pins: pinsOf(spec),
  };
  return { version: FORMAT_VERSION, id: digestOf([uid, setting.mechanism, content]), ...content };
}

/** Undefined if the object has no rule that this release can read. */
export function ruleOn({ metadata }: NewObject): Rule | undefined {
  const format = { version: FORMAT_VERSION, schema: ruleSchema };
  return parseVersioned(format, entryOf(metadata.annotations, RULE_ANNOTATION));
}
