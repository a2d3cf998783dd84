import { ApiError, ConnectionError, KindNotFoundError } from '../client/api-error.ts';
import type { Reader } from '../client/reader.ts';
import { Failure, messageOf } from '../errors.ts';
import type { KindRef } from '../objects/object.ts';

/** Fails, with the fix, if the app's CRDs or the cluster are not there. A busy server is no failure. */
export async function requireKinds(
  reader: Reader,
  app: string,
  kinds: readonly KindRef[],
): Promise<void> {
  try {
    for (const kind of kinds) await reader.discovery.resolve(kind);
  } catch (error) {
    if (error instanceof ApiError && (error.code === 429 || error.code >= 500)) return;
    if (!(error instanceof KindNotFoundError)) throw error;
    throw new Failure(
      `${error.message}; install the CRDs with: ${app} crd | kubectl apply --server-side -f -`,
    );
  }
}

/** The one line for an error that ends a command, with the fix where the error does not give it. */
export function explainFailure(error: unknown): string {
  const message = messageOf(error);
  if (error instanceof ConnectionError)
    return `${message}; check that it is up, and --kubeconfig and --context`;
  if (error instanceof ApiError && error.code === 401)
    return `the API server refused the credentials (${message}); renew those in the kubeconfig`;
  return message;
}
