// What an app declares for each kind of work: observe, plan, apply. The core runs it.
import type { Logger } from '../log.ts';
import type { ObjectRef } from '../objects/object.ts';
import type { DebounceOptions } from '../queue/debounce.ts';
import type { Counted } from './counts.ts';
import type { PlannedAction } from './planned-action.ts';
import type { Problem } from './status/problems.ts';
import type { Blocked } from './write-guard.ts';

/** What a plan, or applying it, says of its key. */
export interface Conclusion<State = never> {
  /** A plan's replace all that the key had, and those of `apply` add to them. Default: none. */
  readonly problems?: readonly Problem[] | undefined;
  /** Summed over the policy's keys, for status and gauges. Default: as before. */
  readonly counts?: Counted | undefined;
  /** Kept in memory for the key's next run. Default: as before. */
  readonly state?: State | undefined;
  /** Runs the key again within this time. Default, and if infinite: only when it is queued. */
  readonly recheckAfterMs?: number | undefined;
  /**
   * Set if the result is provisional. The key keeps its problems and counts, does not end the first
   * pass, and runs again within this time. The `plan` command waits, so the wait must be bounded.
   */
  readonly waitMs?: number | undefined;
}

/** A reconciler's own plan adds its actions to this. */
export interface Plan<State = never> extends Conclusion<State> {
  /** Topics of the app's choosing. `wake` with one of them queues the key. Default: none. */
  readonly dependsOn?: readonly string[] | undefined;
}

export interface Applied<State = never> extends Conclusion<State> {
  /** Each is reported as a problem, and tried again when it says. */
  readonly blocked?: readonly (Blocked | undefined)[];
}

/** What `observe` gives while something that it needs is not known yet. */
export class NotYet implements Plan {
  readonly waitMs: number;
  readonly dependsOn: readonly string[] | undefined;

  constructor(waitMs: number, dependsOn?: readonly string[]) {
    this.waitMs = waitMs;
    this.dependsOn = dependsOn;
  }
}

/** One run of one key. */
export interface Run<State = never> {
  readonly key: string;
  /** What the key's last run left. */
  readonly state: State | undefined;
  /** How many runs of this key have failed in a row before this one. */
  readonly failures: number;
  readonly log: Logger;
  /** Lets work go on after the run. A shutdown waits for it. It must not reject. */
  waitUntil(work: Promise<void>): void;
}

/** A reconciler's keys. Queueing does nothing until work starts, since all keys are queued then. */
export interface Queue<State = never> {
  /** Runs the key soon, or with `debounce` once its changes pause. */
  enqueue(key?: string): void;
  /** Runs the key within `ms`. The earliest request wins, and any run of the key fulfils it. */
  enqueueAfter(key: string, ms: number): void;
  enqueueAll(): void;
  /** Queues the keys whose last plan depends on this topic. */
  wake(topic: string): void;
  /** By key, the state that its last run left. */
  readonly states: ReadonlyMap<string, State>;
  /** Whether every key has had its first run, and none waits, runs or is due for a retry. */
  readonly isSettled: boolean;
}

type Awaitable<T> = T | Promise<T>;

/** The reading half of a reconciler. */
export interface Observer<Observed, State = never> {
  /**
   * Every key that may need work. Queued when work starts, and when a watch fails or heals. Default:
   * there is one, which `enqueue` and `runNow` mean when they are given none.
   */
  keys?(): Iterable<string>;
  /** Called once, to turn events into keys. */
  subscribe?(queue: Queue<State>): void;
  /** The object that a key stands for. Default: the policy. */
  objectOf?(key: string): ObjectRef | undefined;
  /**
   * Reads caches, and the server where a cache could mislead. It never writes. Undefined says that
   * nothing is left of the key, and drops its problems, counts and state.
   */
  observe(key: string, run: Run<State>): Awaitable<Observed | NotYet | undefined>;
}

/**
 * To be tried again, throw: a missing right becomes `Ready=False, Forbidden`, a refusal the problem
 * `Refused`, an outdated write a quiet retry, and any other error that lasts the problem `Failing`.
 */
export interface Reconciler<Observed, P extends Plan<State>, State = never> extends Observer<
  Observed,
  State
> {
  /** For the log. */
  readonly name: string;
  readonly debounce?: DebounceOptions;
  /** How many keys run at once. Default: `--concurrency`. */
  readonly concurrency?: number | undefined;
  /** Whether a run locks `objectOf(key)` against the app's other policies, as a write needs. Default false. */
  readonly locksObject?: boolean;
  /** What a key counts as when its run throws. Default: as its last plan said. */
  readonly countsOnError?: Counted;
  /** Pure. It is called alike for a run, a dry run and the `plan` command. */
  plan(observed: Observed): P;
  /** The only step that writes. It follows every plan of a run, also one with nothing to do. */
  apply?(plan: P, observed: Observed, run: Run<State>): Promise<Applied<State> | void>;
  /** Follows every plan of a dry run instead. It may log, and change what this process remembers. */
  simulate?(plan: P, observed: Observed, run: Run<State>): Applied<State> | void;
  /** Pure. What the `plan` command shows. Default: nothing. */
  describe?(plan: P, observed: Observed): readonly PlannedAction[];
}

/** A reconciler that the core runs. */
export interface RunningReconciler<P, State = never> extends Queue<State> {
  /** For a command: observes and plans a key until its plan is not provisional. It applies nothing. */
  planFor(key: string): Promise<P | undefined>;
  /**
   * Runs a key at once, for a caller that needs its write done, and throws what the run throws. With
   * `locksObject`, it never overlaps another run of that key.
   */
  runNow(key?: string): Promise<void>;
}

/** Reports problems that no write could mend. */
export interface Check extends Pick<Observer<never>, 'keys' | 'subscribe' | 'objectOf'> {
  readonly name: string;
  problemsOf(key: string): readonly Problem[] | NotYet;
}
