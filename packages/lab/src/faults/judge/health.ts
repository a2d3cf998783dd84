// A healthy status never stands beside a wrong cluster.
import { POLICY_PATHS } from './state.ts';
import type { State } from './state.ts';

/** The longest backoff is 30 s. After that, a status follows its cause within seconds. */
export const HEALTH_LAG_MS = 40_000;

/** Whether someone who reads only the policies would think that all is well. */
export function isHealthy(state: State): boolean {
  const policies = POLICY_PATHS.filter((path) => state.has(`${path}.isObserved`));
  const isWell = (policy: string): boolean => {
    const condition = (type: string) => state.get(`${policy}.status.conditions.${type}.status`);
    return (
      state.get(`${policy}.isObserved`) === true &&
      condition('Ready') === 'True' &&
      condition('Degraded') !== 'True' &&
      (condition('Enforcing') ?? 'True') === 'True'
    );
  };
  return policies.length > 0 && policies.every(isWell);
}

/** Times how long the status has been healthy while objects were not as they should be. */
export class HealthJudge {
  readonly #goal: (state: State) => string[];
  #misleadingSince: number | undefined;

  /** `goal` gives a line for each path of a state that is wrong, which starts with that path. */
  constructor(goal: (state: State) => string[]) {
    this.#goal = goal;
  }

  /** Whether the status was honest at the last look. */
  get isHonest(): boolean {
    return this.#misleadingSince === undefined;
  }

  /** Gives what is wrong, once a healthy status has stood beside it for too long. */
  look(state: State, now: number): string[] {
    const isAboutPolicy = (line: string): boolean =>
      POLICY_PATHS.some((path) => line.startsWith(`${path}.`));
    const wrong = isHealthy(state) ? this.#goal(state).filter((line) => !isAboutPolicy(line)) : [];
    this.#misleadingSince = wrong.length > 0 ? (this.#misleadingSince ?? now) : undefined;
    return now - (this.#misleadingSince ?? now) > HEALTH_LAG_MS ? wrong : [];
  }
}
