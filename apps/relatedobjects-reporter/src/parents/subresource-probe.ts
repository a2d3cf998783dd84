import type { KindRef } from '@trueup/core';
import type { PolicyContext } from '@trueup/core/policy';

const REFRESH_MS = 4000;

/** Tells whether a kind has a status subresource. A CRD can gain one, so "no" is asked again. */
export function statusSubresourceProbe(
  { client, clock }: PolicyContext<unknown>,
  kind: KindRef,
): () => Promise<boolean> {
  let refreshedAt = -Infinity;
  return async () => {
    if ((await client.discovery.resolve(kind)).hasStatus) return true;
    if (clock.now() - refreshedAt < REFRESH_MS) return false;
    refreshedAt = clock.now();
    client.discovery.forget(kind.apiVersion);
    return (await client.discovery.resolve(kind)).hasStatus;
  };
}
