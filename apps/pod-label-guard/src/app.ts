import { listen, onAbort, type App, type AppContext, type PolicyContext } from '@trueup/core';
import { admissionName } from './admission/kinds.ts';
import { previewRemoval } from './admission/preview.ts';
import { Registry } from './admission/registry.ts';
import { Library } from './baselines/library.ts';
import { GuardController } from './controller.ts';
import type { GuardFlags } from './flags.ts';
import { GuardedPods } from './guarded-pods.ts';
import { DAMAGE_KEY } from './keys.ts';
import { createMetrics } from './metrics.ts';
import { Peers } from './peers.ts';
import type { Spec } from './policy.ts';
import type { Services } from './services.ts';
import { startSweeper } from './sweeper.ts';
import { Keyring } from './webhook/keyring.ts';
import { createWebhookServer } from './webhook/server.ts';

/** Builds what all policies share, and starts the webhook. */
export async function start(app: AppContext<Spec>): Promise<App<Spec, GuardController>> {
  const flags = app.flags as GuardFlags;
  const controllers = new Set<GuardController>();
  const registry = new Registry(app);
  const keyring = new Keyring(app, flags, registry.webhooks);
  let user: string | undefined;
  const services: Services = {
    flags,
    registry,
    keyring,
    library: new Library(app),
    peers: new Peers(),
    identity: async () => (user ??= await app.client.whoAmI()),
    metrics: createMetrics(app.metrics, {
      controllers: () => controllers,
      certificateExpiry: () => keyring.expiry,
    }),
  };
  if (app.mode === 'run') await serveWebhook(app, services);
  startSweeper(app, services);
  return {
    // Neither waits for the leader, so a replica is ready with or without a certificate.
    isReady: () => keyring.secret.hasLooked && registry.webhooks.state.type !== 'syncing',
    open(context) {
      const controller = new GuardController(openPods(app, context, services), services);
      controllers.add(controller);
      onAbort(context.signal, () => controllers.delete(controller));
      return controller;
    },
    previewSuspended: ({ name }) => previewRemoval(registry, name, 'spec.suspend is true'),
  };
}

function openPods(
  app: AppContext<Spec>,
  context: PolicyContext<Spec>,
  services: Services,
): GuardedPods {
  const { library, peers, metrics } = services;
  const { policy, signal } = context;
  // `plan` works before the CRDs are installed.
  const shards = context.watch(library.view, app.mode === 'run' ? 'required' : 'optional');
  shards.onChange(() => context.enqueue(DAMAGE_KEY));
  const book = policy.spec.dryRun ? undefined : library.bookOf(policy);
  const pods = new GuardedPods(context, services, book);
  peers.add(pods, signal);
  metrics.repairs.inc({ policy: policy.name }, 0);
  metrics.preserved.inc({ policy: policy.name }, 0);
  return pods;
}

async function serveWebhook(app: AppContext<Spec>, services: Services): Promise<void> {
  const { registry, keyring, metrics, flags } = services;
  const server = createWebhookServer({
    ruleFor: (policy) => registry.webhooks.get(admissionName(policy))?.derived,
    metrics,
    clock: app.clock,
    log: app.log,
  });
  const { secret } = keyring;
  secret.changes.add(() => secret.ring && server.setSecureContext(secret.ring.serving));
  await listen(server, flags.webhookBindAddress, '--webhook-bind-address');
  onAbort(app.signal, () => server.close().closeAllConnections());
  secret.follow();
}
