import {
  canonicalJson,
  type FieldChange,
  type KindRef,
  type NewObject,
  type PlannedAction,
  type PolicyContext,
  type Preview,
} from '@trueup/core';
import { unlessForbidden } from '../forbidden.ts';
import { ownerOf } from '../ownership.ts';
import { describeKey, pinsOf, type Pin } from '../pins.ts';
import { MECHANISMS, type Spec } from '../policy.ts';
import type { Services } from '../services.ts';
import { changesBetween, fieldsOf } from './diff.ts';
import { nameTaken, nextVersion } from './installer.ts';
import { admissionName, mechanismFor } from './kinds.ts';
import { admissionObjects, clientConfigOn } from './objects.ts';
import type { AdmissionObject, Registry } from './registry.ts';
import { ruleOf, ruleOn, type Rule } from './rule.ts';

/** What `run` would do to a policy's admission objects. */
export async function previewAdmission(
  context: PolicyContext<Spec>,
  services: Services,
): Promise<Preview> {
  const { name, spec } = context.policy;
  const { registry } = services;
  const swept = spec.dryRun ? await previewRemoval(registry, name, 'spec.dryRun is true') : [];
  if (swept.length > 0) return { actions: swept };
  const served = await registry.synced();
  const mechanism = mechanismFor(spec, served);
  const removals = MECHANISMS.filter((one) => one !== mechanism)
    .flatMap((one) => registry.objectsOf(name, one))
    .map((object) => deletion(object, `once ${mechanism} works`));
  const previews = await Promise.all(
    served[mechanism].map((kind) => previewObject(context, services, kind)),
  );
  return {
    actions: [...previews.flatMap(({ actions }) => actions), ...removals],
    problems: previews.flatMap(({ problems = [] }) => problems),
  };
}

/** What `run` removes of a policy that is suspended or in dry run. */
export async function previewRemoval(
  registry: Registry,
  policy: string,
  cause: string,
): Promise<PlannedAction[]> {
  await registry.synced();
  return registry
    .all()
    .filter((object) => ownerOf(object)?.name === policy)
    .map((object) => deletion(object, `${cause}; the policy's baselines go too`));
}

function deletion({ apiVersion, kind, metadata }: AdmissionObject, note: string): PlannedAction {
  return { action: 'delete', object: { apiVersion, kind, name: metadata.name }, notes: [note] };
}

async function previewObject(
  context: PolicyContext<Spec>,
  { registry, keyring, flags }: Services,
  kind: KindRef,
): Promise<Preview> {
  const { policy, client } = context;
  const object = { ...kind, name: admissionName(policy.name) };
  const watch = registry.watchOf(kind);
  // An object without the app's label is in no cache.
  const found = watch.get(object.name) ?? (await client.find(object).catch(unlessForbidden));
  if (!found) {
    const notes = [`${policy.spec.action}: ${describePins(pinsOf(policy.spec))}`];
    return { actions: [{ action: 'create', object, notes }] };
  }
  const problem = nameTaken(found);
  if (problem) return { actions: [], problems: [problem] };
  const live = watch.project(found);
  const mechanism = mechanismFor(policy.spec, await registry.served());
  // The app's user is not this command's, so it is taken to be the one that wrote the object.
  const exempt = live.derived?.exempt ?? client.fieldManager;
  const rule = ruleOf(policy, { mechanism, exempt, namespaces: flags.namespaces });
  const clientConfig =
    mechanism === 'Webhook'
      ? await keyring.previewClientConfig(policy.name, clientConfigOn(live))
      : undefined;
  const { mutators } = registry;
  const changes = admissionObjects({ policy, rule, kinds: [kind], clientConfig, mutators })
    .flatMap((wanted) => nextVersion(wanted, live) ?? [])
    .flatMap((next) => describeUpdate(live, next));
  return { actions: changes.length > 0 ? [{ action: 'update', object, changes }] : [] };
}

/** First in the policy's terms, then field by field. */
function describeUpdate(live: AdmissionObject, next: NewObject): FieldChange[] {
  return [
    ...changesBetween(describeRule(live.derived), describeRule(ruleOn(next))),
    ...changesBetween(fieldsOf(live), fieldsOf(next)),
  ];
}

function describeRule(rule: Rule | undefined): Map<string, string> {
  return new Map(
    rule && [
      ['pins', describePins(rule.pins)],
      ['selector', canonicalJson(rule.selector)],
      ['namespaceSelector', canonicalJson(rule.namespaceSelector)],
    ],
  );
}

function describePins(pins: readonly Pin[]): string {
  return pins.map((pin) => describeKey(pin) + (pin.late ? ' (may be set late)' : '')).join(', ');
}
