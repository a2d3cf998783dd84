import type { Watch } from '@trueup/core/cache';
import type { AppContext, Observer } from '@trueup/core/policy';
import type { AdmissionObject } from '../admission/admission-objects.ts';
import { clientConfigOn } from '../admission/objects.ts';
import { ownerOf } from '../admission/ownership.ts';
import type { Spec } from '../policy.ts';
import { webhookHost } from '../webhook/address.ts';
import type { GuardFlags } from '../webhook/flags.ts';
import type { ObservedCertificate } from './plan.ts';
import { caBundleOf, expiryOf } from './ring.ts';
import type { CertificateSecret } from './secret.ts';

/** The key by which a policy asks for a certificate before it has registered its webhook. */
export const ON_DEMAND = 'on demand';

export function observeCertificate(
  app: AppContext<Spec>,
  secret: CertificateSecret,
  webhooks: Watch<AdmissionObject>,
): Observer<ObservedCertificate> {
  const { clock, policies } = app;
  const flags = app.flags as GuardFlags;
  const host = webhookHost(flags);
  let trusted: { readonly bundle: string; readonly since: number } | undefined;

  function trustedForMs(bundle: string): number {
    if (webhooks.values().some((one) => clientConfigOn(one)?.caBundle !== bundle))
      trusted = undefined;
    else if (trusted?.bundle !== bundle) trusted = { bundle, since: clock.now() };
    return trusted ? clock.now() - trusted.since : 0;
  }

  return {
    objectOf: () => secret.ref,
    subscribe(queue) {
      secret.changes.add(() => queue.enqueue());
      webhooks.onChange(() => queue.enqueue());
      app.informers.onRestore(() => (trusted = undefined), app.signal);
    },
    async observe(key) {
      if (!host || (key !== ON_DEMAND && webhooks.values().next().done)) return undefined;
      const { object, stored } = await secret.read();
      return {
        object,
        stored,
        host,
        held: secret.ring,
        now: clock.date().getTime(),
        lifetimeMs: flags.webhookCertificateLifetime,
        trustedForMs: stored ? trustedForMs(caBundleOf(stored)) : 0,
        ofInvalidPolicies: [...webhooks.values()].filter(
          (one) => key !== ON_DEMAND && policies.get(ownerOf(one)?.name ?? '')?.invalid,
        ),
      };
    },
  };
}

/** In epoch milliseconds. Undefined while no policy uses the webhook, when it is left to expire. */
export function expiryInUse({ ring }: CertificateSecret, webhooks: Watch): number | undefined {
  return ring && !webhooks.values().next().done ? expiryOf(ring.serving) : undefined;
}
