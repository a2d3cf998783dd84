import { describeRef, refOf } from '@trueup/core';
import type { Connection } from '@trueup/core/cli';
import { discoverMechanisms } from '../admission/kinds.ts';
import { POLICY_LABEL } from '../admission/ownership.ts';

/** Removes every admission object that the app made, whether or not its policy still exists. */
export async function cleanup({ client }: Connection): Promise<string[]> {
  const kinds = Object.values(await discoverMechanisms(client.discovery)).flat();
  const removed: string[] = [];
  for (const kind of kinds.toReversed()) {
    const found = await client.list(kind, { labelSelector: POLICY_LABEL, metadataOnly: true });
    for (const ref of found.map(refOf))
      if ((await client.delete(ref)) === 'deleted') removed.push(`removed ${describeRef(ref)}`);
  }
  return removed;
}
