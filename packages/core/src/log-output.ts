import { writeSync } from 'node:fs';
import type { DestinationStream } from 'pino';
import type { Clock } from './clock.ts';

const MOST_WAITING_BYTES = 1024 * 1024;
const RETRY_MS = 10;
/** A reader that has been away for long is asked less often. */
const LONGEST_RETRY_MS = 250;
/** How long, in all, an ending process waits for the reader. */
const DRAIN_MS = 2000;
const NEWLINE = 0x0a;

/** Writes what fits without waiting, and gives the number of bytes. It throws if the reader has gone. */
export type WriteSome = (bytes: Buffer) => number;

export function writeToStandardError(): WriteSome {
  // Node makes a pipe non-blocking when it first opens this stream on it.
  const { fd } = process.stderr;
  return (bytes) => {
    try {
      return writeSync(fd, bytes);
    } catch (error) {
      if (error instanceof Error && 'code' in error && error.code === 'EAGAIN') return 0;
      throw error;
    }
  };
}

/** Never makes the app wait for its log's reader. Lines wait instead, and past a bound the oldest go. */
export class LogOutput implements DestinationStream {
  readonly #writeSome: WriteSome;
  readonly #clock: Clock;
  readonly #onDropped: (lines: number) => void;
  /** What is being written. It is never dropped for room, since that would leave half a line. */
  #current: Buffer | undefined;
  readonly #waiting: Buffer[] = [];
  #waitingBytes = 0;
  #retryMs = RETRY_MS;
  #isRetryDue = false;
  #drainBy: number | undefined;

  constructor(writeSome: WriteSome, clock: Clock, onDropped: (lines: number) => void) {
    this.#writeSome = writeSome;
    this.#clock = clock;
    this.#onDropped = onDropped;
  }

  /** Takes whole lines. */
  write(lines: string): void {
    const bytes = Buffer.from(lines);
    this.#waiting.push(bytes);
    this.#waitingBytes += bytes.length;
    this.#writeWhatFits();
    while (this.#waitingBytes > MOST_WAITING_BYTES && this.#waiting.length > 1)
      this.#drop(this.#takeOldest());
    this.#retryLater();
  }

  /** For a process that is ending: blocks until all is written, or the reader has had its time. */
  drain(): void {
    this.#drainBy ??= this.#clock.now() + DRAIN_MS;
    const never = new Int32Array(new SharedArrayBuffer(4));
    this.#writeWhatFits();
    while (this.#current && this.#clock.now() < this.#drainBy) {
      Atomics.wait(never, 0, 0, RETRY_MS);
      this.#writeWhatFits();
    }
  }

  #writeWhatFits(): void {
    while ((this.#current ??= this.#takeOldest())) {
      try {
        const written = this.#writeSome(this.#current);
        if (written === 0) return;
        this.#retryMs = RETRY_MS;
        this.#current =
          written < this.#current.length ? this.#current.subarray(written) : undefined;
      } catch {
        this.#drop(this.#current);
        this.#current = undefined;
      }
    }
  }

  #retryLater(): void {
    if (!this.#current || this.#isRetryDue) return;
    this.#isRetryDue = true;
    this.#clock.after(this.#retryMs, () => {
      this.#isRetryDue = false;
      this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
      this.#writeWhatFits();
      this.#retryLater();
    });
  }

  #takeOldest(): Buffer | undefined {
    const oldest = this.#waiting.shift();
    this.#waitingBytes -= oldest?.length ?? 0;
    return oldest;
  }

  #drop(bytes: Buffer | undefined): void {
    this.#onDropped(bytes?.filter((byte) => byte === NEWLINE).length ?? 0);
  }
}
