import type { Reader, WatchOptions } from '../client/reader.ts';
import type { Clock } from '../clock.ts';
import { Failure } from '../errors.ts';
import type { KindRef } from '../objects/object.ts';
import { childController, onAbort } from '../signals.ts';
import type { WatchTimeout } from './watch-timeout.ts';

/** A watch that lasts this long has worked, even if it said nothing. */
const HEALTHY_WATCH_MS = 1000;
/** How far from its timeout, or how long after its last event, the server may end a watch. */
const PROMPT_MS = 750;

export interface WatchRequest extends Omit<WatchOptions, 'timeoutSeconds' | 'signal'> {
  readonly reader: Reader;
  readonly clock: Clock;
  readonly kind: KindRef;
  readonly signal: AbortSignal;
  readonly timeout: WatchTimeout;
  /** How long the server may take to accept the watch, and how long it may then be silent. */
  readonly openMs: number;
  readonly idleMs: number;
  /** Called once. A server may accept a watch only to send an error, so that proves nothing. */
  readonly onWorking: () => void;
  /** The server has ended the watch on time, which says that it has nothing more to tell. */
  readonly onTimeout: () => void;
}

/** Runs one watch. It throws unless the server was there to the very end, and ended it. */
export async function runWatch(request: WatchRequest): Promise<void> {
  const { reader, clock, kind, timeout } = request;
  const attempt = childController(request.signal);
  const timeoutSeconds = timeout.nextSeconds();
  let openedAt: number | undefined;
  let activeAt = clock.now();
  let hasWorked = false;
  const prove = (): void => {
    if (hasWorked) return;
    hasWorked = true;
    request.onWorking();
  };
  const abortIfSilent = (): void => {
    const left =
      activeAt + (openedAt === undefined ? request.openMs : request.idleMs) - clock.now();
    if (left > 0) cancel = clock.after(left, abortIfSilent);
    else attempt.abort(new Failure('the API server did not answer the watch'));
  };
  let cancel = clock.after(request.openMs, abortIfSilent);
  try {
    await reader.watch(kind, {
      ...request,
      timeoutSeconds,
      signal: attempt.signal,
      onOpen: () => {
        openedAt = activeAt = clock.now();
        onAbort(attempt.signal, clock.after(HEALTHY_WATCH_MS, prove));
        request.onOpen();
      },
      onEvent: (event) => {
        activeAt = clock.now();
        request.onEvent(event);
        prove();
      },
    });
    const overrunMs = clock.now() - (openedAt ?? activeAt) - timeoutSeconds * 1000;
    if (Math.abs(overrunMs) < PROMPT_MS) {
      prove();
      request.onTimeout();
    } else if (!hasWorked) throw new Failure('the API server ended the watch at once');
    else if (overrunMs > 0 || clock.now() - activeAt > PROMPT_MS)
      throw new Failure('the watch did not end at its timeout');
    timeout.ended();
  } catch (error) {
    if (openedAt !== undefined && !request.signal.aborted) timeout.broke(clock.now() - activeAt);
    throw error;
  } finally {
    cancel();
    attempt.abort();
  }
}
