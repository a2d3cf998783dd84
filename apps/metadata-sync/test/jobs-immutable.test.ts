import { startCluster } from '@trueup/testkit';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { checked, job } from '@trueup/jobs/fixtures/manifests';
import { readManifests } from '@trueup/manifests';
import { Readable } from 'node:stream';

let cluster;
beforeAll(async () => {
  cluster = await startCluster({ audit: false });
});
afterAll(() => cluster?.stop());

const pod = (spec = {}, container = {}, metadata) => ({
  template: {
    metadata,
    spec: {
      restartPolicy: 'Never',
      containers: [{ name: 'main', image: 'shop:1', ...container }],
      ...spec,
    },
  },
});
const container = (fields) => pod({}, fields);
const INDEXED = { completionMode: 'Indexed', completions: 2, parallelism: 2 };
const SUSPENDED = { suspend: true };
const manual = (matchLabels) => ({
  manualSelector: true,
  selector: { matchLabels },
  ...pod({}, {}, { labels: { a: '1', b: '2' } }),
});
const onDisruption = (status) => ({
  podFailurePolicy: {
    rules: [{ action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget', status }] }],
  },
});
const TERSE = pod(
  {
    serviceAccountName: 'shop',
    volumes: [
      { name: 'a', configMap: { name: 'a' } },
      { name: 'b', secret: { secretName: 'b' } },
      { name: 'c', emptyDir: { sizeLimit: '1024Mi' } },
      { name: 'd', hostPath: { path: '/d' } },
      {
        name: 'e',
        projected: {
          sources: [{ serviceAccountToken: { path: 't' } }, { configMap: { name: 'a' } }],
        },
      },
      {
        name: 'f',
        ephemeral: {
          volumeClaimTemplate: {
            spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
          },
        },
      },
    ],
    initContainers: [{ name: 'init', image: 'localhost:5000/init' }],
  },
  {
    ports: [{ containerPort: 80 }],
    env: [
      { name: 'A', value: '' },
      { name: 'B', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      { name: 'C', valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } },
    ],
    volumeMounts: [{ name: 'a', mountPath: '/a', readOnly: false }],
    resources: { limits: { cpu: 0.5, memory: '1e3' } },
    livenessProbe: { httpGet: { port: 80 } },
    readinessProbe: { grpc: { port: 80 } },
  },
);

/** What changes, the old spec, the new spec, and the path that is refused. */
const CHANGES = [
  ['parallelism', { parallelism: 1 }, { parallelism: 2 }],
  ['parallelism, from none', {}, { parallelism: 2 }],
  ['parallelism, to none, which defaults completions', { parallelism: 2 }, {}, 'spec.completions'],
  ['limits of time and tries', {}, { backoffLimit: 1, activeDeadlineSeconds: 9, suspend: true }],
  ['podReplacementPolicy', {}, { podReplacementPolicy: 'Failed' }],
  [
    'maxFailedIndexes',
    { ...INDEXED, backoffLimitPerIndex: 1 },
    { ...INDEXED, backoffLimitPerIndex: 1, maxFailedIndexes: 1 },
  ],
  ['the image', {}, container({ image: 'shop:2' }), 'spec.template.spec.containers[0].image'],
  [
    'a new variable',
    {},
    container({ env: [{ name: 'A' }] }),
    'spec.template.spec.containers[0].env',
  ],
  ["a pod's label", {}, pod({}, {}, { labels: { a: '' } }), 'spec.template.metadata.labels.a'],
  [
    "a pod's annotation",
    pod({}, {}, { annotations: { a: '1' } }),
    {},
    'spec.template.metadata.annotations.a',
  ],
  [
    'an empty securityContext of a container',
    {},
    container({ securityContext: {} }),
    'spec.template.spec.containers[0].securityContext',
  ],
  [
    'a pull policy that is no default',
    {},
    container({ imagePullPolicy: 'Always' }),
    'spec.template.spec.containers[0].imagePullPolicy',
  ],
  [
    'a quantity',
    container({ resources: { limits: { memory: '1G' } } }),
    container({ resources: { limits: { memory: '1Gi' } } }),
    'spec.template.spec.containers[0].resources.limits.memory',
  ],
  [
    'the spelling of a quantity',
    container({ resources: { limits: { cpu: 0.1 } } }),
    container({ resources: { limits: { cpu: '100m' } } }),
  ],
  [
    'defaults, spelled out',
    {},
    {
      completions: 1,
      completionMode: 'NonIndexed',
      ...pod(
        { dnsPolicy: 'ClusterFirst', securityContext: {}, volumes: [] },
        { imagePullPolicy: 'IfNotPresent', resources: {} },
        { labels: {} },
      ),
    },
  ],
  ['nothing, in a template with many defaults', TERSE, TERSE],
  ['completions', { completions: 2 }, { completions: 3 }, 'spec.completions'],
  [
    'completions with parallelism, when Indexed',
    INDEXED,
    { ...INDEXED, completions: 3, parallelism: 3 },
  ],
  ['completions alone, when Indexed', INDEXED, { ...INDEXED, completions: 3 }, 'spec.completions'],
  ['completionMode', { ...INDEXED, completionMode: undefined }, INDEXED, 'spec.completionMode'],
  [
    'backoffLimitPerIndex',
    { ...INDEXED, backoffLimitPerIndex: 1 },
    { ...INDEXED, backoffLimitPerIndex: 2 },
    'spec.backoffLimitPerIndex',
  ],
  [
    'successPolicy',
    INDEXED,
    { ...INDEXED, successPolicy: { rules: [{ succeededCount: 1 }] } },
    'spec.successPolicy.rules',
  ],
  [
    'podFailurePolicy',
    onDisruption('True'),
    onDisruption('False'),
    'spec.podFailurePolicy.rules[0].onPodConditions[0].status',
  ],
  ['managedBy', {}, { managedBy: 'example.com/other' }, 'spec.managedBy'],
  [
    'a manual selector',
    manual({ a: '1' }),
    manual({ a: '1', b: '2' }),
    'spec.selector.matchLabels.b',
  ],
  ['a nodeSelector', {}, pod({ nodeSelector: { a: '1' } }), 'spec.template.spec.nodeSelector.a'],
  [
    'scheduling, while suspended',
    SUSPENDED,
    {
      ...SUSPENDED,
      ...pod(
        { nodeSelector: { a: '1' }, tolerations: [{ operator: 'Exists' }] },
        {},
        { labels: { a: '1' } },
      ),
    },
  ],
  [
    'the image, while suspended',
    SUSPENDED,
    { ...SUSPENDED, ...container({ image: 'shop:2' }) },
    'spec.template.spec.containers[0].image',
  ],
];

describe('check --against and the API server agree on', () => {
  test.each(CHANGES.map(([what, before, after, path], n) => ({ what, before, after, path, n })))(
    '$what',
    async ({ before, after, path, n }) => {
      // The Job's own labels change every time.
      const manifest = (spec, release) =>
        job(`job-${n}`, {}, spec, { namespace: 'default', labels: { release } });
      const [old, next] = [manifest(before, 'one'), manifest(after, 'two')];
      const live = await cluster.api.apply(old);
      const refusal = await cluster.api.apply(next).then(
        () => undefined,
        (error) => error.code,
      );
      expect(refusal).toBe(path && 422);

      for (const against of [old, live]) {
        const file = cluster.scratch.write('old.json', JSON.stringify(against));
        const { findings } = await checked([next], { against: [file] });
        const message = expect.stringContaining(`but ${path} cannot change`);
        expect(findings).toEqual(
          path ? [{ rule: 'immutable', severity: 'error', job: `job-${n}`, message }] : [],
        );
      }
    },
  );
});

test('a replace is refused for an unchanged Job, and a forced one recreates a changed Job', async () => {
  const manifest = (spec) => job('replaced', {}, spec, { namespace: 'default' });
  const { metadata } = await cluster.api.create(manifest({}));
  const replace = (spec, ...flags) =>
    cluster.tryKubectl(['replace', '-f', '-', ...flags], { stdin: JSON.stringify(manifest(spec)) });

  expect((await replace({})).stderr).toContain('field is immutable');
  expect(await replace(container({ image: 'shop:2' }), '--force')).toMatchObject({ code: 0 });
  expect((await cluster.api.get(manifest({}))).metadata.uid).not.toBe(metadata.uid);
});

test('the reader and kubectl read the same values from loose YAML', async () => {
  const text = [
    'apiVersion: example.com/v1',
    'kind: Loose',
    'metadata: {name: a, labels: {a: b}}',
    'scalars: [yes, Off, n, ~, 0644, 0o17, 0x1F, -0b11, 1_000, 08, 1e3, .5, 1., +1, 2024-01-02, 1:30]',
    'tags: [!!str 1, !!int "2", !!binary aGk=, !other 3]',
    'keys: {on: 1, 2: 2, twice: 1, twice: 2}',
    'merged: {a: 0, <<: [{a: 1}, {a: 2, b: 2}], b: 3}',
    'left: [',
    '"one',
    'two",',
    ']',
  ].join('\n');
  const [{ value }] = await readManifests(['-'], Readable.from([Buffer.from(text)]));
  const args = ['label', '--local', '--overwrite', '-f', '-', '-o', 'json', 'a=b'];
  expect(JSON.parse(await cluster.kubectl(args, { stdin: text }))).toEqual(value);
});
