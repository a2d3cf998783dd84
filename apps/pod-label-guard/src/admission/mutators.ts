// Pure: the cluster's mutating webhooks and policies -> those of others that see updates of pods.
//
// The API server runs mutating policies in no fixed order, then webhooks in the order of their
// configurations' names. If any changed the object it goes round once more, but calls only those
// that it called the first time and whose reinvocationPolicy is IfNeeded.
import { compareText, describeRef, refOf, type KubeObject } from '@trueup/core';
import { digestOf } from '../baselines/digest.ts';
import { ownerOf } from './ownership.ts';
import type { Mechanism } from '../policy.ts';
import { WEBHOOK_CONFIGURATION, WEBHOOK_NAME } from './kinds.ts';

/** The two ways to update a pod's labels: `pods` itself, and `pods/status`. */
const SUBRESOURCES = ['', 'status'] as const;
export type Subresource = (typeof SUBRESOURCES)[number];

const MOST_NAMED = 5;

/** Someone else's mutating webhook or policy that is called for updates of pods. */
export interface Mutator {
  readonly mechanism: Exclude<Mechanism, 'ValidatingAdmissionPolicy'>;
  /** Of the policy, or of the webhook's configuration. */
  readonly name: string;
  /** Its kind and name. */
  readonly description: string;
  readonly subresources: readonly Subresource[];
  readonly isReinvoked: boolean;
  /** A policy's expressions. Empty for a webhook. */
  readonly expressions: string;
  /** Changes with anything in its registration. */
  readonly digest: string;
}

interface ResourceRule {
  readonly operations?: readonly string[];
  readonly apiGroups?: readonly string[];
  readonly apiVersions?: readonly string[];
  readonly resources?: readonly string[];
  readonly resourceNames?: readonly string[];
  readonly scope?: string;
}

interface MatchResources {
  readonly resourceRules?: readonly ResourceRule[];
  readonly excludeResourceRules?: readonly ResourceRule[];
}

/** A MutatingWebhookConfiguration, a MutatingAdmissionPolicy or its binding. */
export interface MutatingObject extends KubeObject {
  readonly webhooks?: readonly {
    readonly name: string;
    readonly rules?: readonly ResourceRule[];
    readonly reinvocationPolicy?: string;
  }[];
  readonly spec?: {
    readonly matchConstraints?: MatchResources;
    readonly reinvocationPolicy?: string;
    readonly mutations?: unknown;
    readonly variables?: unknown;
    readonly policyName?: string;
    readonly matchResources?: MatchResources;
  };
}

/** Selectors and match conditions are not read, so one that matches no guarded pod still counts. */
export function otherMutators(objects: readonly MutatingObject[]): Mutator[] {
  const sorted = objects.toSorted((a, b) => compareText(a.metadata.name, b.metadata.name));
  return [
    ...sorted
      .filter((one) => one.kind === 'MutatingAdmissionPolicy' && !ownerOf(one))
      .map((policy) => ofPolicy(policy, sorted)),
    ...sorted.filter((one) => one.kind === WEBHOOK_CONFIGURATION.kind).flatMap(ofWebhooks),
  ].filter(({ subresources }) => subresources.length > 0);
}

export function subresourcesOf(mutators: readonly Mutator[]): Subresource[] {
  return SUBRESOURCES.filter((one) => mutators.some((other) => other.subresources.includes(one)));
}

/** Those that the API server may call after the last call of the guard's object of this name. */
export function calledAfter(
  mutators: readonly Mutator[],
  own: { readonly mechanism: Mechanism; readonly name: string },
): Mutator[] {
  const isLater = ({ mechanism, name }: Mutator): boolean =>
    own.mechanism === 'Webhook'
      ? mechanism === 'Webhook' && name >= own.name
      : own.mechanism === 'MutatingAdmissionPolicy';
  return mutators.filter((other) => other.isReinvoked && isLater(other));
}

/** Whether a policy's expressions spell a key out, plainly or as a JSON pointer does. */
export function mentions({ expressions }: Mutator, key: string): boolean {
  return expressions.replaceAll('~1', '/').includes(key);
}

export function describeMutators(mutators: readonly Mutator[]): string {
  const all = [...new Set(mutators.map(({ description }) => description))];
  const rest = all.length > MOST_NAMED ? [`one of ${all.length - MOST_NAMED} more`] : [];
  return [...all.slice(0, MOST_NAMED), ...rest].join(' or ');
}

function ofWebhooks(configuration: MutatingObject): Mutator[] {
  return (configuration.webhooks ?? [])
    .filter(({ name }) => name !== WEBHOOK_NAME || !ownerOf(configuration))
    .map((webhook) => ({
      mechanism: 'Webhook',
      name: configuration.metadata.name,
      description: describeRef(refOf(configuration)),
      subresources: SUBRESOURCES.filter((one) => webhook.rules?.some((rule) => covers(rule, one))),
      isReinvoked: webhook.reinvocationPolicy === 'IfNeeded',
      expressions: '',
      digest: digestOf([configuration.metadata.name, webhook]),
    }));
}

/** A policy acts only through its bindings, which may narrow it. */
function ofPolicy(policy: MutatingObject, all: readonly MutatingObject[]): Mutator {
  const { spec = {}, metadata } = policy;
  const bindings = all.flatMap((one) => (one.spec?.policyName === metadata.name ? [one.spec] : []));
  return {
    mechanism: 'MutatingAdmissionPolicy',
    name: metadata.name,
    description: describeRef(refOf(policy)),
    subresources: SUBRESOURCES.filter(
      (one) =>
        matches(spec.matchConstraints, one) &&
        bindings.some(({ matchResources }) => matches(matchResources, one)),
    ),
    isReinvoked: spec.reinvocationPolicy === 'IfNeeded',
    expressions: JSON.stringify([spec.mutations, spec.variables]),
    digest: digestOf([metadata.name, spec, bindings]),
  };
}

function matches(match: MatchResources | undefined, subresource: Subresource): boolean {
  const { resourceRules = [], excludeResourceRules = [] } = match ?? {};
  const excludesAll = (rule: ResourceRule): boolean =>
    covers(rule, subresource) && !rule.resourceNames?.length;
  if (excludeResourceRules.some(excludesAll)) return false;
  return resourceRules.length === 0 || resourceRules.some((rule) => covers(rule, subresource));
}

function covers(rule: ResourceRule, subresource: Subresource): boolean {
  const allows = (values: readonly string[] | undefined, value: string): boolean =>
    values?.some((one) => one === '*' || one === value) ?? false;
  const isPods = (resource: string): boolean => {
    const [main = '', sub = ''] = resource.split('/');
    return allows([main], 'pods') && allows([sub], subresource);
  };
  return (
    rule.scope !== 'Cluster' &&
    allows(rule.operations, 'UPDATE') &&
    allows(rule.apiGroups, '') &&
    allows(rule.apiVersions, 'v1') &&
    (rule.resources?.some(isPods) ?? false)
  );
}
