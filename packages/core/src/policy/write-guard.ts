import { isRefusal, type ApiError } from '../client/api-error.ts';
import type { Clock } from '../clock.ts';
import type { FieldPath } from '../objects/fields.ts';
import type { UidRef } from '../objects/object.ts';
import type { Problem } from './status/problems.ts';

const FIGHT_WINDOW_MS = 60_000;
const UNDOS_THAT_MAKE_A_FIGHT = 5;
/** What refused or dropped a write may have been mended unseen, so it is tried again this rarely. */
export const BLOCKED_RETRY_MS = 10 * 60_000;

/** A write that we mean to make. */
export interface Intent {
  readonly object: UidRef;
  /** Tells apart independent parts of one object, such as two metadata blocks. Default: one part. */
  readonly part?: string | undefined;
  /**
   * The state that is wanted, as text; not the patch. Having to write for the same goal twice
   * means that someone undid it, and a new goal is always tried unless the object is contested.
   */
  readonly goal: string;
  /** The fields written, by which a rival's field manager is found. */
  readonly paths?: readonly FieldPath[] | undefined;
  /** Added to the message of `Contested`. */
  readonly advice?: string | undefined;
}

/** A write that is not to be made now: report the problem and come back. */
export interface Blocked {
  readonly type: 'blocked';
  readonly problem: Problem;
  readonly retryAfterMs: number;
}

export type Guarded =
  | { readonly type: 'written'; readonly contested?: Blocked | undefined }
  | Blocked;

export interface WriteGuardOptions {
  readonly clock: Clock;
  /** Finds who else writes these fields. Asked once a fight. */
  readonly findRival: (intent: Intent) => Promise<string | undefined>;
}

interface History {
  goal: string;
  writtenAt: number;
  undoneAt: readonly number[];
  fight?: Problem | undefined;
  refusal?: Problem | undefined;
}

/** Turns writes that are undone, dropped or refused into problems instead of loops. */
export class WriteGuard {
  readonly #options: WriteGuardOptions;
  /** Two generations, of which the older is dropped whole: memory follows recent writes only. */
  #recent = new Map<string, History>();
  #older = new Map<string, History>();
  #cancelTurn: (() => void) | undefined;

  constructor(options: WriteGuardOptions) {
    this.#options = options;
  }

  /**
   * Runs `write` unless it is blocked. `write` gives true if the response shows the change.
   * A refusal becomes `Refused`, a dropped change `NotPersisted`; any other error is thrown.
   */
  async attempt(intent: Intent, write: () => Promise<boolean>): Promise<Guarded> {
    const blocked = await this.check(intent);
    if (blocked) return blocked;
    try {
      return (await write()) ? this.wrote(intent) : this.dropped(intent);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return this.refused(intent, error);
    }
  }

  /**
   * `attempt` if a write is due, else `atRest`. Gives what to report: why the write was not made or
   * did not hold, or a fight that is not over.
   */
  async ensure(
    part: Pick<Intent, 'object' | 'part'>,
    due: (Omit<Intent, 'object' | 'part'> & { write(): Promise<boolean> }) | undefined,
  ): Promise<Blocked | undefined> {
    if (!due) return this.atRest(part);
    const result = await this.attempt({ ...part, ...due }, () => due.write());
    return result.type === 'blocked' ? result : result.contested;
  }

  /** The first step of `attempt`, for a caller that puts several parts in one write. */
  async check(intent: Intent): Promise<Blocked | undefined> {
    const history = this.#find(intent);
    if (!history) return undefined;
    const age = this.#options.clock.now() - history.writtenAt;
    if (history.refusal) {
      const holds = history.goal === intent.goal && age < BLOCKED_RETRY_MS;
      return holds ? blockedBy(history.refusal, BLOCKED_RETRY_MS - age) : undefined;
    }
    if (age >= FIGHT_WINDOW_MS) return undefined;
    if (!history.fight && this.#undos(history, intent).length >= UNDOS_THAT_MAKE_A_FIGHT) {
      history.fight = await this.#describeFight(intent);
    }
    return history.fight && blockedBy(history.fight, FIGHT_WINDOW_MS - age);
  }

  /** Records a write that landed. */
  wrote(intent: Intent): Guarded {
    const before = this.#find(intent);
    const fight = before?.fight;
    const undoneAt = before && !before.refusal ? this.#undos(before, intent) : [];
    this.#keep(intent, {
      goal: intent.goal,
      writtenAt: this.#options.clock.now(),
      undoneAt,
      fight,
    });
    return { type: 'written', contested: fight && blockedBy(fight, FIGHT_WINDOW_MS) };
  }

  /** Records that the server said no. */
  refused(intent: Intent, error: ApiError): Blocked {
    return this.block(intent, 'Refused', error.message);
  }

  /** Records that the server said yes and kept nothing. `where` starts the message. */
  dropped(intent: Intent, where?: string): Blocked {
    const message =
      'the API server accepted the write but did not keep it; a schema or an admission rule drops it';
    return this.block(
      intent,
      'NotPersisted',
      where === undefined ? message : `${where}: ${message}`,
    );
  }

  /** Records that this goal cannot be reached, under a reason of the caller's. */
  block(intent: Intent, reason: string, message: string): Blocked {
    const refusal = { object: intent.object, reason, message };
    this.#keep(intent, {
      goal: intent.goal,
      writtenAt: this.#options.clock.now(),
      undoneAt: [],
      refusal,
    });
    return blockedBy(refusal, BLOCKED_RETRY_MS);
  }

  /** Call when no write is needed. A fight is over once our last write has stood for a minute. */
  atRest(intent: Pick<Intent, 'object' | 'part'>): Blocked | undefined {
    const history = this.#find(intent);
    if (!history?.fight) return undefined;
    const left = history.writtenAt + FIGHT_WINDOW_MS - this.#options.clock.now();
    if (left > 0) return blockedBy(history.fight, left);
    history.fight = undefined;
    return undefined;
  }

  /** Forgets everything and leaves no timer. */
  close(): void {
    this.#cancelTurn?.();
    this.#recent.clear();
    this.#older.clear();
  }

  /** The undos of the last minute, with the one that makes this write needed. */
  #undos(history: History, intent: Intent): readonly number[] {
    if (history.goal !== intent.goal) return [];
    const now = this.#options.clock.now();
    return [...history.undoneAt.filter((time) => now - time < FIGHT_WINDOW_MS), now];
  }

  async #describeFight(intent: Intent): Promise<Problem> {
    const rival = await this.#options.findRival(intent).catch(() => undefined);
    const who = rival === undefined ? 'another writer' : `the field manager "${rival}"`;
    const message = `${who} keeps undoing this change, so it is now written at most once a minute`;
    return {
      object: intent.object,
      reason: 'Contested',
      message: intent.advice ? `${message}; ${intent.advice}` : message,
    };
  }

  #find(intent: Pick<Intent, 'object' | 'part'>): History | undefined {
    const id = idOf(intent);
    return this.#recent.get(id) ?? this.#older.get(id);
  }

  #keep(intent: Intent, history: History): void {
    this.#recent.set(idOf(intent), history);
    this.#cancelTurn ??= this.#options.clock.after(FIGHT_WINDOW_MS, () => this.#turn());
  }

  /** Fights and refusals are carried over until they are well past their retry. */
  #turn(): void {
    const now = this.#options.clock.now();
    const leaving = this.#older;
    this.#older = this.#recent;
    this.#recent = new Map();
    for (const [id, history] of leaving) {
      const isLive =
        (history.fight ?? history.refusal) && now - history.writtenAt < BLOCKED_RETRY_MS;
      if (isLive && !this.#older.has(id)) this.#older.set(id, history);
    }
    this.#cancelTurn =
      this.#older.size > 0
        ? this.#options.clock.after(FIGHT_WINDOW_MS, () => this.#turn())
        : undefined;
  }
}

function idOf({ object, part }: Pick<Intent, 'object' | 'part'>): string {
  return part === undefined ? object.uid : `${object.uid} ${part}`;
}

function blockedBy(problem: Problem, retryAfterMs: number): Blocked {
  return { type: 'blocked', problem, retryAfterMs };
}
