/** Bad usage or input. A command prints the message as one line and exits 2. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}
