// What every layer works with: objects, errors, logs, metrics, time, signals and text.
export * from './objects/object.ts';
export * from './objects/fields.ts';
export { settlesWithin, sleep, systemClock, timestamp, type Clock } from './clock.ts';
export { Failure, InvalidSpecError, messageOf, UsageError } from './errors.ts';
export { createLogger, type Logger, type LogLevel } from './log.ts';
export {
  Metrics,
  type Counter,
  type Gauge,
  type Histogram,
  type Labels,
} from './metrics/metrics.ts';
export { NAMESPACE_KIND } from './policy/selected.ts';
export { clip } from './policy/status/problems.ts';
export { aborted, childController, Listeners, onAbort } from './signals.ts';
export { counted, palette, printable, printableJson, type Palette } from './terminal.ts';

export * from './deprecated.ts';
