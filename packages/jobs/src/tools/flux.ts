import { annotate } from '../finding.ts';
import type { Job, Resource } from '../resource.ts';
import type { Recreation, Strategy, Tool, Treatment } from './tool.ts';

const PREFIX = 'kustomize.toolkit.fluxcd.io/';
const LOCAL_CONFIG = 'config.kubernetes.io/local-config';
const SKIPPING = [
  ['reconcile', 'disabled'],
  ['ssa', 'Ignore'],
] as const;
const ONLY_SLOT = { phase: 0, wave: 0, onInstall: true, description: 'the one apply' };

const BY_FORCE: Recreation = {
  by: 'annotation',
  changes: () => [annotate(`${PREFIX}force`, 'enabled')],
};
const BY_NAME: Recreation = {
  by: 'name',
  changes: () => [],
  otherwise: `give it ${PREFIX}force: enabled, as the default strategy does`,
};

/** A Kustomization knows no hooks and no waves: it applies every Job, all at once. */
export function flux(strategy: Strategy): Tool {
  const renames = strategy === 'rename';
  return {
    name: 'Flux',
    selfHeals: true,
    runsAfterApply: [],
    afterword: renames
      ? 'When such a name changes, Flux creates the new Job, and removes the old one if it prunes.'
      : 'Flux recreates these Jobs, and so runs them again, when an immutable field changes.',
    recreation: renames ? BY_NAME : BY_FORCE,
    treatmentOf,
    slotOf: (resource) => (whySkipped(resource) ? undefined : ONLY_SLOT),
    slotsOf: () => [],
    whySkipped,
    runsOf: () => [],
    waitsOnlyWith: () => undefined,
    advance: () => ({
      advice: `drop the wait, or let Flux create the Job; with ${PREFIX}ssa: IfNotPresent it never updates it`,
    }),
    advanceInput: () => ({ advice: 'let Flux apply it' }),
    keepHook: () => [],
  };
}

function says({ annotations, labels }: Resource, name: string, value: string): boolean {
  const texts = [annotations.get(PREFIX + name), labels[PREFIX + name]];
  return texts.some((text) => text?.toLowerCase() === value.toLowerCase());
}

function whySkipped(resource: Resource): string | undefined {
  // Kustomize leaves such an object out of its build.
  if ((resource.annotations.get(LOCAL_CONFIG) ?? 'false') !== 'false')
    return `it has ${LOCAL_CONFIG}`;
  const found = SKIPPING.find(([name, value]) => says(resource, name, value));
  return found && `it has ${PREFIX}${found.join(': ')}`;
}

function treatmentOf(job: Job): Treatment {
  if (whySkipped(job)) return { as: 'aside' };
  const neverUpdated = says(job, 'force', 'enabled') || says(job, 'ssa', 'IfNotPresent');
  return { as: 'plain', update: neverUpdated ? 'recreate' : 'in-place' };
}
