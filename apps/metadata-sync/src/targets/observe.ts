import { entryOf } from '@trueup/core';
import { NotYet, type Observer, type PolicyContext } from '@trueup/core/policy';
import { ledgerIn, withOwnership, type Block } from '../keys/block.ts';
import type { Claim } from '../keys/claims.ts';
import { withoutCopies } from '../keys/copies.ts';
import type { Decision } from '../keys/decide.ts';
import { NO_KEYS } from '../keys/ledger.ts';
import { planBlock } from '../keys/plan-block.ts';
import type { Key } from '../keys/section.ts';
import { OWN_METADATA, type Spec } from '../policy.ts';
import type { PolicyRecord } from '../record/policy-record.ts';
import type { BlockRef, FailedWrites } from './failed-writes.ts';
import type { OtherPolicies } from './other-policies.ts';
import { OwnerSelectors } from './owner-selectors.ts';
import {
  isDue,
  OTHER_POLICIES,
  planTarget,
  selectorsIn,
  WAIT_MS,
  type ObservedBlock,
  type ObservedTarget,
  type TargetState,
} from './plan.ts';
import { CycleSearch } from './routes.ts';
import { ANY_NAMESPACE } from './selecting.ts';
import type { Selectors } from './selectors.ts';
import type { Link } from './target-kind.ts';
import { routeFrom, type Subject, type Targets } from './targets.ts';
import type { Target } from './view.ts';

/** After this many failures in a row, the cached target is no longer trusted to catch up. */
const FAILURES_BEFORE_A_READ = 3;

/** Gathers what a target's plan needs from the caches, and from the server where they could mislead. */
export function observeTargets(
  context: PolicyContext<Spec>,
  targets: Targets,
  selectors: Selectors,
  others: OtherPolicies,
  failedWrites: FailedWrites,
  record: PolicyRecord,
): Observer<ObservedTarget, TargetState> {
  const { name, spec, deleting } = context.policy;
  const { rules } = targets;
  const owners = new OwnerSelectors(context);

  function look(subject: Subject, links: readonly Link[], state?: TargetState): ObservedTarget {
    const { key, kind, target } = subject;
    // A dry run does no harm by a guess, so it waits for no other policy.
    const cycles = others.mayCircle(name, key)
      ? new CycleSearch(others, key, !context.dryRun)
      : undefined;
    const blocks = kind.paths.flatMap((path, index): ObservedBlock | [] => {
      const cached = target.derived.blocks[index];
      const assignment = kind.assign(target, path, links);
      if (!cached || !assignment) return [];
      const at = { key, uid: target.metadata.uid, path: path.text };
      const block = blockToWorkOn(withTrueLedger(at, cached), assignment.link);
      if (!block) return [];
      const source = assignment.link.type === 'linked' ? assignment.link.object : undefined;
      const isOwn = path.text === OWN_METADATA;
      const unlessCircular = (decision: Decision): Decision =>
        cycles && source && isOwn
          ? cycles.review(decision, routeFrom(name, rules, source, decision))
          : decision;
      return {
        at,
        source,
        path,
        block,
        rules,
        policy: name,
        kind: target,
        overwrite: spec.onConflict === 'Overwrite',
        allowRollout: assignment.allowRollout,
        wanted: source?.derived,
        peers: others.in(block, name, key, path.text),
        claims: isOwn ? [] : [ownSelector(target, block)],
        selectors: selectors.on(target, path.text, block),
        review: (decision) => failedWrites.review(at, unlessCircular(decision)),
        hasRolledTo: (outcome) => record.hasRolled(at, outcome),
      };
    });
    const isShared = target.derived.blocks.some(
      ({ ledgers, copies }) =>
        ledgers.some(({ policy }) => policy !== name) || Boolean(copies?.hiddenLabels.length),
    );
    const [areSelectorsSyncing, now] = [selectors.isSyncing, context.clock.now()];
    return { key, kind, target, links, blocks, cycles, isShared, areSelectorsSyncing, state, now };
  }

  /** Undefined if the block is neither synced nor pruned. */
  function blockToWorkOn(block: Block, link: Link): Block | undefined {
    if (link.type === 'linked') return block;
    if (link.type !== 'unlinked' || !spec.prune || !ledgerIn(block, name)) return undefined;
    // A ReplicaSet that the policy passes over still gets the annotations of a Deployment that it syncs.
    const hasLostSource =
      deleting || link.why === 'parent absent' || link.why === 'parent not selected';
    return hasLostSource ? block : withoutCopies(block, name);
  }

  /** Puts right what a failed write or a copied ledger has made of the policy's own ledger. */
  function withTrueLedger(at: BlockRef, cached: Block): Block {
    const isCached = (one: Key): boolean => one.section === 'labels' || rules.mayWrite(one);
    let block = failedWrites.correct(at, cached, name, isCached);
    for (const key of block.copies?.hiddenLabels ?? []) {
      const label = { section: 'labels', key } as const;
      // All policies write under one field manager, which does not say whose the label is.
      const isOurs =
        rules.mayWrite(label) && !others.mayOwnLabel(name, at.key, key, entryOf(block.labels, key));
      if (isOurs) block = withOwnership(block, name, label, true);
    }
    return block;
  }

  /** Adds what the target's controller needs of its own metadata. */
  async function withClaim(seen: ObservedTarget): Promise<ObservedTarget | NotYet> {
    const own = seen.blocks.find(({ path }) => path.text === OWN_METADATA);
    const control = own && owners.of(seen.target, own.block);
    if (control?.type === 'syncing') return new NotYet(WAIT_MS);
    const isMissed = control?.type === 'missing' && planTarget(seen).blocks.some(isDue);
    const claim = isMissed ? await control.confirm() : control?.claim;
    if (!claim) return seen;
    const blocks = seen.blocks.map((one) => (one === own ? { ...one, claims: [claim] } : one));
    return { ...seen, blocks };
  }

  return {
    keys: () => targets.keys(),
    objectOf: (key) => targets.refOf(key),
    subscribe(queue) {
      for (const kind of targets.kinds) {
        kind.onAffected((key) => {
          queue.enqueue(key);
          others.targetChanges.emit(key);
        });
        const controlled = kind.watch.index(({ derived }) =>
          [derived.controller?.uid ?? []].flat(),
        );
        owners.changes.add((uid) => {
          for (const key of controlled.get(uid)) queue.enqueue(kind.queueKey(key));
        });
      }
      others.targetChanges.add((key) => queue.wake(key), context.signal);
      others.open.changes.add(() => queue.wake(OTHER_POLICIES), context.signal);
      selectors.changes.add((namespace) => queue.wake(selectorsIn(namespace)));
      selectors.stateChanges.add(() => queue.wake(selectorsIn(ANY_NAMESPACE)));
    },
    async observe(key, { failures, state }) {
      await record.load();
      if (failures === FAILURES_BEFORE_A_READ) await targets.refresh(key);
      const subject = targets.find(key);
      if (!subject) record.forgetRollouts(key, targets.kindOf(key)?.paths ?? []);
      const seen = subject && look(subject, subject.kind.linksOf(subject.target), state);
      if (!seen || (seen.blocks.length === 0 && !seen.kind.watch.matches(seen.target))) {
        failedWrites.retain(key, () => []);
        return undefined;
      }
      // Caches lag each other, so nothing is pruned before the server says that the source is gone.
      const prunes = seen.blocks.some((one) => !one.source && isDue(planBlock(one)));
      return withClaim(prunes ? look(seen, await seen.kind.liveLinksOf(seen.target), state) : seen);
    },
  };
}

/** A template must go on matching the selector beside it. */
function ownSelector({ kind }: Target, { selector }: Block): Claim {
  return { type: 'known', by: `this ${kind}`, selector, template: NO_KEYS };
}
