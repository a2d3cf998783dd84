export { UsageError } from '#manifests';

/** A failure that the user can act on. A command prints the message as one line and exits 1. */
export class Failure extends Error {
  override readonly name: string = 'Failure';
}

/** A policy that parses but cannot work, as seen once its kinds are known. Name the field. */
export class InvalidSpecError extends Failure {
  override readonly name = 'InvalidSpecError';
}

/** The text of anything thrown. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && error.message === '') return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
