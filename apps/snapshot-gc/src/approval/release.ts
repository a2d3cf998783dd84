import { counted, inParallel, type RequestResult } from '@trueup/core';
import type { Collector } from '../collector.ts';
import type { Entry } from '../entry.ts';
import { describePlace } from '../findings.ts';
import { approve } from '../plan.ts';
import { weightOf } from '../policy-brake/plan.ts';
import { scopeKey } from '../scope.ts';
import type { Tools } from '../tools.ts';
import type { Approval } from './format.ts';

const CHANGED = 'what is held has changed; run approve again to see it';
const ALWAYS = { since: -Infinity, until: Infinity };

interface Release {
  readonly type: 'release';
  readonly collector: Collector;
  readonly digest: string;
  readonly identity: string | undefined;
  readonly released: readonly Entry[];
  readonly isPolicyWide: boolean;
}

type Step =
  | Release
  /** By an earlier try of the same request. */
  | { readonly type: 'done'; readonly count: number }
  /** `moot` means that nothing which was shown is still held, so that nothing is left undone. */
  | { readonly type: 'refused' | 'moot'; readonly why: string };

/** Releases the records that were shown with each digest. One hold's refusal stops no other's release. */
export async function release(
  tools: Tools,
  collectors: ReadonlyMap<string, Collector>,
  approvals: readonly Approval[],
): Promise<RequestResult> {
  const { context, policyBrake, width } = tools;
  const prepared = approvals.map((one) => prepare(tools, collectors.get(scopeKey(one)), one));
  if (prepared.some((step) => step.type === 'release' && step.isPolicyWide))
    await policyBrake.prepareRelease();
  const steps: Step[] = [];
  await inParallel(prepared, width, async (step) => {
    steps.push(step.type === 'release' ? await commit(tools, step) : step);
  });
  const counts = steps.flatMap((step) => (step.type === 'done' ? [step.count] : []));
  const whys = (type: Step['type']): string[] =>
    steps.flatMap((step) => (step.type === type && 'why' in step ? [step.why] : []));
  const refusals = whys('refused');
  if (counts.length === 0)
    return { ok: false, message: `nothing was released: ${refusals[0] ?? whys('moot')[0]}` };
  const total = counts.reduce((sum, count) => sum + count, 0);
  const message = `released ${counted(total, 'record')}`;
  context.event({ type: 'Normal', reason: 'Approved', message: `An approval ${message}` });
  if (refusals.length === 0) return { ok: true, message };
  const left = counted(refusals.length, 'hold');
  return { ok: false, message: `${message}, but not ${left}: ${refusals[0]}` };
}

function prepare(tools: Tools, collector: Collector | undefined, approval: Approval): Step {
  const { digest } = approval;
  const at = (why: string): string => `${describePlace(approval)}: ${why}`;
  if (!collector) return { type: 'moot', why: at(CHANGED) };
  const { scope, store } = collector;
  const decision = collector.decide();
  const released = tools.holds.recall(scope, decision, approval);
  const { recalled } = store.read();
  if (!released?.length && recalled.type === 'sound' && recalled.memory.approval === digest)
    return { type: 'done', count: recalled.memory.approved.length };
  if (scope.sight?.type === 'blind')
    return { type: 'refused', why: at(`the backing objects cannot be seen: ${scope.sight.cause}`) };
  if (!released) return { type: decision.stop ? 'refused' : 'moot', why: at(CHANGED) };
  if (decision.stop?.type === 'braked' && released.length === 0)
    return { type: 'moot', why: at('no record that was shown is known to be orphaned now') };
  const isPolicyWide = decision.isPolicyWide === true;
  const identity = scope.feed?.source.identity;
  return { type: 'release', collector, digest, identity, released, isPolicyWide };
}

/** Other writes may have come first, so it looks at the scope again. */
async function commit({ context, rules, policyBrake }: Tools, step: Release): Promise<Step> {
  const { collector, digest } = step;
  const { scope, store } = collector;
  const evidence = scope.evidence();
  if (evidence.identity !== step.identity)
    return { type: 'refused', why: `${describePlace(scope.place)}: ${CHANGED}` };
  const released = step.released.filter((entry) => scope.orphans.has(entry));
  const date = context.clock.date().getTime();
  const fresh = { since: date, brake: rules.brake };
  const memory = approve(evidence, collector.decideAlone(), { released, digest }, fresh);
  const { weight } = collector.share();
  await store.save(memory, date);
  policyBrake.discount(Math.max(0, weight - weightOf(memory)), ALWAYS);
  return { type: 'done', count: released.length };
}
