import { type AppContext, type Result, type Watch } from '@trueup/core';
import { NEW_CA_BUNDLE } from '../admission/diff.ts';
import { WEBHOOK_NAME } from '../admission/kinds.ts';
import { clientConfigOn, webhooksOn, type ClientConfig } from '../admission/objects.ts';
import type { AdmissionObject } from '../admission/registry.ts';
import type { GuardFlags } from '../flags.ts';
import { unlessForbidden } from '../forbidden.ts';
import { ownerOf } from '../ownership.ts';
import type { Spec } from '../policy.ts';
import { clientConfigFor, webhookHost } from './address.ts';
import { CertificateSecret } from './certificate-secret.ts';
import { issueApart } from './issuer.ts';
import { caBundleOf, expiryOf, isUsable, nextStep, type Ring } from './ring.ts';

const KEY = 'certificate';
/** Timers stop while a machine sleeps, so a long wait is cut into these. */
const LONGEST_WAIT_MS = 60 * 60_000;

/** Makes the webhook's certificate when it is first needed, and rotates it. The leader alone writes. */
export class Keyring {
  readonly secret: CertificateSecret;
  readonly #app: AppContext<Spec>;
  readonly #flags: GuardFlags;
  readonly #host: string | undefined;
  readonly #webhooks: Watch<AdmissionObject>;
  #trusted: { readonly bundle: string; readonly since: number } | undefined;

  constructor(app: AppContext<Spec>, flags: GuardFlags, webhooks: Watch<AdmissionObject>) {
    this.#app = app;
    this.#flags = flags;
    this.#host = webhookHost(flags);
    this.#webhooks = webhooks;
    this.secret = new CertificateSecret(app);
    const task = app.task({ keys: () => [KEY], reconcile: () => this.#keep() });
    this.secret.changes.add(() => task.enqueue(KEY));
    webhooks.onChange(() => task.enqueue(KEY));
    app.informers.onRestore(() => (this.#trusted = undefined), app.signal);
  }

  /** In epoch milliseconds. Undefined while no policy uses the webhook, when it is left to expire. */
  get expiry(): number | undefined {
    const { ring } = this.secret;
    return ring && this.#webhooks.size > 0 ? expiryOf(ring.serving) : undefined;
  }

  /** How to register a policy's webhook. Undefined if the flags give it no address. */
  async clientConfig(policy: string): Promise<ClientConfig | undefined> {
    const host = this.#host;
    if (!host) return undefined;
    const held = this.secret.ring;
    if (!held || !isUsable(held.serving, host, this.#app.clock.date().getTime()))
      await this.#step(host);
    const { ring } = this.secret;
    return ring && clientConfigFor(this.#flags, policy, caBundleOf(ring));
  }

  /** As `clientConfig`, with no write. What the flags or the rights cannot tell stays as in `live`. */
  async previewClientConfig(
    policy: string,
    live: ClientConfig | undefined,
  ): Promise<ClientConfig | undefined> {
    const host = this.#host;
    const now = this.#app.clock.date().getTime();
    const bundleFor = (ring: Ring | undefined): string =>
      ring && (!host || isUsable(ring.serving, host, now)) ? caBundleOf(ring) : NEW_CA_BUNDLE;
    const stored = await this.secret.read().then(bundleFor, unlessForbidden);
    const caBundle = stored ?? live?.caBundle ?? NEW_CA_BUNDLE;
    return host ? clientConfigFor(this.#flags, policy, caBundle) : live && { ...live, caBundle };
  }

  async #keep(): Promise<Result> {
    if (!this.#host || this.#webhooks.size === 0) return { type: 'done' };
    const waitMs = await this.#step(this.#host);
    await this.#tellUnattended();
    return { type: 'requeue', afterMs: Math.min(waitMs, LONGEST_WAIT_MS) };
  }

  /** Takes one step of a rotation, and gives the time until the next. */
  async #step(host: string): Promise<number> {
    const { clock, log } = this.#app;
    const lifetimeMs = this.#flags.webhookCertificateLifetime;
    let waitMs = 0;
    await this.secret.edit(async (stored): Promise<Ring | undefined> => {
      const now = clock.date();
      const step = nextStep({
        stored,
        host,
        lifetimeMs,
        held: this.secret.ring,
        now: now.getTime(),
        trustedForMs: stored ? this.#trustedForMs(caBundleOf(stored)) : 0,
      });
      if (step.type === 'wait') return void (waitMs = step.ms);
      log.info({ step: step.type }, "changing the webhook's certificates");
      if (step.type === 'store') return step.ring;
      const pair = await issueApart({ host, now: now.getTime(), lifetimeMs }, this.#app);
      return step.type === 'replace' ? { serving: pair } : { ...step.ring, next: pair };
    });
    return waitMs;
  }

  #trustedForMs(bundle: string): number {
    const now = this.#app.clock.now();
    if (this.#webhooks.values().some((one) => bundleOn(one) !== bundle)) this.#trusted = undefined;
    else if (this.#trusted?.bundle !== bundle) this.#trusted = { bundle, since: now };
    return now - (this.#trusted?.since ?? now);
  }

  /** A policy with an invalid edit keeps its registration, and has no controller to update it. */
  async #tellUnattended(): Promise<void> {
    const { client, policies } = this.#app;
    if (!this.secret.ring) return;
    const value = caBundleOf(this.secret.ring);
    for (const one of this.#webhooks.values().toArray()) {
      if (!policies.get(ownerOf(one)?.name ?? '')?.invalid || bundleOn(one) === value) continue;
      const { derived: _rule, ...object } = one;
      const webhooks = webhooksOn(one).map((webhook) =>
        webhook.name === WEBHOOK_NAME
          ? { ...webhook, clientConfig: { ...webhook.clientConfig, caBundle: value } }
          : webhook,
      );
      this.#webhooks.accept(await client.update({ ...object, webhooks }));
    }
  }
}

function bundleOn(object: AdmissionObject): string | undefined {
  return clientConfigOn(object)?.caBundle;
}
