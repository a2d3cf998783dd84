import {
  describeRef,
  formatDuration,
  refOf,
  sleep,
  type Clock,
  type ObjectRef,
  type PlannedAction,
  type Preview,
} from '@trueup/core';
import { backingRefs, namedRefs } from './backing/observe.ts';
import type { Collector } from './collector.ts';
import type { Entry } from './entry.ts';
import { describeHold, describePlace, holdProblem, problemsOf } from './findings.ts';
import { KEEP_ANNOTATION, type HoldStatus } from './policy.ts';
import type { Scope } from './scope.ts';
import type { Tools } from './tools.ts';

const SIGHT_POLL_MS = 20;

/** Waits for each cluster's first answer, since the brake on the whole policy depends on them all. */
export async function awaitClusters(scopes: Iterable<Scope>, clock: Clock): Promise<void> {
  for (const scope of scopes)
    while (clock.now() < scope.patientUntil) await sleep(clock, SIGHT_POLL_MS);
}

/** Each record of a scope with its state and the evidence, and a line on the brake. */
export function previewScope(
  tools: Tools,
  collector: Collector,
): Preview & { readonly summary: string | undefined } {
  const { policy } = tools.context;
  const { scope } = collector;
  if (scope.entries.size === 0) return { actions: [], summary: undefined };
  const decision = collector.decide();
  const hold = describeHold(scope, decision);
  const free = new Set(decision.free);
  return {
    actions: [...scope.entries].map((entry) => actionFor(tools, entry, free.has(entry), hold)),
    problems: problemsOf(
      scope,
      policy,
      hold ? [holdProblem(hold, policy, decision.isPolicyWide)] : [],
    ),
    summary: scope.feed && summarise(scope, hold),
  };
}

function summarise({ place, counts, entries }: Scope, hold: HoldStatus | undefined): string {
  const verdict = hold ? `would hold: ${hold.message}` : 'would not hold';
  return `${describePlace(place)}: ${counts.orphaned} of ${entries.size} orphaned; the brake ${verdict}`;
}

function actionFor(
  { context, rules }: Tools,
  entry: Entry,
  isFree: boolean,
  hold: HoldStatus | undefined,
): PlannedAction {
  const { scope, reference } = entry;
  const state = entry.finding?.state;
  const backing =
    scope.sight?.type === 'clear'
      ? backingRefs(reference, scope.sight.watch)
      : namedRefs(context.policy.spec.backing, reference);
  const evidence = evidenceFor(entry, backing);
  const held = state === 'orphaned' && !isFree ? hold : undefined;
  const grace = `goes after an unbroken absence of ${formatDuration(rules.graceMs)} and a live check`;
  return {
    action: isFree ? 'delete' : 'keep',
    object: refOf(entry.record),
    notes: [
      `${state}: ${evidence}`,
      ...(isFree ? [grace] : []),
      ...(held ? [`${held.reason}: waits for an approval`] : []),
    ],
    details: { state, evidence, backing, cluster: scope.place.cluster, held: held !== undefined },
  };
}

function evidenceFor({ finding, scope }: Entry, backing: readonly ObjectRef[]): string {
  const { cluster } = scope.place;
  const names = backing.map(describeRef);
  const where = cluster === '' ? '' : ` in the cluster of Secret ${cluster}`;
  switch (finding?.state) {
    case 'present':
      return `${names.join(' or ')} exists${where}`;
    case 'orphaned':
      return `a complete list${where} has no ${names.join(' and no ')}`;
    case 'exempt':
      return `the record has the annotation ${KEEP_ANNOTATION}`;
    case 'terminating':
      return 'the record has been deleted, and waits for a finalizer';
    default:
      return finding?.cause ?? (scope.sight?.type === 'blind' ? scope.sight.cause : '');
  }
}
