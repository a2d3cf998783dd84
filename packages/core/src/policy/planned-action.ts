// What the `plan` command shows.
import type { ObjectRef } from '../objects/object.ts';
import type { Problem } from './status/problems.ts';

/** One line of a diff. A value that is left out does not exist on that side. */
export interface FieldChange {
  readonly field: string;
  readonly before?: string | undefined;
  readonly after?: string | undefined;
}

/** What would happen to one object. `keep` shows an object that would not be written. */
export interface PlannedAction {
  readonly action: 'create' | 'update' | 'delete' | 'keep';
  readonly object: ObjectRef;
  readonly changes?: readonly FieldChange[];
  /** Reasons and side effects, a line each. */
  readonly notes?: readonly string[];
  /** More for programs: only `-o json` shows it. */
  readonly details?: Readonly<Record<string, unknown>>;
}

export interface Preview {
  readonly actions: readonly PlannedAction[];
  readonly problems?: readonly Problem[];
}
