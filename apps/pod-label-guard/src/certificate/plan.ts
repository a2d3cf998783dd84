// Pure: the certificates, and who trusts them -> the next step of a rotation.
import { X509Certificate } from 'node:crypto';
import type { KubeObject, NewObject } from '@trueup/core';
import type { Plan } from '@trueup/core/policy';
import type { AdmissionObject } from '../admission/admission-objects.ts';
import { WEBHOOK_CONFIGURATION, WEBHOOK_NAME } from '../admission/kinds.ts';
import { clientConfigOn, webhooksOn } from '../admission/objects.ts';
import { caBundleOf, CLOCK_SKEW_MS, expiryOf, isUsable, type Ring } from './ring.ts';

/** How long every registration must have trusted a certificate before it is served. */
export const OVERLAP_MS = 5000;
/** How long the old one stays trusted, for a replica that has not heard of the new one. */
const LINGER_MS = 60 * 60_000;
/** Timers stop while a machine sleeps, so a long wait is cut into these. */
const LONGEST_WAIT_MS = 60 * 60_000;

export type Step =
  /** Nothing usable is being served, so there is nothing to overlap with. */
  | { readonly type: 'replace' }
  | { readonly type: 'announce'; readonly ring: Ring }
  | { readonly type: 'store'; readonly ring: Ring }
  | { readonly type: 'wait'; readonly ms: number };

export interface Rotation {
  readonly stored: Ring | undefined;
  /** What this replica serves, which outlives a deleted or damaged Secret. */
  readonly held: Ring | undefined;
  readonly host: string;
  readonly now: number;
  readonly lifetimeMs: number;
  /** For how long every registration has trusted the whole ring. */
  readonly trustedForMs: number;
}

export interface ObservedCertificate extends Rotation {
  /** The Secret, whole. */
  readonly object: KubeObject | undefined;
  /** The registrations of policies with an invalid edit, which nothing else keeps up. */
  readonly ofInvalidPolicies: readonly AdmissionObject[];
}

export interface CertificatePlan extends Plan {
  readonly step: Step;
  readonly registrations: readonly { readonly live: AdmissionObject; readonly next: NewObject }[];
}

export function planCertificate(seen: ObservedCertificate): CertificatePlan {
  const step = nextStep(seen);
  const caBundle = seen.held && caBundleOf(seen.held);
  const registrations = seen.ofInvalidPolicies
    .filter((live) => caBundle && clientConfigOn(live)?.caBundle !== caBundle)
    .map((live) => {
      const webhooks = webhooksOn(live).map((one) =>
        one.name === WEBHOOK_NAME
          ? { ...one, clientConfig: { ...one.clientConfig, caBundle } }
          : one,
      );
      return { live, next: { ...WEBHOOK_CONFIGURATION, metadata: {}, webhooks } };
    });
  const recheckAfterMs = step.type === 'wait' ? Math.min(step.ms, LONGEST_WAIT_MS) : 0;
  return { step, registrations, recheckAfterMs };
}

export function nextStep(rotation: Rotation): Step {
  const { stored, held, host, now, lifetimeMs, trustedForMs } = rotation;
  const ring = stored ?? held;
  if (!ring || !isUsable(ring.serving, host, now)) return { type: 'replace' };
  if (!stored) return { type: 'announce', ring };
  const { serving, next, previous } = ring;
  if (next && isUsable(next, host, now)) {
    return trustedForMs >= OVERLAP_MS
      ? { type: 'store', ring: { serving: next, previous: serving.cert } }
      : { type: 'wait', ms: OVERLAP_MS - trustedForMs };
  }
  const renewAt = expiryOf(serving) - lifetimeMs / 3;
  if (now >= renewAt) return { type: 'announce', ring };
  const issuedAt = new X509Certificate(serving.cert).validFromDate.getTime() + CLOCK_SKEW_MS;
  const dropAt = previous ? issuedAt + LINGER_MS : Infinity;
  if (now >= dropAt) return { type: 'store', ring: { serving } };
  return { type: 'wait', ms: Math.min(renewAt, dropAt) - now };
}
