import type { AppContext, Run } from '@trueup/core/policy';
import type { StateStore } from '@trueup/core/state';
import type { AdmissionObject } from '../admission/admission-objects.ts';
import type { Spec } from '../policy.ts';
import { issueApart } from './issuer.ts';
import type { CertificatePlan, ObservedCertificate } from './plan.ts';
import type { CertificateSecret } from './secret.ts';

/** Takes one step of a rotation. Registrations come after it, so that a refused one holds up no step. */
export function applyCertificate(
  app: AppContext<Spec>,
  secret: CertificateSecret,
  webhooks: StateStore<AdmissionObject>,
) {
  return async (
    { step, registrations }: CertificatePlan,
    seen: ObservedCertificate,
    { log }: Run,
  ) => {
    if (step.type === 'wait') {
      for (const { next, live } of registrations) await webhooks.save(next, live);
      return;
    }
    log.info({ step: step.type }, "changing the webhook's certificates");
    if (step.type === 'store') return secret.write(step.ring, seen.object);
    const { host, now, lifetimeMs } = seen;
    const pair = await issueApart({ host, now, lifetimeMs }, app);
    await secret.write(
      step.type === 'replace' ? { serving: pair } : { ...step.ring, next: pair },
      seen.object,
    );
  };
}
