import { Listeners, type KeyIndex } from '@trueup/core';
import type { Sight, Source } from './backing/source.ts';
import type { Fate } from './brake.ts';
import { STATES, type Entry, type Finding, type State } from './entry.ts';
import { extendBurst, NO_BURST, type Evidence } from './plan.ts';
import type { Place } from './state/format.ts';

/** A source, and the records that wait on each of its keys. */
export interface Feed {
  readonly source: Source;
  readonly index: KeyIndex;
}

export function scopeKey({ namespace, cluster }: Place): string {
  return `${namespace}/${cluster}`;
}

export function noCounts(): Record<State, number> {
  return Object.fromEntries(STATES.map((state) => [state, 0])) as Record<State, number>;
}

/** The records of one cluster and namespace: the unit of the brake, and of work. */
export class Scope {
  readonly place: Place;
  readonly key: string;
  readonly entries = new Set<Entry>();
  readonly orphans = new Set<Entry>();
  /** Entries with a problem of their own. */
  readonly troubled = new Set<Entry>();
  readonly counts = noCounts();
  readonly doubtChanges = new Listeners();
  /** Undefined while there are no records, or if they name no cluster. */
  feed: Feed | undefined;
  burst = NO_BURST;
  #doubt: Sight | undefined;
  /** Made on first need, since only a hold or an approval asks for marks. */
  #byMark: Map<string, Entry> | undefined;

  constructor(place: Place) {
    this.place = place;
    this.key = scopeKey(place);
  }

  get sight(): Sight | undefined {
    const sight = this.feed?.source.sight;
    return sight?.type === 'clear' ? (this.#doubt ?? sight) : sight;
  }

  /** Until then, its cluster is only starting to answer. */
  get patientUntil(): number {
    const { sight } = this;
    return sight?.type === 'blind' ? sight.patientUntil : -Infinity;
  }

  /** A live read has failed, so the watch is not believed until one works. Undefined ends that. */
  doubt(cause: string | undefined): void {
    this.#doubt =
      cause === undefined ? undefined : { type: 'blind', cause, patientUntil: -Infinity };
    this.doubtChanges.emit();
  }

  /** Gives an entry its finding, or drops it. Any state but `orphaned` ends the absence. */
  file(entry: Entry, finding: Finding | undefined, now: number): void {
    const [before, after] = [entry.finding?.state, finding?.state];
    entry.finding = finding;
    if (before) this.counts[before]--;
    if (after) this.counts[after]++;
    include(this.entries, entry, after !== undefined);
    include(this.orphans, entry, after === 'orphaned');
    include(this.troubled, entry, after === 'unknown' && finding?.cause !== undefined);
    if (before === after) return;
    if (!after) this.#byMark?.delete(entry.mark);
    else if (!before) this.#byMark?.set(entry.mark, entry);
    entry.refusal = undefined;
    if (after === 'orphaned') entry.since = now;
    if (after === 'orphaned' || (before === 'orphaned' && after === 'present'))
      this.burst = extendBurst(this.burst, now);
  }

  restartGrace(now: number): void {
    for (const entry of this.orphans) entry.since = now;
  }

  evidence(): Evidence<Entry> {
    const { present, orphaned, unknown, gated } = this.counts;
    return {
      count: present + orphaned + unknown + gated,
      isEmpty: this.entries.size === 0,
      orphans: [...this.orphans],
      identity: this.feed?.source.identity,
      burst: this.burst,
      fateOf: (mark) => {
        this.#byMark ??= new Map(this.entries.values().map((entry) => [entry.mark, entry]));
        const entry = this.#byMark.get(mark);
        return entry ? fateOf(entry) : 'gone';
      },
    };
  }
}

export function fateOf({ finding }: Entry): Fate {
  if (finding?.state === 'present') return 'present';
  return finding?.state === 'exempt' || finding?.state === 'terminating' ? 'gone' : 'doubtful';
}

function include(set: Set<Entry>, entry: Entry, belongs: boolean): void {
  if (belongs) set.add(entry);
  else set.delete(entry);
}
