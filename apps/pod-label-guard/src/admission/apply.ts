import { describeRef, messageOf, refOf, type KubeObject, type Logger } from '@trueup/core';
import { isRefusal, missingRight } from '@trueup/core/client';
import type { PolicyContext, Problem, Run } from '@trueup/core/policy';
import { digestOf } from '../baselines/digest.ts';
import type { Mechanism, Spec } from '../policy.ts';
import type { AdmissionObjects } from './admission-objects.ts';
import { PLAN_AGAIN, PROBE_BACKOFF, PROPAGATION_MS, type ProbeOutcome } from './admission-probe.ts';
import type { Enforcement } from './enforcement.ts';
import { NEW_CA_BUNDLE } from './objects.ts';
import type { AdmissionPlan, Install, ObservedAdmission, SettledObjects } from './plan.ts';

/** Keeps one policy's mechanism installed and proven, and only then removes any other. */
export function applyAdmission(
  { client, clock, writes }: PolicyContext<Spec>,
  objects: AdmissionObjects,
  enforcement: Enforcement,
  issueCertificate: () => Promise<void>,
) {
  const writtenAt = new Map<Mechanism, number>();
  let removedAt = -Infinity;

  async function installAndProbe(
    install: Install,
    seen: ObservedAdmission,
    log: Logger,
  ): Promise<ProbeOutcome> {
    const { mechanism, problem } = install;
    if (problem) return { type: 'blocked', problem, retryAfterMs: PROBE_BACKOFF.longestMs };
    if (mechanism === 'Webhook' && seen.clientConfig?.caBundle === NEW_CA_BUNDLE)
      return issueCertificate().then(() => PLAN_AGAIN);
    // Objects that were changed and are put back have to earn their proof again.
    if (!enforcement.proven) enforcement.proof.digest = undefined;
    for (const { wanted, live, next } of install.objects) {
      if (live && !next) seen.settled.set(wanted.kind, { wanted, live });
      if (!next) continue;
      const write = async (): Promise<true> => {
        const written = await objects.save(next, live);
        seen.settled.set(wanted.kind, { wanted, live: written });
        writtenAt.set(mechanism, clock.now());
        enforcement.probes[mechanism].restart();
        log.info({ object: describeRef(refOf(written)) }, 'wrote an admission object');
        return true;
      };
      const intent = live && {
        object: refOf(live),
        goal: digestOf(wanted),
        paths: [['spec'], ['webhooks']],
      };
      const result = intent ? await writes.attempt(intent, write) : await write();
      if (result !== true && result.type === 'blocked') return result;
    }
    // A probe vouches for the objects as they are now, which must be the ones that were planned on.
    const isAsPlanned = install.objects.every(
      ({ wanted, live, next }) => !next && objects.named(wanted) === live,
    );
    if (!isAsPlanned || objects.mutators !== seen.mutators) return PLAN_AGAIN;
    return enforcement.probes[mechanism].run(install, enforcement.proofOf(mechanism), log);
  }

  /** It waits out each change, so that `Ready` means that this generation's rule alone applies. */
  async function removeOthers(
    kept: readonly Install[],
    removals: readonly KubeObject[],
    log: Logger,
  ) {
    const changedAt = Math.max(
      removedAt,
      ...kept.map((one) => writtenAt.get(one.mechanism) ?? -Infinity),
    );
    if (clock.now() < changedAt + PROPAGATION_MS)
      return { waitMs: changedAt + PROPAGATION_MS - clock.now() };
    const others = removals.filter(
      ({ kind }) => !kept.some((one) => one.objects.some(({ wanted }) => wanted.kind === kind)),
    );
    if (others.length === 0) return {};
    for (const ref of others.toReversed().map(refOf)) {
      if ((await client.delete(ref)) === 'deleted')
        log.info({ object: describeRef(ref) }, 'removed an admission object');
    }
    removedAt = clock.now();
    return { waitMs: PROPAGATION_MS };
  }

  return async (plan: AdmissionPlan, seen: ObservedAdmission, { log }: Run<SettledObjects>) => {
    try {
      const first = await installAndProbe(plan.install, seen, log);
      const fallback = first.type === 'proven' ? undefined : plan.fallback;
      const outcomes = fallback ? [first, await installAndProbe(fallback, seen, log)] : [first];
      enforcement.needsPod = first.type === 'no pod';
      enforcement.failure = first.type === 'blocked' ? failureOf(first.problem) : undefined;
      const blocked = outcomes.filter((one) => one.type === 'blocked');
      const waitMs = Math.min(
        ...outcomes.map((one) => ('retryAfterMs' in one ? one.retryAfterMs : Infinity)),
      );
      if (blocked.length > 0) return { blocked, recheckAfterMs: waitMs };
      if (waitMs < Infinity) return { waitMs };
      return await removeOthers(
        fallback ? [plan.install, fallback] : [plan.install],
        plan.removals,
        log,
      );
    } catch (error) {
      if (isRefusal(error) || missingRight(error))
        enforcement.failure = { reason: 'NotInstalled', message: messageOf(error) };
      throw error;
    } finally {
      enforcement.updateDigest();
    }
  };
}

function failureOf({ reason, message }: Problem): Enforcement['failure'] {
  return { reason: reason === 'NotEnforcing' ? reason : 'NotInstalled', message };
}
