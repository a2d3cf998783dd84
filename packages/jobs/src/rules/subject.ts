import type { JobDirectory } from '../directory.ts';
import type { Finding } from '../finding.ts';
import type { Chain } from '../graph.ts';
import type { Moves } from '../moves.ts';
import type { Job, Resource } from '../resource.ts';
import type { Schedule } from '../schedule.ts';
import type { Suspicion } from '../suspicions.ts';
import type { Tool, Treatment } from '../tools/tool.ts';

/** One Job, and all that a rule may ask about it. */
export interface Subject {
  readonly job: Job;
  readonly tool: Tool;
  readonly treatment: Treatment;
  readonly schedule: Schedule;
  readonly moves: Moves;
  /** Set when the Job is awaited. */
  readonly chain: Chain | undefined;
  readonly suspicion: Suspicion | undefined;
  /** An object that may refer to the Job by name. */
  readonly referrer: Resource | undefined;
  /** The annotation by which it was not meant to run at install. */
  readonly wrongEvent: string | undefined;
  /** The Jobs of `--against`. */
  readonly previous: JobDirectory | undefined;
}

export type Verdict = Omit<Finding, 'job'> | undefined;
