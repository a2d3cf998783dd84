import { compareText, describeRef, type ObjectRef } from '../../objects/object.ts';
import { printable } from '../../terminal.ts';

const LONGEST_MESSAGE = 1024;

/** Something wrong with one object. Keep the message free of times and counters, or status never rests. */
export interface Problem {
  readonly object: ObjectRef;
  /** One word in UpperCamelCase. */
  readonly reason: string;
  readonly message: string;
}

/** A problem as status and commands show it. */
export interface ListedProblem {
  readonly object: string;
  readonly reason: string;
  readonly message: string;
}

export function listProblem({ object, reason, message }: Problem): ListedProblem {
  return { object: describeRef(object), reason, message: clip(message, LONGEST_MESSAGE) };
}

/** A message as a status or an Event holds it. kubectl prints those to a terminal as they are. */
export function statusMessage(text: string, longest = LONGEST_MESSAGE): string {
  return clip(printable(text), longest);
}

/** Cuts text to a length, without splitting a character. */
export function clip(text: string, longest: number): string {
  if (text.length <= longest) return text.toWellFormed();
  return `${text.slice(0, longest - 1).replace(/[\ud800-\udbff]$/, '')}…`.toWellFormed();
}

export function compareProblems(a: ListedProblem, b: ListedProblem): number {
  return (
    compareText(a.object, b.object) ||
    compareText(a.reason, b.reason) ||
    compareText(a.message, b.message)
  );
}

/** The current problems of a reconciler, filed under the queue key that found them. */
export class ProblemSet {
  readonly #byKey = new Map<string, readonly ListedProblem[]>();
  #sorted: readonly ListedProblem[] | undefined;

  /** Replaces all that a key had. */
  set(key: string, problems: readonly Problem[]): void {
    if (problems.length === 0) {
      if (this.#byKey.delete(key)) this.#sorted = undefined;
      return;
    }
    this.#byKey.set(key, problems.map(listProblem));
    this.#sorted = undefined;
  }

  keys(): Iterable<string> {
    return this.#byKey.keys();
  }

  /** Each problem once, in an order that a restart repeats. */
  all(): readonly ListedProblem[] {
    this.#sorted ??= sortedOnce([...this.#byKey.values()]);
    return this.#sorted;
  }
}

/** The problems of all these sets, each once and in order. */
export function allProblems(sets: readonly ProblemSet[]): readonly ListedProblem[] {
  const lists = sets.map((set) => set.all()).filter((list) => list.length > 0);
  return lists.length > 1 ? sortedOnce(lists) : (lists[0] ?? []);
}

function sortedOnce(lists: readonly (readonly ListedProblem[])[]): ListedProblem[] {
  return lists
    .flat()
    .toSorted(compareProblems)
    .filter(
      (problem, index, all) =>
        index === 0 || compareProblems(all[index - 1] ?? problem, problem) !== 0,
    );
}
