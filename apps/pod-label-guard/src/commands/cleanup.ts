import { describeRef, refOf } from '@trueup/core';
import type { Connection } from '@trueup/core/cli';
import { listAdmissionObjects } from '../admission/leftovers.ts';
import { POLICY_LABEL } from '../admission/ownership.ts';

/** Removes every admission object that the app made, whether or not its policy still exists. */
export async function cleanup({ client }: Connection): Promise<string[]> {
  const removed: string[] = [];
  for (const ref of (await listAdmissionObjects(client, POLICY_LABEL)).toReversed().map(refOf))
    if ((await client.delete(ref)) === 'deleted') removed.push(`removed ${describeRef(ref)}`);
  return removed;
}
