import { STATUS_CODES } from 'node:http';
import { ApiError, ConnectionError, KindNotFoundError } from '../../client/api-error.ts';

export const NO_ANSWER = 'the cluster does not answer, or its watch has not synced';

/**
 * Why a remote request failed, in our own words. The server's are never repeated: it is untrusted,
 * and could echo the credentials that it was sent.
 */
export function remoteCause(error: unknown, request: string): string {
  if (error instanceof KindNotFoundError) return error.message;
  if (error instanceof ApiError) {
    const status = `${error.code} ${STATUS_CODES[error.code] ?? ''}`.trim();
    // Which request meets an outage first is chance, and status must not change with it.
    const isAboutRequest = error.code === 403 || error.code === 404;
    return `the cluster answered ${status}${isAboutRequest ? ` to ${request}` : ''}`;
  }
  if (!(error instanceof ConnectionError)) return `the cluster gave no usable answer to ${request}`;
  const isSilence = error.code === '' || /TIME(D_?)?OUT/.test(error.code);
  return isSilence ? NO_ANSWER : `the cluster is unreachable (${error.code})`;
}
