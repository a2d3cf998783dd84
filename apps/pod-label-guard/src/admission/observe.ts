import { fieldAt } from '@trueup/core';
import { unlessForbidden } from '@trueup/core/client';
import type { Observer, PolicyContext } from '@trueup/core/policy';
import { caBundleOf, isUsable } from '../certificate/ring.ts';
import type { CertificateSecret } from '../certificate/secret.ts';
import type { Spec } from '../policy.ts';
import { clientConfigFor, webhookHost } from '../webhook/address.ts';
import type { GuardFlags } from '../webhook/flags.ts';
import type { AdmissionObjects } from './admission-objects.ts';
import type { Enforcement } from './enforcement.ts';
import { mechanismFor, WEBHOOK_CONFIGURATION } from './kinds.ts';
import { clientConfigOn, NEW_CA_BUNDLE, type ClientConfig } from './objects.ts';
import type { ObservedAdmission, SettledObjects } from './plan.ts';

export function observeAdmission(
  context: PolicyContext<Spec>,
  objects: AdmissionObjects,
  enforcement: Enforcement,
  secret: CertificateSecret,
): Observer<ObservedAdmission, SettledObjects> {
  const { policy, client, dryRun, signal } = context;
  const flags = context.flags as GuardFlags;
  let user: string | undefined;

  /** A proof outlives a restart, since each probe is a line in the audit log. */
  async function begin(): Promise<string> {
    const proof = fieldAt(await client.get(policy), ['status', 'proof']);
    enforcement.proof.digest = typeof proof === 'string' ? proof : undefined;
    return client.whoAmI();
  }

  /** What a command's flags or rights cannot tell stays as it is registered. */
  async function clientConfig(): Promise<ClientConfig | undefined> {
    const registered = objects.named(WEBHOOK_CONFIGURATION);
    const live = registered && clientConfigOn(registered);
    const host = webhookHost(flags);
    const isKnown = secret.ring ?? (await secret.read().catch(unlessForbidden));
    const { ring } = secret;
    const isServed =
      ring && (!host || isUsable(ring.serving, host, context.clock.date().getTime()));
    const caBundle = isServed
      ? caBundleOf(ring)
      : (!isKnown && dryRun && live?.caBundle) || NEW_CA_BUNDLE;
    return host ? clientConfigFor(flags, policy.name, caBundle) : live && { ...live, caBundle };
  }

  return {
    subscribe(queue) {
      for (const source of [objects.changes, secret.changes, enforcement.probeRequests])
        source.add(() => queue.enqueue(), signal);
    },
    async observe(_key, { state = new Map() }) {
      const served = await objects.synced();
      const wanted = (enforcement.wanted = mechanismFor(policy.spec, served));
      if (!dryRun) user ??= await begin();
      const mayUseWebhook = wanted === 'Webhook' || objects.of('Webhook').length > 0;
      return {
        clientConfig: mayUseWebhook ? await clientConfig() : undefined,
        lacksAddress: !dryRun && !webhookHost(flags),
        policy,
        served,
        wanted,
        // A command's user is not the app's, which is taken to be the one that wrote the objects.
        exempt: user ?? objects.of(wanted)[0]?.derived?.exempt ?? client.fieldManager,
        namespaces: flags.namespaces,
        mutators: objects.mutators,
        live: Object.values(served).flatMap((kinds) =>
          kinds.flatMap((kind) => objects.named(kind) ?? []),
        ),
        settled: state,
      };
    },
  };
}
