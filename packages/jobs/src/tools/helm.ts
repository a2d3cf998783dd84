import { annotate, type Remedy } from '../finding.ts';
import { clipped, type Job, type Resource } from '../resource.ts';
import {
  HELM_HOOK,
  HELM_WEIGHT,
  helmDeletePolicy,
  helmPoliciesOf,
  helmWeightOf,
  keepHelmHook,
  OTHER_EVENTS,
} from './helm-hooks.ts';
import type { DeletePolicy, Slot, Tool, Treatment } from './tool.ts';

const RELEASE: Slot = {
  phase: 1,
  wave: 0,
  onInstall: true,
  description: "the release's own objects",
};
/** An install, and then an upgrade, which finds what the install made. */
const HOOK_PHASES = [
  { event: 'pre-install', phase: 0, onInstall: true },
  { event: 'post-install', phase: 2, onInstall: true },
  { event: 'pre-upgrade', phase: 3, onInstall: false },
  { event: 'post-upgrade', phase: 4, onInstall: false },
];
const KNOWN_EVENTS = [...HOOK_PHASES.map(({ event }) => event), ...OTHER_EVENTS];
const KINDS_RUN_TO_THEIR_END = ['Job', 'Pod'];
const AS_HOOK = `make it a hook with ${HELM_HOOK}: post-install,post-upgrade`;
const REORDER = `give the Job a ${HELM_HOOK} and ${HELM_WEIGHT} that run it before its waiter`;
const DISABLE_WAIT =
  'set spec.install.disableWait and spec.upgrade.disableWait to true in the HelmRelease';

export function helm(): Tool {
  return {
    name: 'Helm',
    selfHeals: false,
    runsAfterApply: ['post-install', 'post-upgrade'],
    afterword: 'When a hashed name changes, Helm creates the new Job and removes the old one.',
    recreation: {
      by: 'name',
      changes: () => [],
      otherwise: `${AS_HOOK}, and install without --wait`,
    },
    treatmentOf,
    slotOf,
    slotsOf,
    whySkipped,
    runsOf: (resource) => (isHook(resource) ? eventsOf(resource) : []),
    waitsOnlyWith: (resource) => (isRunToItsEnd(resource) ? undefined : '--wait'),
    advance: (job) => ({ advice: whySkipped(job) ? `correct its ${HELM_HOOK}` : REORDER }),
    advanceInput,
    keepHook: (job) => [keepHelmHook(job)],
  };
}

/** Helm as Flux runs it, which waits for the release's objects unless it is told not to. */
export function helmRelease(): Tool {
  const plain = helm();
  return {
    ...plain,
    recreation: { by: 'name', changes: () => [], otherwise: `${AS_HOOK}, and ${DISABLE_WAIT}` },
    waitsOnlyWith: () => undefined,
    advance: (job, slot, waiter) =>
      slotOf(job)?.onInstall && !isHook(waiter)
        ? { advice: `${DISABLE_WAIT} and check with --for helm, or ${REORDER}` }
        : plain.advance(job, slot, waiter),
  };
}

function isHook({ annotations }: Resource): boolean {
  return annotations.has(HELM_HOOK);
}

function isRunToItsEnd(resource: Resource): boolean {
  return isHook(resource) && KINDS_RUN_TO_THEIR_END.includes(resource.kind);
}

/** Helm keeps empty entries, so a comma at the end makes an unknown event. */
function eventsOf({ annotations }: Resource): string[] {
  const events = annotations.get(HELM_HOOK)?.split(',') ?? [];
  return events.map((event) => event.trim().toLowerCase());
}

function whySkipped(resource: Resource): string | undefined {
  const unknown = eventsOf(resource).find((event) => !KNOWN_EVENTS.includes(event));
  if (unknown === undefined) return undefined;
  return `it drops a hook with an unknown event, here ${JSON.stringify(clipped(unknown))}`;
}

function slotOf(resource: Resource, neededIn = 0): Slot | undefined {
  const from = isHook(resource) && policyOf(resource).onSuccess ? neededIn : 0;
  return slotsOf(resource).find(({ phase }) => phase >= from);
}

/** Helm runs the hooks of one event one at a time, by weight and then by name. */
function slotsOf(resource: Resource): Slot[] {
  if (!isHook(resource)) return [RELEASE];
  const events = whySkipped(resource) ? [] : eventsOf(resource);
  const wave = helmWeightOf(resource);
  const turn = resource.named ? resource.name : '';
  return HOOK_PHASES.filter(({ event }) => events.includes(event)).map(
    ({ event, phase, onInstall }) => ({
      phase,
      wave,
      turn,
      onInstall,
      description: `${event} at weight ${wave}`,
    }),
  );
}

function treatmentOf(job: Job): Treatment {
  if (!isHook(job)) return { as: 'plain', update: 'in-place' };
  if (whySkipped(job)) return { as: 'aside' };
  return { as: 'hook', policy: policyOf(job) };
}

function policyOf(hook: Resource): DeletePolicy {
  const policies = helmPoliciesOf(hook).map((policy) => policy.toLowerCase());
  const policy = helmDeletePolicy(policies);
  return policies.length > 0 ? policy : { ...policy, beforeCreation: true };
}

/** A new event could delete the object, or create it twice, so only its weight may change. */
function advanceInput(input: Resource, slot: Slot): Remedy {
  if (slotOf(input, slot.phase)?.phase === slot.phase) {
    return { changes: [annotate(HELM_WEIGHT, String(slot.wave - 1))] };
  }
  const event = HOOK_PHASES.find(({ phase }) => phase === slot.phase)?.event;
  const earlier = event
    ? `give the Job a copy of its own as a ${event} hook of a lower weight`
    : 'make it a plain object';
  return { advice: `run the Job as a later hook, or ${earlier}` };
}
