import assert from 'node:assert/strict';
import type { KubeObject, Ref } from '../api/objects.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { eventually } from '../eventually.ts';
import type { WaitOptions } from '../eventually.ts';

const MAX_LISTED_PROBLEMS = 20;
const NOT_READY_REASONS = [
  'InvalidSpec',
  'KindNotFound',
  'Forbidden',
  'Suspended',
  'Progressing',
  'Uninstalled',
];

export interface Condition {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message?: string;
  lastTransitionTime: string;
  observedGeneration?: number;
}

export interface PolicyStatus {
  observedGeneration?: number;
  conditions?: Condition[];
  problems?: { object: unknown; reason: string; message: string }[];
  problemCount?: number;
  [field: string]: unknown;
}

export interface Policy extends KubeObject {
  status?: PolicyStatus;
}

export interface WantedCondition {
  type: string;
  /** Default `True`. */
  status?: Condition['status'];
  reason?: string;
}

export const conditionOf = (policy: Policy, type: string): Condition | undefined =>
  policy.status?.conditions?.find((condition) => condition.type === type);

/** Waits until the status of the current generation has this condition, and returns the object. */
export function waitForCondition(
  { api }: Pick<Cluster, 'api'>,
  ref: Ref,
  { type, status = 'True', reason }: WantedCondition,
  options?: WaitOptions,
): Promise<Policy> {
  return eventually(async () => {
    const policy = await api.get<Policy>(ref);
    const condition = conditionOf(policy, type);
    const { name, generation } = policy.metadata;
    assert.ok(
      policy.status?.observedGeneration === generation &&
        condition?.status === status &&
        (reason === undefined || condition.reason === reason),
      `${name} at generation ${generation} is not ${type}=${status}${reason ? ` (${reason})` : ''}: ${JSON.stringify(policy.status)}`,
    );
    return policy;
  }, options);
}

/** Waits for `Ready=True` at the current generation, then checks the status invariants. */
export async function waitForReady(
  cluster: Pick<Cluster, 'api'>,
  ref: Ref,
  options?: WaitOptions,
): Promise<Policy> {
  const policy = await waitForCondition(cluster, ref, { type: 'Ready' }, options);
  checkStatus(policy);
  return policy;
}

/** Waits for `Ready=False` with this reason, then checks the status invariants. */
export async function waitForNotReady(
  cluster: Pick<Cluster, 'api'>,
  ref: Ref,
  reason: string,
  options?: WaitOptions,
): Promise<Policy> {
  const wanted = { type: 'Ready', status: 'False', reason } as const;
  const policy = await waitForCondition(cluster, ref, wanted, options);
  checkStatus(policy);
  return policy;
}

/** Throws unless the status keeps the promises that all four apps make. */
export function checkStatus(policy: Policy): void {
  const check = (holds: unknown, rule: string): void =>
    assert.ok(holds, `${policy.metadata.name}: ${rule}: ${JSON.stringify(policy.status)}`);
  const {
    observedGeneration,
    conditions = [],
    problems = [],
    problemCount = 0,
  } = policy.status ?? {};
  const ready = conditionOf(policy, 'Ready');
  const degraded = conditionOf(policy, 'Degraded');

  check(observedGeneration === policy.metadata.generation, 'observedGeneration must be current');
  check(ready && degraded, 'Ready and Degraded must both be there');
  check(
    new Set(conditions.map(({ type }) => type)).size === conditions.length,
    'a condition repeats',
  );
  for (const { type, reason, lastTransitionTime } of conditions) {
    check(reason && Date.parse(lastTransitionTime), `${type} needs a reason and a transition time`);
  }
  check(
    ready?.status === 'True' || NOT_READY_REASONS.includes(ready?.reason ?? ''),
    `Ready must be True or have a reason among ${NOT_READY_REASONS.join(', ')}`,
  );
  check((degraded?.status === 'True') === problemCount > 0, 'Degraded must follow problemCount');
  check(
    problems.length === Math.min(problemCount, MAX_LISTED_PROBLEMS),
    `problems must list problemCount entries, up to ${MAX_LISTED_PROBLEMS}`,
  );
  check(
    problems.every(({ object, reason, message }) => object && reason && message),
    'a problem needs an object, a reason and a message',
  );
}
