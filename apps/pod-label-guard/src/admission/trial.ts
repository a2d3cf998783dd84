import type { KindRef, Logger, PolicyContext } from '@trueup/core';
import type { Mechanism, Spec } from '../policy.ts';
import type { Services } from '../services.ts';
import type { Evidence } from './evidence.ts';
import { Installer } from './installer.ts';
import { admissionObjects } from './objects.ts';
import { PROBE_BACKOFF, Prober, type Finding, type Subjects } from './prober.ts';
import { ruleOf } from './rule.ts';

const NO_ADDRESS =
  'this cluster needs the webhook, and the API server has no way to reach it; give --webhook-url or --webhook-service';

export interface TrialTools {
  readonly context: PolicyContext<Spec>;
  readonly services: Services;
  readonly evidence: Evidence;
  readonly subjects: Subjects;
}

/** Installs one mechanism for one policy, then has it probed. */
export class Trial {
  /** When its admission objects were last written. */
  writtenAt = -Infinity;
  readonly prober: Prober;
  readonly #tools: TrialTools;
  readonly #mechanism: Mechanism;
  readonly #installer: Installer;

  constructor(tools: TrialTools, mechanism: Mechanism) {
    this.#tools = tools;
    this.#mechanism = mechanism;
    this.#installer = new Installer(tools.context, tools.services.registry);
    this.prober = new Prober(tools.context, tools.evidence, tools.subjects);
  }

  async run(kinds: readonly KindRef[], log: Logger): Promise<Finding> {
    const { context, services, evidence } = this.#tools;
    const { policy, clock } = context;
    const mechanism = this.#mechanism;
    const rule = ruleOf(policy, {
      mechanism,
      exempt: await services.identity(),
      namespaces: services.flags.namespaces,
    });
    const isWebhook = mechanism === 'Webhook';
    const clientConfig = isWebhook ? await services.keyring.clientConfig(policy.name) : undefined;
    if (isWebhook && !clientConfig) {
      const problem = { object: policy, reason: 'NoWebhookAddress', message: NO_ADDRESS };
      return { type: 'blocked', problem, retryAfterMs: PROBE_BACKOFF.longestMs };
    }
    // Objects that were changed and are put back have to earn their proof again.
    if (!evidence.proven) evidence.proof = undefined;
    const { mutators } = services.registry;
    const before = evidence.proofOf(mechanism);
    let [hasAdditions, hasWritten] = [false, false];
    for (const object of admissionObjects({ policy, rule, kinds, clientConfig, mutators })) {
      const installed = await this.#installer.install(object, log);
      if (installed.type === 'blocked') return installed;
      hasAdditions ||= installed.hasAdditions;
      if (installed.type === 'unchanged') continue;
      hasWritten = true;
      this.writtenAt = clock.now();
      this.prober.restart();
    }
    // What was just learnt of the objects must describe the ones that a probe would vouch for.
    if (hasWritten || before !== evidence.proofOf(mechanism))
      return { type: 'pending', retryAfterMs: 0 };
    return this.prober.run({ rule, mechanism, mutators, hasAdditions }, log);
  }
}
