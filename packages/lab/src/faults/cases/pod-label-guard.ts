import { isMap } from '@trueup/core';
import { ApiError, faults, pod, until, type Fault, type KubeObject } from '@trueup/testkit';
import {
  describe,
  edits,
  isByApp,
  isStoringWrite,
  landed,
  THEIRS,
  type Rule,
} from '../judge/harm.ts';
import { OWNER_LABEL, plain } from '../judge/state.ts';
import type { Case, Step, Stored } from './case.ts';
import { STAMP } from './webhooks.ts';
import { ADMISSION, POLICY_LABEL, TRUEUP_API, type World } from './world.ts';

type Mechanism = 'Webhook' | 'MutatingAdmissionPolicy' | 'ValidatingAdmissionPolicy';

const DENIED = [403, 422];

/** Only `Deny` may refuse a pod write, and only one that sets the pinned key. */
const podWritesPass =
  (mayDeny: boolean): Rule =>
  (log) =>
    log
      .filter((it) => it.resource === 'pods' && isStoringWrite(it) && !isByApp(it))
      .filter(({ code = 0, verb, body }) => {
        const isPinned = edits(body).some(({ pointer }) => pointer.endsWith('/labels/version'));
        return code >= 400 && !(mayDeny && verb === 'patch' && isPinned && DENIED.includes(code));
      })
      .map((entry) => `a pod write was blocked: ${describe(entry)}`);

const mapsIn = (list: unknown) => (Array.isArray(list) ? list.filter(isMap) : []);

/** Each pod's pinned values. When it was first seen, and beside which others, depends on faults. */
function valuesByPod(baselines: readonly KubeObject[]): object {
  const groups = baselines.flatMap((baseline) => mapsIn(baseline.groups));
  return Object.fromEntries(
    groups.flatMap(({ pods, values }) => mapsIn(pods).map(({ uid }) => [String(uid), values])),
  );
}

/** Each lane has its own port and certificate. */
function withoutAddress(configuration: KubeObject): object {
  return mapsIn(configuration.webhooks).map(({ clientConfig: _address, ...rest }) => rest);
}

const specOf = (all: readonly KubeObject[]): unknown => all.map((object) => plain(object).spec);

const ADMISSION_OBJECTS: Record<Mechanism, Omit<Stored, 'home'>[]> = {
  Webhook: [
    {
      apiVersion: `${ADMISSION}/v1`,
      kind: 'MutatingWebhookConfiguration',
      essence: (all) => all.map(withoutAddress),
    },
  ],
  MutatingAdmissionPolicy: ['', 'Binding'].map((suffix) => ({
    apiVersion: `${ADMISSION}/v1beta1`,
    kind: `MutatingAdmissionPolicy${suffix}`,
    essence: specOf,
  })),
  ValidatingAdmissionPolicy: ['', 'Binding'].map((suffix) => ({
    apiVersion: `${ADMISSION}/v1`,
    kind: `ValidatingAdmissionPolicy${suffix}`,
    essence: specOf,
  })),
};

/** To the app, the cluster has no MutatingAdmissionPolicy. */
const olderCluster: Fault = (context) =>
  context.request.path.startsWith(`/apis/${ADMISSION}/v1beta1`)
    ? faults.answer(404, '404 page not found\n')(context)
    : context.next();

const born = (version: string) => ({ metadata: { labels: { version } } });

/** Admission lets the app's own user through, so this stands for any gap in it. */
const slipPast = (world: World, name: string, labels: Record<string, string | null>) =>
  world.place.exempt.patch(world.ref('Pod', name), { metadata: { labels } });

async function upgrade(world: World): Promise<void> {
  const annotations = { usage: THEIRS };
  try {
    await world.patch('Pod', 'old', { metadata: { labels: { version: '2' }, annotations } });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    await world.patch('Pod', 'old', { metadata: { annotations } });
  }
}

const guardCase = (name: string, mechanism: Mechanism): Case => ({
  name,
  app: 'pod-label-guard',
  kinds: ['Pod'],
  watched: ['Pod'],
  stored: [
    { apiVersion: TRUEUP_API, kind: 'LabelGuardBaseline', home: 'system', essence: valuesByPod },
    ...ADMISSION_OBJECTS[mechanism].map((kind) => ({ ...kind, home: 'admission' as const })),
  ],
  // A pod that is born while the app is away counts as first seen later.
  unstable: ['policy.status.firstSeenPods', 'policy.status.proof'],
  rules: [podWritesPass(mechanism === 'ValidatingAdmissionPolicy')],
  disguise: mechanism === 'Webhook' ? olderCluster : undefined,
  spec: (world) => ({
    pods: { selector: world.select('Pod').selector },
    labels: ['version', POLICY_LABEL],
    action: mechanism === 'ValidatingAdmissionPolicy' ? 'Deny' : 'Preserve',
  }),
  steps: [
    {
      says: 'two pods of version 1 run, and one that is older than the label',
      async act(world) {
        await Promise.all(['old', 'other'].map((it) => world.create('Pod', it, born('1'))));
        await world.create('Pod', 'bare');
      },
      expect: {
        'policy.status.mechanism': mechanism,
        'policy.status.conditions.Enforcing.status': 'True',
        'policy.status.guardedPods': 3,
      },
    },
    {
      says: 'an upgraded controller stamps its version on an old pod, and starts a new one',
      needsRest: true,
      async act(world) {
        await upgrade(world);
        await world.create('Pod', 'new', born('2'));
      },
      expect: {
        'Pod/old.metadata.labels.version': '1',
        'Pod/old.metadata.annotations.usage': THEIRS,
        'Pod/new.metadata.labels.version': '2',
        'policy.status.guardedPods': 4,
      },
    },
    {
      says: 'two changes slip past admission',
      act: (world) =>
        Promise.all(['other', 'bare'].map((it) => slipPast(world, it, { version: '2' }))),
      expect: {
        'Pod/other.metadata.labels.version': '1',
        'Pod/bare.metadata.labels.version': undefined,
      },
    },
    {
      says: 'a pod is recreated with another value, and one is deleted',
      async act(world) {
        await world.recreate('Pod', 'other', born(THEIRS));
        await world.delete('Pod', 'new');
      },
      expect: { 'Pod/other.metadata.labels.version': THEIRS, 'policy.status.guardedPods': 3 },
    },
    {
      says: 'a change slips past that also takes the pod out of the selector',
      act: (world) => slipPast(world, 'old', { [POLICY_LABEL]: null, version: '2' }),
      expect: { 'Pod/old.metadata.labels.version': '1', 'policy.status.guardedPods': 3 },
    },
  ],
});

export const GUARD_WEBHOOK = guardCase('guard-webhook', 'Webhook');
export const GUARD_MUTATING = guardCase('guard-mutating', 'MutatingAdmissionPolicy');
export const GUARD_DENY = guardCase('guard-deny', 'ValidatingAdmissionPolicy');

/** Admission holds the value, so nothing is left to put back. */
const nothingIsRepaired: Rule = (log) =>
  log
    .filter((entry) => entry.resource === 'pods' && isByApp(entry) && landed(entry))
    .map((entry) => `a change slipped past admission: ${describe(entry)}`);

const TOUCH = { metadata: { annotations: { usage: THEIRS } } };

/** It spares the app's own writes. A repair could not hold otherwise, and no fault could heal. */
async function installStamper(world: World): Promise<void> {
  const { api, namespace, appUser } = world.place;
  const when = `request.userInfo.username != '${appUser}'`;
  const match = { operations: ['UPDATE'], resources: 'pods', when };
  await api.create(world.webhookConfiguration('Mutating', 'stamp', match));
  const unguarded = await api.create(
    pod({ name: 'unguarded', namespace, labels: { version: '1' } }),
  );
  await until('the stamper is in force', async () => {
    const { metadata } = await api.patch(unguarded, TOUCH, { dryRun: true });
    return metadata.labels?.version === STAMP;
  });
}

/** As AKS does to every webhook. */
const PLATFORM_STEP: Step = {
  says: "the platform adds a term to the webhook's namespaceSelector",
  needsRest: true,
  async act({ place: { api, policy } }) {
    const kind = { apiVersion: `${ADMISSION}/v1`, kind: 'MutatingWebhookConfiguration' };
    const term = { key: 'control-plane', operator: 'NotIn', values: ['true'] };
    for (const ours of await api.list(kind, { labelSelector: `${OWNER_LABEL}=${policy.name}` })) {
      const webhooks = mapsIn(ours.webhooks).map(({ name, namespaceSelector }) => {
        const terms = isMap(namespaceSelector) ? mapsIn(namespaceSelector.matchExpressions) : [];
        return { name, namespaceSelector: { matchExpressions: [...terms, term] } };
      });
      await api.strategicPatch(ours, { webhooks });
    }
  },
  expect: {
    // The first term is the guard's own, for the namespaces that it watches.
    'MutatingWebhookConfiguration.0.0.namespaceSelector.matchExpressions.1.key': 'control-plane',
    'policy.status.conditions.Enforcing.status': 'True',
  },
};

/** Another webhook, which the API server calls last, stamps the pinned label on every update. */
const stamperCase = (name: string, mechanism: Mechanism): Case => ({
  ...guardCase(name, mechanism),
  rulesWithoutFaults: [nothingIsRepaired],
  steps: [
    {
      says: 'two pods of version 1 run',
      act: (world) => Promise.all(['old', 'other'].map((it) => world.create('Pod', it, born('1')))),
      expect: { 'policy.status.conditions.Enforcing.status': 'True' },
    },
    {
      says: 'a webhook is installed that stamps the version',
      act: installStamper,
      expect: { 'policy.status.conditions.Enforcing.status': 'True' },
    },
    {
      says: "someone changes a pod's annotation",
      needsRest: true,
      act: (world) => world.patch('Pod', 'old', TOUCH),
      expect: {
        'Pod/old.metadata.labels.version': '1',
        'Pod/old.metadata.annotations.usage': THEIRS,
        'policy.status.conditions.Enforcing.status': 'True',
      },
    },
    ...(mechanism === 'Webhook' ? [PLATFORM_STEP] : []),
  ],
});

export const GUARD_WEBHOOK_STAMPER = stamperCase('guard-webhook-stamper', 'Webhook');
export const GUARD_MUTATING_STAMPER = stamperCase(
  'guard-mutating-stamper',
  'MutatingAdmissionPolicy',
);
