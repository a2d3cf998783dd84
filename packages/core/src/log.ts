import { destination, pino, stdTimeFunctions, type DestinationStream, type Logger } from 'pino';
import type { Clock } from './clock.ts';
import { printable } from './terminal.ts';

export type { Logger };

export const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

const GATHER_MS = 50;
/** These may explain a crash, which takes waiting lines with it. */
const URGENT = /^\{"level":"(warn|error|fatal)"/;

/** It leaves standard output to a command's result. */
function standardError(): DestinationStream {
  return destination({ fd: 2, sync: true });
}

/** JSON lines, by default each written to standard error before the call returns. */
export function createLogger(level: LogLevel = 'info', stream = standardError()): Logger {
  return pino(
    {
      level,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      // JSON leaves some characters raw that could drive a terminal.
      hooks: { streamWrite: (line) => `${printable(line.slice(0, -1))}\n` },
      formatters: { level: (label) => ({ level: label }) },
    },
    stream,
  );
}

/** Writes a lone line at once and a burst's lines together, since each write wakes the log's reader. */
export class GatheredLines implements DestinationStream {
  readonly #stream: DestinationStream;
  readonly #clock: Clock;
  #writtenAt = -Infinity;
  #waiting = '';
  #cancel: (() => void) | undefined;

  constructor(stream: DestinationStream, clock: Clock) {
    this.#stream = stream;
    this.#clock = clock;
  }

  write(line: string): void {
    this.#waiting += line;
    const leftMs = this.#writtenAt + GATHER_MS - this.#clock.now();
    if (leftMs <= 0 || URGENT.test(line)) this.flush();
    else this.#cancel ??= this.#clock.after(leftMs, () => this.flush());
  }

  /** pino passes on the callback of a logger's `flush`. */
  flush(done?: () => void): void {
    this.#cancel?.();
    this.#cancel = undefined;
    if (this.#waiting !== '') {
      this.#stream.write(this.#waiting);
      this.#waiting = '';
      this.#writtenAt = this.#clock.now();
    }
    done?.();
  }
}
