import { KeyIndex, type PolicyContext, type Selected } from '@trueup/core';
import type { Source } from '../keys/rules.ts';
import type { Spec } from '../policy.ts';
import type { Controllers } from '../targets/controllers.ts';
import type { TargetPlan, Unready } from '../targets/planner.ts';
import { ANY_NAMESPACE, type Selectors } from '../targets/selectors.ts';
import type { TargetKind } from '../targets/target-kind.ts';
import type { Targets } from '../targets/targets.ts';
import type { Target } from '../targets/view.ts';
import type { Peers } from './peers.ts';

export interface TriggerOptions {
  readonly context: PolicyContext<Spec>;
  readonly sources: Selected<Source> | undefined;
  readonly targets: Targets;
  readonly controllers: Controllers;
  readonly selectors: Selectors;
  readonly peers: Peers;
  readonly isLeading: () => boolean;
}

/** What a plan can rest on, besides a namespace's selectors and an object upstream. */
const OTHER_POLICIES = 'policies';
const selectorsIn = (namespace: string): string => `selectors/${namespace}`;

/** Queues a target whenever anything that its plan rests on changes. */
export class Triggers {
  readonly #options: TriggerOptions;
  /** What each target's last plan rests on beyond its links. Most targets at rest have no entry. */
  readonly #restsOn = new Map<string, readonly string[]>();
  readonly #dependents = new KeyIndex();
  /** When the source of a target that is yet to follow was seen to change. */
  readonly #changedAt = new Map<string, number>();

  constructor(options: TriggerOptions) {
    const { context, targets, selectors, peers, sources } = options;
    this.#options = options;
    for (const kind of targets.kinds) this.#follow(kind);
    sources?.onChange((key, before, after) => {
      if (before && after && before.derived.goal !== after.derived.goal) this.#stamp(key);
    });
    peers.changes.add((key) => this.#wake(key ?? OTHER_POLICIES), context.signal);
    selectors.changes.add((namespace) => this.#wake(selectorsIn(namespace)));
    selectors.stateChanges.add(() => this.#wake(selectorsIn(ANY_NAMESPACE)));
  }

  /** Call with each plan, and with undefined once its target has gone. */
  saw(key: string, target: Target | undefined, plan?: TargetPlan | Unready): void {
    const { name } = this.#options.context.policy;
    const isUnready = plan?.type === 'unready';
    const { blocks = [], upstream = [] } = plan?.type === 'plan' ? plan : {};
    const isShared = target?.derived.blocks.some(
      ({ ledgers, copies }) =>
        ledgers.some(({ policy }) => policy !== name) || Boolean(copies?.hiddenLabels.length),
    );
    const causes = [...upstream];
    if (isShared) causes.push(key);
    if (isUnready || causes.length > 0) causes.push(OTHER_POLICIES);
    if (isUnready || blocks.some(({ moves }) => moves))
      causes.push(selectorsIn(target?.metadata.namespace ?? ''), selectorsIn(ANY_NAMESPACE));
    this.#dependents.move(key, this.#restsOn.get(key) ?? [], causes);
    if (causes.length > 0) this.#restsOn.set(key, causes);
    else this.#restsOn.delete(key);
  }

  /** Gives the time of the source's change once, if the target was waiting for one. */
  takeChangeTime(key: string): number | undefined {
    const time = this.#changedAt.get(key);
    this.#changedAt.delete(key);
    return time;
  }

  #wake(cause: string): void {
    for (const key of this.#dependents.get(cause)) this.#options.context.enqueue(key);
  }

  #follow(kind: TargetKind): void {
    const { context, controllers, peers } = this.#options;
    const enqueue = (objectKey: string): void => {
      const key = kind.queueKey(objectKey);
      context.enqueue(key);
      peers.changes.emit(key);
    };
    for (const { children } of kind.entries) children.onChildAffected(enqueue);
    if (kind.entries.length === 0) {
      kind.watch.onChange(enqueue);
      kind.watch.onState(() => context.enqueueAll());
    }
    const controlled = kind.watch.index(({ derived: { controller } }) =>
      controller ? [controller.uid] : [],
    );
    controllers.changes.add((uid) => {
      for (const key of controlled.get(uid)) context.enqueue(kind.queueKey(key));
    });
  }

  #stamp(sourceKey: string): void {
    const { context, targets, isLeading } = this.#options;
    if (!isLeading()) return;
    const now = context.clock.now();
    for (const kind of targets.kinds) {
      for (const objectKey of kind.entries.flatMap(({ children }) => [
        ...children.candidatesOf(sourceKey),
      ])) {
        const key = kind.queueKey(objectKey);
        if (!this.#changedAt.has(key)) this.#changedAt.set(key, now);
      }
    }
  }
}
