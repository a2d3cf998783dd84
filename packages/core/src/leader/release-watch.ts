import { ApiError } from '../client/api-error.ts';
import type { Reader } from '../client/reader.ts';
import { sleep, type Clock } from '../clock.ts';
import { messageOf } from '../errors.ts';
import type { Logger } from '../log.ts';
import { fieldAt } from '../objects/fields.ts';
import type { ObjectRef } from '../objects/object.ts';

const WATCH_SECONDS = 300;
/** Between the starts of two watches, so one that has lasted is followed at once. */
const GAP_MS = 2000;
/** Older roles grant no watch on the Lease, and may stay as they are for good. */
const GAP_IF_FORBIDDEN_MS = 300_000;

export interface ReleaseWatchOptions {
  readonly client: Reader;
  readonly clock: Clock;
  readonly log: Logger;
  readonly signal: AbortSignal;
  /** The resourceVersion at which the Lease was last polled. */
  readonly lastRead: () => string;
}

/**
 * Calls back whenever the Lease is seen with no holder, until the signal aborts. It only saves
 * time: a standby polls too, so a watch that fails or falls silent does no harm.
 */
export async function watchForRelease(
  lease: ObjectRef,
  onRelease: () => void,
  { client, clock, log, signal, lastRead }: ReleaseWatchOptions,
): Promise<void> {
  while (!signal.aborted) {
    const startedAt = clock.now();
    let gapMs = GAP_MS;
    try {
      await client.watch(lease, {
        namespace: lease.namespace,
        // With this selector, a role that names the one Lease is enough.
        fieldSelector: `metadata.name=${lease.name}`,
        resourceVersion: lastRead(),
        timeoutSeconds: WATCH_SECONDS,
        signal,
        onOpen: () => undefined,
        onEvent({ type, object }) {
          const isStored = type === 'ADDED' || type === 'MODIFIED';
          if (isStored && !fieldAt(object, ['spec', 'holderIdentity'])) onRelease();
        },
      });
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof ApiError && error.code === 403) gapMs = GAP_IF_FORBIDDEN_MS;
      log.debug({ cause: messageOf(error) }, 'cannot watch the Lease, so it is only polled');
    }
    await sleep(clock, startedAt + gapMs - clock.now(), signal);
  }
}
