// Finds out how every policy stands with one object.
import { describeRef, isSameKind, keyOf, refOf, type KubeObject } from '@trueup/core';
import type { Cli, Inspected } from '@trueup/core/cli';
import type { Client } from '@trueup/core/client';
import type { KnownPolicy, OpenPolicy, RunningReconciler } from '@trueup/core/policy';
import { readBlock, type Block } from '../../keys/block.ts';
import { hasCopiedAnnotations, readCopiedMetadata } from '../../keys/copies.ts';
import { POD_TEMPLATE } from '../../keys/workloads.ts';
import { OWN_METADATA, type Spec } from '../../policy.ts';
import { policiesInCircles } from '../../targets/circles.ts';
import type { TargetPlan, TargetState } from '../../targets/plan.ts';
import type { Selectors } from '../../targets/selectors.ts';
import type { Link } from '../../targets/target-kind.ts';
import type { Targets } from '../../targets/targets.ts';
import { withReported } from './reported.ts';
import { plannedRows, restingRows, skippedRows, type Row } from './rows.ts';

const FORMAT_VERSION = 1;

/** What `explain` needs of an open policy. */
export interface ExplainedPolicy extends OpenPolicy {
  readonly targets: Targets;
  readonly selectors: Selectors;
  readonly reconciler: RunningReconciler<TargetPlan, TargetState>;
}

export interface Explanation {
  readonly version: number;
  readonly object: string;
  readonly keys: readonly Row[];
  /** Why a policy for this kind does nothing to the object. */
  readonly notes: readonly Note[];
}

interface Note {
  readonly policy: string;
  readonly message: string;
}

type PolicyExplanation = Pick<Explanation, 'keys' | 'notes'>;

const UNLINKED: Readonly<Record<(Link & { type: 'unlinked' })['why'], string>> = {
  'not selected': 'the object is not selected as a target',
  'no link': 'the link finds nothing on the object that names a source',
  'parent absent': 'its source, or an owner on the way to it, does not exist',
  'parent not selected': 'its source is not selected',
  'its own source': "an object's metadata is never its own target",
  'not listed': 'the policy no longer lists this path',
};

export async function explain(
  cli: Cli<Spec, ExplainedPolicy>,
  object: KubeObject,
): Promise<Explanation> {
  const policies = await cli.livePolicies();
  const concerns = ({ spec }: KnownPolicy<Spec>): boolean =>
    spec?.targets.some((target) => isSameKind(target, object)) ?? true;
  const { client } = cli.connect();
  const circling = new Set([...policiesInCircles(policies).values()].flat());
  // The other policies still hold their keys, but nothing is listed for them.
  const opened = await cli.inspect(
    policies.map((one) => (concerns(one) || circling.has(one.name) ? one : suspended(one))),
  );
  const explained = await Promise.all(
    opened
      .filter(({ policy }) => concerns(policy))
      .map((one) => explainPolicy(client, one, object)),
  );
  const planned = explained.flatMap(({ keys }) => keys);
  const paths = policies
    .flatMap(({ spec }) => spec?.targets ?? [])
    .flatMap((target) => (isSameKind(target, object) ? target.paths : []));
  const exists = (name: string): boolean => policies.some((one) => one.name === name);
  const resting = [...new Set([OWN_METADATA, POD_TEMPLATE, ...paths])].flatMap((path) =>
    restingRows(path, blockAt(object, path), planned, exists),
  );
  return {
    version: FORMAT_VERSION,
    object: describeRef(refOf(object)),
    keys: [...planned, ...resting],
    notes: explained.flatMap(({ notes }) => notes),
  };
}

async function explainPolicy(
  client: Client,
  { policy, controller, fault }: Inspected<Spec, ExplainedPolicy>,
  object: KubeObject,
): Promise<PolicyExplanation> {
  const noted = (messages: readonly string[]): Note[] =>
    [...new Set(messages)].map((message) => ({ policy: policy.name, message }));
  if (!controller || !policy.spec)
    return { keys: [], notes: noted([`not at work: ${fault?.reason}: ${fault?.message}`]) };
  const key = controller.targets.ofKind(object)?.queueKey(keyOf(object));
  const subject = key === undefined ? undefined : controller.targets.find(key);
  if (!subject) {
    const why = object.metadata.deletionTimestamp ? 'is terminating' : 'is not watched';
    return { keys: [], notes: noted([`the object ${why}, so it is left alone`]) };
  }
  const { kind, target } = subject;
  const { blocks = [], links = kind.linksOf(target) } =
    (await controller.reconciler.planFor(subject.key)) ?? {};
  const { rules } = controller.targets;
  const keys: Row[] = [];
  for (const block of blocks) {
    const source = block.source && (await client.find(refOf(block.source), { metadataOnly: true }));
    keys.push(
      ...plannedRows(policy.name, block),
      ...skippedRows(policy.name, block, rules, source),
    );
  }
  await controller.selectors.settled();
  const { obstacle } = controller.selectors;
  const messages = [
    ...(policy.spec.dryRun ? ['dry run: pending changes are not made'] : []),
    ...kind.paths.flatMap((path) => describeLink(kind.assign(target, path, links)?.link)),
    ...(obstacle ? [`${obstacle.reason}: ${obstacle.message}`] : []),
  ];
  const reported = withReported(keys, describeRef(refOf(object)), await client.find(policy));
  return { keys: reported, notes: noted(messages) };
}

function blockAt(object: KubeObject, path: string): Block {
  return path === OWN_METADATA && hasCopiedAnnotations(object)
    ? readCopiedMetadata(object, object, () => true)
    : readBlock(object, path.split('.'), () => true);
}

function describeLink(link: Link | undefined): string[] {
  if (!link || link.type === 'linked') return [];
  if (link.type === 'unlinked') return [UNLINKED[link.why]];
  return [
    link.type === 'failed'
      ? `ExpressionFailed: ${link.message}`
      : `its source is unknown: ${link.cause}`,
  ];
}

function suspended(policy: KnownPolicy<Spec>): KnownPolicy<Spec> {
  return policy.invalid === undefined
    ? { ...policy, spec: { ...policy.spec, suspend: true } }
    : policy;
}
