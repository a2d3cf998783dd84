import { Command } from 'commander';
import { isStale, missingRight } from '../../client/api-error.ts';
import type { Client } from '../../client/client.ts';
import { setFinalizer } from '../../client/finalizers.ts';
import { Failure, messageOf } from '../../errors.ts';
import type { Lease } from '../../leader/election.ts';
import { untilVacant } from '../../leader/vacancy.ts';
import { canonicalJson } from '../../objects/fields.ts';
import { describeRef, refOf, type ObjectRef } from '../../objects/object.ts';
import type { OpenPolicy } from '../../policy/contract.ts';
import type { PolicyObject } from '../../policy/policy.ts';
import { uninstalledStatus } from '../../policy/status/next-status.ts';
import type { CommonSpec } from '../../schema/policy-kind.ts';
import { printable } from '../../terminal.ts';
import type { Cli, Connection } from '../definition.ts';

const MOST_TRIES = 5;

export function cleanupCommand<Spec extends CommonSpec, C extends OpenPolicy>(
  cli: Cli<Spec, C>,
): Command {
  return new Command('cleanup')
    .description(
      'once the app has stopped, remove its finalizers and admission objects, and mark its policies Uninstalled; policies and data stay',
    )
    .option('--wait', 'first wait until no replica holds the Lease')
    .action(async ({ wait }: { readonly wait?: true }) => {
      const { name: app, finalizer } = cli.definition;
      const connection = cli.connect();
      await (wait ? waitForVacancy(connection) : warnOfLeader(connection));
      const policies = await cli.livePolicies();
      // First, so that no status promises what has already been removed.
      const errors = await markAll(connection, app, policies);
      let removed = 0;
      const say = (line: string): void => {
        removed++;
        process.stdout.write(`${printable(line)}\n`);
      };
      for (const policy of policies) {
        if (finalizer && (await release(connection.client, policy, finalizer.name))) {
          say(`removed the finalizer ${finalizer.name} from ${describeRef(policy)}`);
        }
      }
      for (const line of (await cli.definition.cleanup?.(connection)) ?? []) say(line);
      if (errors[0]) throw errors[0];
      if (removed === 0) say('nothing to clean up');
    });
}

function waitForVacancy({ client, clock, flags }: Connection): Promise<void> {
  const { systemNamespace: namespace, leaderElectionId: name } = flags;
  note(`waiting until no replica holds the Lease ${namespace}/${name}`);
  return untilVacant(client, clock, { namespace, name });
}

/** Only a warning: a replica that was killed stays named in the Lease. */
async function warnOfLeader({ client, flags }: Connection): Promise<void> {
  const { systemNamespace: namespace, leaderElectionId: name, leaderElect } = flags;
  if (!leaderElect) return;
  const ref = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', namespace, name };
  const lease: Lease | undefined = await client.find(ref).catch(() => undefined);
  const holder = lease?.spec?.holderIdentity;
  if (holder)
    note(
      `warning: ${holder} holds the Lease ${namespace}/${name}. If it still runs, it will undo this cleanup; stop it, and use --wait`,
    );
}

/** Gives its errors, since a status that cannot be written must not keep a finalizer in place. */
async function markAll(
  connection: Connection,
  app: string,
  policies: readonly ObjectRef[],
): Promise<Failure[]> {
  const errors: Failure[] = [];
  for (const policy of policies) {
    try {
      if (await mark(connection, app, policy)) note(`marked ${describeRef(policy)} as Uninstalled`);
    } catch (error) {
      // Roles that were made for an earlier release lack this right, and must still uninstall.
      const right = missingRight(error);
      if (right) {
        note(`warning: ${right}, so the policies keep a status that is no longer true`);
        break;
      }
      const message = `cannot mark ${describeRef(policy)} as Uninstalled: ${messageOf(error)}`;
      errors.push(new Failure(message));
    }
  }
  return errors;
}

/** Gives whether the status changed. */
function mark({ client, clock }: Connection, app: string, policy: ObjectRef): Promise<boolean> {
  return retryIfStale(async () => {
    const object: PolicyObject | undefined = await client.find(policy);
    if (!object) return false;
    const { generation = 0, resourceVersion } = object.metadata;
    const value = uninstalledStatus(app, { stored: object.status, generation, now: clock.date() });
    if (canonicalJson(value) === canonicalJson(object.status)) return false;
    await client.jsonPatch(refOf(object), [{ op: 'add', path: '/status', value }], {
      subresource: 'status',
      resourceVersion,
    });
    return true;
  });
}

/** Gives whether the policy had the finalizer. */
function release(client: Client, policy: ObjectRef, finalizer: string): Promise<boolean> {
  return retryIfStale(async () => {
    const object = await client.find(policy, { metadataOnly: true });
    return (
      object !== undefined && (await setFinalizer(client, object, finalizer, false)) !== object
    );
  });
}

async function retryIfStale<T>(readAndWrite: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await readAndWrite();
    } catch (error) {
      if (!isStale(error) || tries === MOST_TRIES) throw error;
    }
  }
}

/** Standard output lists only what was removed. */
function note(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}
