import { some, titleOf, type Job, type Resource } from './resource.ts';

export type Rule =
  | 'immutable'
  | 'replace-without-force'
  | 'deadlock'
  | 'missing-input'
  | 'nameless'
  | 'maybe-deadlock'
  | 'wrong-event'
  | 'must-persist'
  | 'ttl-rerun'
  | 'hook-stuck';

/** A new text for one field of a Job. Null removes the field. */
export interface Change {
  readonly field: readonly string[];
  readonly value: string | null;
}

/** Changes to an object that a Job needs. */
export interface InputChange {
  readonly input: Resource;
  readonly changes: readonly Change[];
}

/** Changes that `fix` can make, or advice that needs a person. */
export type Remedy =
  | { readonly changes: readonly Change[]; readonly inputs?: readonly InputChange[] }
  | { readonly advice: string };

export interface Finding {
  readonly rule: Rule;
  readonly severity: 'error' | 'warning';
  readonly job: Job;
  readonly problem: string;
  /** The chain of waiters, in words. */
  readonly waiters?: string;
  readonly remedy: Remedy;
  /** What to check, since the remedy may not be enough. */
  readonly caution?: string | undefined;
}

export const REMOVE_TTL: Change = { field: ['spec', 'ttlSecondsAfterFinished'], value: null };

export function annotate(name: string, value: string | null): Change {
  return { field: ['metadata', 'annotations', name], value };
}

export function describeRemedy(remedy: Remedy): string {
  if ('advice' in remedy) return remedy.advice;
  const { changes, inputs = [] } = remedy;
  const describeInput = (each: InputChange) =>
    `on ${titleOf(each.input)} (${each.changes.map(describeChange).join('; ')})`;
  const others = inputs.length > 0 ? [some(inputs, describeInput)] : [];
  return [...changes.map(describeChange), ...others].join('; ');
}

function describeChange({ field, value }: Change): string {
  const name = field[1] === 'annotations' ? field[2] : field.join('.');
  return value === null ? `remove ${name}` : `set ${name}: ${JSON.stringify(value)}`;
}
