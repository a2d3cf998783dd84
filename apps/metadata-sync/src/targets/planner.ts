import { entryOf, refOf, type PolicyContext, type Problem } from '@trueup/core';
import { ledgerIn, withOwnership, type Block } from '../keys/block.ts';
import type { Claim } from '../keys/claims.ts';
import { withoutCopies } from '../keys/copies.ts';
import type { Decision } from '../keys/decide.ts';
import { NO_KEYS } from '../keys/ledger.ts';
import type { KeyRules, Source } from '../keys/rules.ts';
import type { PodSelectors } from '../keys/membership.ts';
import { describeKey } from '../keys/section.ts';
import { planBlock, type BlockPath, type BlockPlan } from '../plan.ts';
import { OWN_METADATA, type Spec } from '../policy.ts';
import type { BlockRef, FailedWrites } from '../state/failed-writes.ts';
import type { Peers } from '../state/peers.ts';
import type { PolicyRecord } from '../state/record.ts';
import type { Controllers } from './controllers.ts';
import { CycleSearch, routeFrom } from './routes.ts';
import type { Selectors } from './selectors.ts';
import type { Link, TargetKind } from './target-kind.ts';
import { holdsPodLabels, holdsReplicaSetLabels } from './templates.ts';
import type { Target } from './view.ts';

/** A target, and where it is filed. */
export interface Subject {
  readonly key: string;
  readonly kind: TargetKind;
  readonly target: Target;
}

export interface PlannedBlock extends BlockPlan {
  readonly at: BlockRef;
  /** Undefined for a block that is pruned. */
  readonly source: Source | undefined;
}

export interface TargetPlan {
  readonly type: 'plan';
  readonly links: readonly Link[];
  /** Only those that are synced or pruned. */
  readonly blocks: readonly PlannedBlock[];
  readonly problems: readonly Problem[];
  /** The queue keys of the objects on the way to its keys' origins, if a circle is possible. */
  readonly upstream: readonly string[];
}

/** A watch that the plan rests on has yet to sync: of a controller, a selector or another policy. */
export interface Unready {
  readonly type: 'unready';
  readonly settled: () => Promise<unknown>;
}

export interface PlannerOptions {
  readonly context: PolicyContext<Spec>;
  readonly rules: KeyRules;
  readonly controllers: Controllers;
  readonly selectors: Selectors;
  readonly peers: Peers;
  readonly failedWrites: FailedWrites;
  readonly record: PolicyRecord;
}

/** A block that is to be synced or pruned. */
interface Work {
  readonly at: BlockRef;
  readonly path: BlockPath;
  readonly block: Block;
  readonly source: Source | undefined;
  readonly allowRollout: boolean;
}

/** Gathers what `planBlock` needs from the caches, and from the server where a cache could mislead. */
export class Planner {
  readonly #options: PlannerOptions;

  constructor(options: PlannerOptions) {
    this.#options = options;
  }

  async plan(subject: Subject): Promise<TargetPlan | Unready> {
    const { kind, target } = subject;
    const plan = await this.#planWith(subject, kind.linksOf(target));
    const prunes =
      plan.type === 'plan' && plan.blocks.some(({ source, edits }) => !source && edits.length > 0);
    return prunes ? this.#planWith(subject, await kind.liveLinksOf(target)) : plan;
  }

  async #planWith(subject: Subject, links: readonly Link[]): Promise<TargetPlan | Unready> {
    const { context, controllers, selectors, peers } = this.#options;
    const { key, target } = subject;
    const work = this.#workOn(subject, links);
    const own = work.find(({ path }) => path.text === OWN_METADATA);
    const control = own && controllers.of(target, own.block);
    if (control?.type === 'syncing') return { type: 'unready', settled: control.settled };
    const cycles =
      own && peers.mayCircle(context.policy.name, key) ? new CycleSearch(peers, key) : undefined;
    const planUnder = (claim: Claim | undefined): PlannedBlock[] =>
      work.map((one) =>
        one === own
          ? this.#planBlock(target, one, claim, cycles)
          : this.#planBlock(target, one, ownSelector(target, one.block)),
      );
    let blocks = planUnder(control?.type === 'settled' ? control.claim : undefined);
    if (control?.type === 'missing' && blocks.some(({ edits }) => edits.length > 0))
      blocks = planUnder(await control.confirm());
    if (blocks.some(({ moves }) => moves) && selectors.isSyncing)
      return { type: 'unready', settled: () => selectors.settled() };
    // A command opens every policy before it plans, and a dry run does no harm by a guess.
    if (cycles?.isPremature && !context.dryRun)
      return { type: 'unready', settled: () => Promise.resolve() };
    const upstream = cycles ? [...cycles.visited] : [];
    return { type: 'plan', links, blocks, problems: problemsOf(target, links, blocks), upstream };
  }

  #workOn({ key, kind, target }: Subject, links: readonly Link[]): Work[] {
    const { name, spec, deleting } = this.#options.context.policy;
    return kind.paths.flatMap((path, index): Work[] => {
      const cached = target.derived.blocks[index];
      const assignment = kind.assign(target, path, links);
      if (!cached || !assignment) return [];
      const { link, allowRollout } = assignment;
      const at = { key, uid: target.metadata.uid, path: path.text };
      const block = this.#withTrueLedger(at, cached);
      if (link.type === 'linked') return [{ at, path, block, source: link.object, allowRollout }];
      if (link.type !== 'unlinked' || !spec.prune || !ledgerIn(block, name)) return [];
      // A ReplicaSet that the policy passes over still gets the annotations of a Deployment that it syncs.
      const hasLostSource =
        deleting || link.why === 'parent absent' || link.why === 'parent not selected';
      const pruned = hasLostSource ? block : withoutCopies(block, name);
      return [{ at, path, block: pruned, source: undefined, allowRollout }];
    });
  }

  /** Puts right what a failed write or a copied ledger has made of the policy's own. */
  #withTrueLedger(at: BlockRef, cached: Block): Block {
    const { context, rules, peers, failedWrites } = this.#options;
    const { name } = context.policy;
    let block = failedWrites.correct(
      at,
      cached,
      name,
      (one) => one.section === 'labels' || rules.mayWrite(one),
    );
    for (const key of block.copies?.hiddenLabels ?? []) {
      const label = { section: 'labels', key } as const;
      // All policies write under one field manager, which does not say whose the label is.
      const isOurs =
        rules.mayWrite(label) && !peers.mayOwnLabel(name, at.key, key, entryOf(block.labels, key));
      if (isOurs) block = withOwnership(block, name, label, true);
    }
    return block;
  }

  #planBlock(
    target: Target,
    work: Work,
    claim: Claim | undefined,
    cycles?: CycleSearch,
  ): PlannedBlock {
    const { context, rules, selectors, peers, record, failedWrites } = this.#options;
    const { name, spec } = context.policy;
    const { at, path, block, source, allowRollout } = work;
    const unlessCircular = (decision: Decision): Decision =>
      cycles && source
        ? cycles.review(decision, routeFrom(name, rules, source, decision))
        : decision;
    const plan = planBlock({
      policy: name,
      rules,
      overwrite: spec.onConflict === 'Overwrite',
      kind: target,
      path,
      block,
      allowRollout,
      wanted: source?.derived,
      peers: peers.in(block, name, at.key, path.text),
      claims: claim ? [claim] : [],
      selectors: selectorsOn(target, work, selectors),
      review: (decision) => failedWrites.review(at, unlessCircular(decision)),
      hasRolledTo: (outcome) => record.hasRolled(at, outcome),
    });
    return Object.assign(plan, { at, source });
  }
}

function selectorsOn(
  target: Target,
  { path, block }: Work,
  all: Selectors,
): PodSelectors | undefined {
  const { namespace } = target.metadata;
  if (!all.isStarted || namespace === undefined) return undefined;
  if (holdsPodLabels(target, path.text, block.isPodTemplate)) return all.in(namespace);
  const isAdoptable = !target.derived.controller && holdsReplicaSetLabels(target, path.text);
  return isAdoptable ? all.ofDeploymentsIn(namespace) : undefined;
}

/** A template must go on matching the selector beside it. */
function ownSelector({ kind }: Target, { selector }: Block): Claim {
  return { type: 'known', by: `this ${kind}`, selector, template: NO_KEYS };
}

function problemsOf(
  target: Target,
  links: readonly Link[],
  blocks: readonly PlannedBlock[],
): Problem[] {
  const problems: Problem[] = [];
  for (const link of links) {
    if (link.type === 'failed')
      problems.push({ object: refOf(target), reason: 'ExpressionFailed', message: link.message });
  }
  for (const { path, obstacles, source } of blocks) {
    for (const { reason, message } of obstacles)
      problems.push({ object: refOf(target), reason, message: `${path.text}: ${message}` });
    if (source) problems.push(...invalidValuesOf(source));
  }
  return problems;
}

function invalidValuesOf(source: Source): Problem[] {
  return source.derived.invalid.map(({ from, to }) => ({
    object: refOf(source),
    reason: 'InvalidValue',
    message: `the value of the ${describeKey(from)} cannot be that of the ${describeKey(to)}`,
  }));
}
