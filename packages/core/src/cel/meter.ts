import { EvaluationError, Optional } from '@marcbachmann/cel-js';
import { MAX_EVALUATION_COST } from './limits.ts';
import { MISSING } from './values.ts';

const CHARACTERS_PER_UNIT = 8;
const COMPARISONS_PER_UNIT = 64;
const UNWIND_COST = 100;
const TIME_ZONE_COST = 5000;

const OVER_BUDGET: Error = Object.freeze(
  new Error(`the evaluation costs more than the limit of ${MAX_EVALUATION_COST}`),
);

/** Counts the work of one evaluation, never its time, so that the outcome is the same anywhere. */
export class Meter {
  #spent = 0;
  #failure: unknown;

  /** Starts an evaluation. */
  reset(): void {
    this.#spent = 0;
    this.#failure = undefined;
  }

  get spent(): number {
    return this.#spent;
  }

  /** Whether the budget ran out. `||`, `&&`, `all` and `exists` can swallow the error that says so. */
  get exhausted(): boolean {
    return this.#spent > MAX_EVALUATION_COST;
  }

  /** The first error other than a missing field, even if an operator swallowed it. */
  get failure(): unknown {
    return this.exhausted ? OVER_BUDGET : this.#failure;
  }

  /** Spends from the budget, and throws once it is gone. */
  charge(cost: number): void {
    this.#spent += cost;
    if (this.#spent > MAX_EVALUATION_COST) throw OVER_BUDGET;
  }

  /** Charges for all that a value holds. A part that it holds twice is paid for twice. */
  chargeFor(value: unknown): void {
    if (typeof value === 'string' || value instanceof Uint8Array) {
      this.charge(value.length / CHARACTERS_PER_UNIT);
    } else if (Array.isArray(value)) {
      this.charge(value.length);
      for (const item of value) this.chargeFor(item);
    } else if (value instanceof Map) {
      this.charge(value.size);
      for (const key of value.keys()) this.chargeFor(key);
      for (const item of value.values()) this.chargeFor(item);
    } else if (value instanceof Optional) {
      this.chargeFor(value.orValue(null));
    }
  }

  /** Notes an error on its way up through one node. */
  note(error: unknown): void {
    this.#spent += UNWIND_COST;
    const missing =
      error === MISSING ||
      (error instanceof EvaluationError && error.code === 'optional_value_missing');
    if (!missing) this.#failure ??= error;
  }
}

/** What a call costs beyond the size of its operands (receiver first). It is paid beforehand. */
export function surcharge(callee: string, operands: readonly unknown[]): number {
  const first = lengthOf(operands[0]);
  const second = lengthOf(operands[1]);
  switch (callee) {
    case 'join':
      return (first * second) / CHARACTERS_PER_UNIT;
    case 'split':
      return first + (first * second) / COMPARISONS_PER_UNIT;
    case 'contains':
    case 'indexOf':
    case 'lastIndexOf':
      return (first * second) / COMPARISONS_PER_UNIT;
    case 'duration':
      // The library's duration parser backtracks.
      return first ** 3 / COMPARISONS_PER_UNIT;
    default:
      return operands[0] instanceof Date && operands.length > 1 ? TIME_ZONE_COST : 0;
  }
}

function lengthOf(value: unknown): number {
  return typeof value === 'string' || Array.isArray(value) ? value.length : 0;
}
