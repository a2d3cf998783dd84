import { isStale } from '../../client/api-error.ts';
import { sleep } from '../../clock.ts';
import { Failure } from '../../errors.ts';
import { describeRef, refOf, type UidRef } from '../../objects/object.ts';
import type { PolicyObject } from '../../policy/policy.ts';
import {
  REQUEST_ANNOTATION,
  requestOn,
  requestPatch,
  type PolicyRequest,
} from '../../policy/request-format.ts';
import type { Connection } from '../definition.ts';

const POLL_MS = 150;
/** A request that no app has claimed by then is withdrawn. */
const CLAIM_MS = 10_000;
const ANSWER_MS = 90_000;

/**
 * Asks the running app to do something once, by a request on its policy, and gives its answer.
 * Throws a Failure if the app refuses. If no app takes it up, or on Ctrl-C, it is withdrawn.
 */
export async function submitRequest(
  connection: Connection,
  policy: UidRef,
  payload: unknown,
): Promise<string> {
  const request = { id: crypto.randomUUID(), payload };
  const interrupted = new AbortController();
  const interrupt = (): void => interrupted.abort();
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  try {
    await place(connection, policy, request, interrupted.signal);
    return await awaitAnswer(connection, policy, request.id, interrupted.signal);
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}

async function place(
  connection: Connection,
  policy: UidRef,
  request: PolicyRequest,
  signal: AbortSignal,
): Promise<void> {
  const { clock } = connection;
  const deadline = clock.now() + CLAIM_MS;
  while (clock.now() < deadline && !signal.aborted) {
    const object = await read(connection, policy);
    if (!requestOn(object) && (await annotate(connection, object, request))) return;
    await sleep(clock, POLL_MS, signal);
  }
  throw new Failure(
    `${describeRef(policy)} has another request waiting, so nothing was changed; check that the app is running, or remove the annotation ${REQUEST_ANNOTATION}`,
  );
}

async function awaitAnswer(
  connection: Connection,
  policy: UidRef,
  id: string,
  signal: AbortSignal,
): Promise<string> {
  const { clock } = connection;
  const startedAt = clock.now();
  while (clock.now() - startedAt < ANSWER_MS) {
    const object = await read(connection, policy);
    const answer = object.status?.lastRequest?.id === id ? object.status.lastRequest : undefined;
    if (answer?.phase === 'Done') return answer.message ?? '';
    if (answer?.phase === 'Failed')
      throw new Failure(answer.message ?? 'the app refused the request');
    if (!answer && requestOn(object)?.id !== id) break;
    const givesUp = signal.aborted || clock.now() - startedAt > CLAIM_MS;
    if (givesUp && !answer && (await annotate(connection, object, undefined))) {
      const cause = signal.aborted ? 'interrupted' : 'the app is not running, or is not ready';
      throw new Failure(`${cause}: the request was withdrawn and nothing was changed`);
    }
    if (signal.aborted && answer) break;
    await sleep(clock, POLL_MS);
  }
  throw new Failure(
    `the request's result is not known; see status.lastRequest of ${describeRef(policy)}`,
  );
}

async function read({ client }: Connection, policy: UidRef): Promise<PolicyObject> {
  const object = await client.find(policy);
  if (object?.metadata.uid !== policy.uid)
    throw new Failure(`${describeRef(policy)} has been deleted`);
  return object;
}

/** Gives false if the policy changed meanwhile. */
async function annotate(
  { client }: Connection,
  object: PolicyObject,
  request: PolicyRequest | undefined,
): Promise<boolean> {
  try {
    await client.patch(refOf(object), requestPatch(request), {
      resourceVersion: object.metadata.resourceVersion,
    });
    return true;
  } catch (error) {
    if (isStale(error)) return false;
    throw error;
  }
}
