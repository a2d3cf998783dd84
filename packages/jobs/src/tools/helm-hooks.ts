import { commaSeparated, integerOf } from '../fields.ts';
import { annotate, type Change } from '../finding.ts';
import type { Resource } from '../resource.ts';
import type { DeletePolicy } from './tool.ts';

export const HELM_HOOK = 'helm.sh/hook';
export const HELM_WEIGHT = 'helm.sh/hook-weight';
/** The events that are no part of an install or an upgrade. */
export const OTHER_EVENTS: readonly string[] = [
  'pre-delete',
  'post-delete',
  'pre-rollback',
  'post-rollback',
  'test',
  'test-success',
];
const HELM_DELETE_POLICY = 'helm.sh/hook-delete-policy';
const BEFORE_CREATION = 'before-hook-creation';
const ON_SUCCESS = 'hook-succeeded';
const ON_FAILURE = 'hook-failed';

export function helmEventsOf({ annotations }: Resource): string[] {
  return commaSeparated(annotations.get(HELM_HOOK));
}

export function helmWeightOf({ annotations }: Resource): number {
  return integerOf(annotations.get(HELM_WEIGHT)) ?? 0;
}

export function helmPoliciesOf({ annotations }: Resource): string[] {
  return commaSeparated(annotations.get(HELM_DELETE_POLICY));
}

export function helmDeletePolicy(policies: readonly string[]): DeletePolicy {
  return {
    beforeCreation: policies.includes(BEFORE_CREATION),
    onSuccess: policies.includes(ON_SUCCESS),
    onFailure: policies.includes(ON_FAILURE),
  };
}

export function keepHelmHook(resource: Resource): Change {
  const others = helmPoliciesOf(resource).filter(
    (policy) => ![ON_SUCCESS, BEFORE_CREATION].includes(policy.toLowerCase()),
  );
  return annotate(HELM_DELETE_POLICY, [BEFORE_CREATION, ...others].join(','));
}
