import { ownerReference } from '@trueup/testkit';
import type { KubeObject } from '@trueup/testkit';
import { THEIRS, describe, edits, isByApp, landed } from '../judge/harm.ts';
import type { Rule } from '../judge/harm.ts';
import type { Case } from './case.ts';
import { TRUEUP_API } from './world.ts';
import type { World } from './world.ts';

/** A member from first to last. */
const ANCHOR = 'anchor';
const MEMBER = { metadata: { labels: { app: 'parent' } } };
const BY_LABEL = { name: "self.metadata.labels['app']" };
/** A finding is reported once it has lasted this long. */
const FINDING_DELAY_MS = 5000;

/** Whatever the app cannot see, an entry goes only if its member has. */
const anchorStaysListed: Rule = (log) => {
  const listing = new Set<string | undefined>();
  const breaches: string[] = [];
  for (const entry of log.filter((it) => isByApp(it) && landed(it))) {
    const list = edits(entry.body).find(({ pointer }) => pointer.endsWith('/relatedObjects'));
    if (!list) continue;
    if (JSON.stringify(list.value).includes(`"${ANCHOR}"`)) listing.add(entry.resource);
    else if (listing.has(entry.resource))
      breaches.push(`a member was unlisted: ${describe(entry)}`);
  }
  return breaches;
};

/** The name is a hash of the lane's, and the tracking field holds digests of UIDs and times. */
function essenceOf({ parent, relatedObjects, findings, total, metadata }: KubeObject): object {
  const { labels, ownerReferences } = metadata;
  return { parent, relatedObjects, findings, total, labels, ownerReferences };
}

const COMMON = {
  app: 'relatedobjects-reporter',
  rules: [anchorStaysListed],
  stored: [
    {
      apiVersion: TRUEUP_API,
      kind: 'RelatedObjectsReport',
      home: 'namespace',
      essence: (all) => all.map(essenceOf),
    },
  ],
} satisfies Partial<Case>;

/** The app keeps the parent's list. Entries sort as ConfigMaps, Pods, Inputs. */
export const REPORT_WRITE: Case = {
  ...COMMON,
  name: 'report-write',
  kinds: ['Input', 'Output', 'ConfigMap', 'Pod'],
  watched: ['ConfigMap', 'Input', 'Output', 'Pod'],
  spec: (world) => ({
    parent: world.select('Output'),
    members: [
      { ...world.select('ConfigMap'), link: BY_LABEL },
      { ...world.select('Input'), link: BY_LABEL },
      { ...world.select('Pod'), link: { owner: {} } },
    ],
    parentStatus: { mode: 'Write' },
  }),
  steps: [
    {
      says: 'a parent and five members are created',
      async act(world) {
        const ownerReferences = [ownerReference(await world.create('Output', 'parent'))];
        await Promise.all([
          world.create('ConfigMap', ANCHOR, MEMBER),
          world.create('ConfigMap', 'settings', MEMBER),
          world.create('Pod', 'agent', { metadata: { ownerReferences } }),
          world.create('Input', 'priority', MEMBER),
          world.create('Input', 'route', MEMBER),
        ]);
      },
      expect: {
        'RelatedObjectsReport.0.total': 5,
        'Output/parent.status.relatedObjects.4.name': 'route',
      },
    },
    {
      says: 'a member is labelled, and the operator reverts that',
      async act(world) {
        await world.label('ConfigMap', 'settings', { stray: 'yes' });
        await world.label('ConfigMap', 'settings', { stray: null });
      },
      expect: { 'Output/parent.status.relatedObjects.1.resourceVersion': 'current' },
    },
    {
      says: 'a member is recreated, and the operator writes its own status',
      async act(world) {
        await world.recreate('Input', 'priority', MEMBER);
        await world.setStatus('Output', 'parent', { health: THEIRS });
      },
      expect: {
        'Output/parent.status.relatedObjects.3.uid': '<Input/priority>',
        'Output/parent.status.health': THEIRS,
      },
    },
    {
      says: 'a member is deleted and another is created',
      async act(world) {
        await world.delete('Input', 'route');
        await world.create('ConfigMap', 'theme', MEMBER);
      },
      expect: {
        'RelatedObjectsReport.0.total': 5,
        'Output/parent.status.relatedObjects.2.name': 'theme',
      },
    },
    {
      says: "a member's status changes, which is not recorded",
      needsRest: true,
      act: (world) => world.setStatus('Pod', 'agent', { phase: 'Running' }),
      expect: { 'Output/parent.status.relatedObjects.3.resourceVersion': 'older' },
    },
  ],
};

async function keepOwnList(world: World): Promise<void> {
  const members = await Promise.all([ANCHOR, 'settings'].map((it) => world.get('ConfigMap', it)));
  const relatedObjects = members.map(({ apiVersion, kind, metadata }) => {
    const { name, namespace, uid, resourceVersion } = metadata;
    // Argo CD's shape.
    if (name === ANCHOR) return { version: apiVersion, kind, name, namespace };
    return { apiVersion, kind, name, namespace, uid, resourceVersion };
  });
  await world.setStatus('Output', 'parent', { relatedObjects, health: THEIRS });
}

/** An operator keeps the list, and forgets to. */
export const REPORT_AUDIT: Case = {
  ...COMMON,
  name: 'report-audit',
  kinds: ['Output', 'ConfigMap'],
  watched: ['ConfigMap', 'Output'],
  delayMs: FINDING_DELAY_MS,
  spec: (world) => ({
    parent: world.select('Output'),
    members: [{ ...world.select('ConfigMap'), link: BY_LABEL }],
    parentStatus: { mode: 'Audit' },
  }),
  steps: [
    {
      says: 'an operator lists its two members',
      async act(world) {
        await world.create('Output', 'parent');
        await Promise.all([ANCHOR, 'settings'].map((it) => world.create('ConfigMap', it, MEMBER)));
        await keepOwnList(world);
      },
      expect: { 'RelatedObjectsReport.0.total': 2, 'RelatedObjectsReport.0.findings': undefined },
    },
    {
      says: 'a member is recreated, and the list keeps the old UID',
      act: (world) => world.recreate('ConfigMap', 'settings', MEMBER),
      expect: { 'RelatedObjectsReport.0.findings.0.type': 'Stale' },
    },
    {
      says: 'the operator mends its list',
      act: keepOwnList,
      expect: { 'RelatedObjectsReport.0.findings': undefined },
    },
  ],
};
