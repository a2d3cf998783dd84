import { Listeners, messageOf, type Clock } from '@trueup/core';
import { NO_ANSWER, type Watch } from '@trueup/core/cache';
import { missingRight, type Reader } from '@trueup/core/client';

export const LIVE_READ_DEADLINE_MS = 10_000;
/** For this long, a watch that is starting is no problem yet. */
export const START_MS = 8000;

export interface SyncedView {
  readonly type: 'synced';
  readonly watch: Watch;
  readonly reader: Reader;
  /** The kubeconfig may no longer lead here. Absences run on, and no live check can prove one. */
  readonly isProvisional?: boolean;
}

/** Whether backing objects can be seen. One `SyncedView` object lasts as long as nothing breaks it. */
export type BackingView =
  | SyncedView
  | {
      readonly type: 'unavailable';
      readonly cause: string;
      /** Until then, the cause is not worth reporting. */
      readonly patientUntil: number;
    };

/** Whether a live check could prove anything. After a break, a watch may hide a restore of etcd. */
export function canProve(view: BackingView | undefined): view is SyncedView {
  return view?.type === 'synced' && !view.isProvisional && view.watch.isTrusted;
}

/** The backing objects of one cluster. */
export class Source {
  /** An object has come or gone. */
  readonly changes = new Listeners<[key: string]>();
  readonly viewChanges = new Listeners();
  view: BackingView;
  /** The UID of a remote cluster's `kube-system`, once it has been read. */
  identity: string | undefined;
  /** Until then, others may wait for its first answer. A later break does not move it. */
  readonly firstAnswerBy: number;
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.firstAnswerBy = clock.now() + START_MS;
    this.view = this.#starting();
  }

  static local(watch: Watch, reader: Reader, clock: Clock): Source {
    const source = new Source(clock);
    const follow = (): void => {
      const { state } = watch;
      if (state.type === 'synced') source.see(watch, reader);
      else if (state.type === 'syncing') source.restart();
      else source.fail(source.explain(state.error));
    };
    watch.onState(follow);
    watch.onTrusted(follow);
    watch.onChange((key, before, after) =>
      before && after ? undefined : source.changes.emit(key),
    );
    follow();
    return source;
  }

  /** Why a read failed, in words that are safe to show. */
  explain(error: unknown): string {
    return missingRight(error) ?? messageOf(error);
  }

  /** Checks live that the view is still of the right cluster, and ends it if not. */
  confirm(): Promise<void> {
    return Promise.resolve();
  }

  protected see(watch: Watch, reader: Reader): void {
    this.enter({ type: 'synced', watch, reader });
  }

  protected fail(cause: string): void {
    this.enter({ type: 'unavailable', cause, patientUntil: -Infinity });
  }

  protected restart(): void {
    this.enter(this.#starting());
  }

  protected enter(view: BackingView): void {
    this.view = view;
    this.viewChanges.emit();
  }

  #starting(): BackingView {
    return { type: 'unavailable', cause: NO_ANSWER, patientUntil: this.#clock.now() + START_MS };
  }
}
