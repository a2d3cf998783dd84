import { commaSeparated, integerOf } from '../fields.ts';
import { annotate, type Change, type Remedy } from '../finding.ts';
import { cached } from '../maps.ts';
import type { Job, Resource } from '../resource.ts';
import {
  HELM_HOOK,
  helmDeletePolicy,
  helmEventsOf,
  helmPoliciesOf,
  helmWeightOf,
  keepHelmHook,
} from './helm-hooks.ts';
import type { DeletePolicy, Recreation, Slot, Strategy, Tool, Treatment } from './tool.ts';

export const HOOK = 'argocd.argoproj.io/hook';
const DELETE_POLICY = 'argocd.argoproj.io/hook-delete-policy';
const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
const SYNC_WAVE = 'argocd.argoproj.io/sync-wave';
const FORCE = 'Force=true';
const REPLACE = 'Replace=true';
const BEFORE_CREATION = 'BeforeHookCreation';
/** Hooks of every phase are deleted together, when the sync ends. */
const ONLY_RUN = 'sync';

const PHASES: readonly string[] = ['PreSync', 'Sync', 'PostSync', 'SyncFail'];
const SYNC = PHASES.indexOf('Sync');
const POST_SYNC = PHASES.indexOf('PostSync');
const PHASE_OF_HELM_EVENT: ReadonlyMap<string, string> = new Map([
  ['pre-install', 'PreSync'],
  ['pre-upgrade', 'PreSync'],
  ['post-install', 'PostSync'],
  ['post-upgrade', 'PostSync'],
]);

const RECREATIONS: Readonly<Record<Strategy, Recreation>> = {
  replace: { by: 'annotation', changes: (job) => [withOptions(job, [FORCE, REPLACE])] },
  hook: { by: 'annotation', changes: (job, latest) => asSyncHook(job, waveAsHook(job, latest)) },
  rename: {
    by: 'name',
    changes: (job) => (optionsOf(job).some(isReplacing) ? [withOptions(job, [])] : []),
    otherwise: 'use --strategy replace or hook, which keep the name but run it on every sync',
  },
};
const RUN_AGAIN =
  'run again on every sync, so they must be safe to repeat. A change to a hook alone starts no sync.';

export function argoCd(strategy: Strategy): Tool {
  const slots = new Map<Resource, Slot | undefined>();
  return {
    name: 'Argo CD',
    selfHeals: true,
    runsAfterApply: [ONLY_RUN],
    afterword:
      strategy === 'rename'
        ? `A renamed Job runs when its name changes, and Argo CD removes the old one if it prunes. Hooks ${RUN_AGAIN}`
        : `Under Argo CD these Jobs ${RUN_AGAIN}`,
    recreation: RECREATIONS[strategy],
    treatmentOf,
    slotOf: (resource) => cached(slots, resource, () => slotOf(resource)),
    slotsOf: () => [],
    whySkipped: () => undefined,
    runsOf: (resource) => (isHook(resource) && slotOf(resource) ? [ONLY_RUN] : []),
    waitsOnlyWith: () => undefined,
    advance,
    advanceInput,
    keepHook,
  };
}

function isHook({ annotations }: Resource): boolean {
  return annotations.has(HOOK) || (annotations.get(HELM_HOOK) ?? 'crd-install') !== 'crd-install';
}

/** Helm's events count only when Argo CD's own annotation names nothing that it knows. */
function phasesOf(resource: Resource): readonly (string | undefined)[] {
  if (!isHook(resource)) return ['Sync'];
  const own = commaSeparated(resource.annotations.get(HOOK));
  if (own.some((type) => type === 'Skip' || PHASES.includes(type))) return own;
  return helmEventsOf(resource).map((event) => PHASE_OF_HELM_EVENT.get(event));
}

/** A hook of several phases exists from the first of them on. */
function slotOf(resource: Resource): Slot | undefined {
  const phases = phasesOf(resource);
  const phase = PHASES.findIndex((name) => phases.includes(name));
  if (phase === -1) return undefined;
  const wave = integerOf(resource.annotations.get(SYNC_WAVE)) ?? helmWeightOf(resource);
  return {
    phase,
    wave,
    onInstall: phase <= POST_SYNC,
    description: `${PHASES[phase]} wave ${wave}`,
  };
}

function treatmentOf(job: Job): Treatment {
  if (!slotOf(job)) return { as: 'aside' };
  if (isHook(job)) return { as: 'hook', policy: deletePolicyOf(job) };
  const options = optionsOf(job);
  if (!options.includes(REPLACE)) return { as: 'plain', update: 'in-place' };
  return { as: 'plain', update: options.includes(FORCE) ? 'recreate' : 'replace' };
}

/** Unlike hook types, the delete policies of both annotations add up. */
function deletePolicyOf(job: Job): DeletePolicy {
  const own = commaSeparated(job.annotations.get(DELETE_POLICY));
  const helm = helmDeletePolicy(helmPoliciesOf(job));
  const onSuccess = helm.onSuccess || own.includes('HookSucceeded');
  const onFailure = helm.onFailure || own.includes('HookFailed');
  const asked = helm.beforeCreation || own.includes(BEFORE_CREATION);
  return { beforeCreation: asked || !(onSuccess || onFailure), onSuccess, onFailure };
}

function optionsOf(job: Job): string[] {
  return commaSeparated(job.annotations.get(SYNC_OPTIONS));
}

function isReplacing(option: string): boolean {
  return /^(?:Force|Replace)=/.test(option);
}

/** Puts these in the place of the Job's `Force` and `Replace` options. */
function withOptions(job: Job, added: readonly string[]): Change {
  const options = [...optionsOf(job).filter((option) => !isReplacing(option)), ...added];
  return annotate(SYNC_OPTIONS, options.join(',') || null);
}

function keepHook(job: Job): Change[] {
  const own = annotate(DELETE_POLICY, BEFORE_CREATION);
  return helmDeletePolicy(helmPoliciesOf(job)).onSuccess ? [own, keepHelmHook(job)] : [own];
}

function asSyncHook(job: Job, wave: number | undefined): Change[] {
  const timing = wave === undefined ? [] : [annotate(SYNC_WAVE, String(wave))];
  return [annotate(HOOK, 'Sync'), ...keepHook(job), ...timing];
}

/** An earlier wave that the Job's author chose is kept. */
function waveAsHook(job: Job, slot: Slot | undefined): number | undefined {
  if (slot?.phase !== SYNC) return undefined;
  return Math.min(slot.wave, integerOf(job.annotations.get(SYNC_WAVE)) ?? slot.wave);
}

function advance(job: Job, slot: Slot): Remedy {
  const own = slotOf(job);
  if (own?.phase === POST_SYNC && slot.phase === SYNC) {
    return { changes: asSyncHook(job, slot.wave) };
  }
  if (own?.phase === slot.phase) return { changes: [annotate(SYNC_WAVE, String(slot.wave))] };
  // A Job meant for a deletion, a test or a failure must not run on every sync, and in PreSync
  // its ConfigMaps and Secrets would not exist yet.
  const hook = `${HOOK}: ${PHASES[slot.phase]} and ${SYNC_WAVE}: "${slot.wave}"`;
  return { advice: `move or drop the wait or, if the Job may run that early, give it ${hook}` };
}

/** A plain object never becomes a hook, which each sync would delete and no diff would show. */
function advanceInput(input: Resource, slot: Slot): Remedy {
  const wave = annotate(SYNC_WAVE, String(slot.wave));
  const own = slotOf(input);
  if (own?.phase === slot.phase) return { changes: [wave] };
  const phase = PHASES[slot.phase];
  if (isHook(input) && own?.onInstall) {
    const onFailure = phasesOf(input).includes('SyncFail') ? ',SyncFail' : '';
    return { changes: [annotate(HOOK, `${phase}${onFailure}`), wave] };
  }
  return {
    advice:
      `give the Job copies of its own as ${phase} hooks, or make it a Sync hook in a wave no earlier than ` +
      'what it needs; as a hook, a shared object would be deleted and made again on every sync',
  };
}
