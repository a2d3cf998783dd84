// A label decides who else claims a pod. Kubernetes' own controllers run here, and are the judges.
import {
  eventually,
  missing,
  ownerReference,
  parseManifests,
  runApp,
  startApp,
  startProxy,
  faults,
  until,
  waitForReady,
} from '@trueup/testkit';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  APP,
  CONFIG_MAP,
  DEPLOYMENT,
  ledger,
  POD,
  REPLICA_SET,
  service,
  stage,
  startSyncCluster,
  TEMPLATE,
  WIDGET,
  workload,
} from './fixtures/stage.ts';

const CONTROLLERS = [
  'deployment',
  'replicaset',
  'statefulset',
  'disruption',
  'endpoints',
  'garbage-collector',
].map((name) => `${name}-controller`);

const budget = (metadata, matchLabels) => ({
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  metadata,
  spec: { minAvailable: 1, selector: { matchLabels } },
});
const networkPolicy = (metadata, spec) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata,
  spec: { podSelector: {}, ...spec },
});
const without = (key) => ({ matchExpressions: [{ key, operator: 'DoesNotExist' }] });

describe.skipIf(missing('kube-controller-manager'))('selectors', () => {
  let cluster, api, app;
  const start = (options = {}) =>
    startApp(APP, { cluster, args: ['--leader-elect=false'], ...options });
  const podOf = (namespace, name) =>
    until(
      'a pod',
      async () => (await api.list(POD, { namespace, labelSelector: `app=${name}` }))[0],
    );
  const addressesOf = async (namespace, name) => {
    const { subsets = [] } = await api.get({
      apiVersion: 'v1',
      kind: 'Endpoints',
      namespace,
      name,
    });
    return subsets.flatMap(({ addresses = [] }) => addresses.map(({ ip }) => ip));
  };
  const run = async (pod, podIP) => {
    const body = {
      apiVersion: 'v1',
      kind: 'Binding',
      metadata: { name: pod.metadata.name },
      target: { name: 'node' },
    };
    await api.request('POST', await api.pathOf(pod, 'binding'), { body });
    await api.patchStatus(pod, {
      phase: 'Running',
      podIP,
      podIPs: [{ ip: podIP }],
      conditions: [{ type: 'Ready', status: 'True' }],
    });
  };

  beforeAll(async () => {
    cluster = await startSyncCluster({ controllers: CONTROLLERS });
    api = cluster.api;
    app = await start();
  });
  afterAll(() => cluster?.stop());

  describe.concurrent('of Services, budgets and NetworkPolicies', () => {
    test("a pattern puts no pod behind another Deployment's Service or budget, until those go", async () => {
      const s = await stage(cluster);
      const labels = { product: 'shop', team: 'a' };
      const shop = { product: 'shop' };
      await api.create(workload('Deployment', s.meta({ name: 'front', labels }), shop));
      await api.create(workload('Deployment', s.meta({ name: 'mailer', labels })));
      const selecting = [
        await api.create(service(s.meta({ name: 'shop' }), shop)),
        await api.create(budget(s.meta({ name: 'shop' }), shop)),
      ];
      const [front, mailer] = [
        await podOf(s.namespace, 'front'),
        await podOf(s.namespace, 'mailer'),
      ];
      await run(front, '10.0.0.1');
      await run(mailer, '10.0.0.2');
      const policy = await s.policy({
        source: { ...DEPLOYMENT, ...s.here },
        targets: [s.target(POD, { link: { owner: { via: [REPLICA_SET] } } })],
      });
      await s.expectLabels(mailer, { ...mailer.metadata.labels, team: 'a' });
      await s.expectLabels(front, { ...front.metadata.labels, team: 'a' });
      await s.expectReasons(policy, ['SelectorKey']);
      expect((await s.problems(policy))[0].message).toContain(`Service ${s.namespace}/shop`);
      expect(await s.explain(mailer)).toMatchObject({ product: 'SelectorKey', team: 'Synced' });
      await eventually(async () => {
        expect(await addressesOf(s.namespace, 'shop')).toEqual(['10.0.0.1']);
        expect((await api.get(selecting[1])).status.expectedPods).toBe(1);
      });

      await api.delete(selecting[0]);
      await eventually(async () =>
        expect((await s.problems(policy))[0].message).toContain('PodDisruptionBudget'),
      );
      await api.delete(selecting[1]);
      await s.expectLabels(mailer, { ...mailer.metadata.labels, ...labels });
      await s.expectReasons(policy, []);
    });

    test.each([
      ['enter what it isolates', { podSelector: { matchLabels: { role: 'db' } } }],
      ['leave what it isolates', { podSelector: without('role') }],
      [
        'become its peer',
        { ingress: [{ from: [{ podSelector: { matchLabels: { role: 'db' } } }] }] },
      ],
    ])('a pattern does not make a pod of a NetworkPolicy %s', async (_what, spec) => {
      const s = await stage(cluster);
      await api.create(networkPolicy(s.meta(), spec));
      await s.source({ role: 'db', team: 'a' });
      const target = await s.pod();
      const policy = await s.policy();
      await s.expectReasons(policy, ['SelectorKey']);
      await s.expectLabels(target, { team: 'a' });
    });

    test('a NetworkPolicy counts in the other namespaces whose pods it lets in', async () => {
      const [s, other] = [await stage(cluster), await stage(cluster)];
      const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': s.namespace } };
      const from = [{ namespaceSelector, podSelector: { matchLabels: { trusted: 'yes' } } }];
      const rule = await api.create(networkPolicy(other.meta(), { ingress: [{ from }] }));
      for (const one of [s, other]) await one.source({ trusted: 'yes' });
      const [held, free] = [await s.pod(), await other.pod()];
      await s.expectReasons(await s.policy(), ['SelectorKey']);
      await other.policy();
      await other.expectLabels(free, { trusted: 'yes' });
      await api.delete(rule);
      await s.expectLabels(held, { trusted: 'yes' });
    });

    test('a label that keeps a pod in a Service is neither adopted nor overwritten by a pattern', async () => {
      const s = await stage(cluster);
      await api.create(service(s.meta(), { tier: 'front' }));
      const source = await s.source({ tier: 'front', team: 'a' });
      const target = await s.pod({ labels: { tier: 'front' } });
      const policy = await s.policy({ onConflict: 'Overwrite' });
      expect(policy.status.problemCount).toBe(0);
      await s.label(source, { tier: 'back' });
      await s.expectReasons(policy, ['SelectorKey']);
      await s.label(source, { tier: null, team: null });
      await s.expectLabels(target, { tier: 'front' });
    });

    test('a key that is named or mapped is written, plan lists what the pod joins and leaves, and it can be removed', async () => {
      const s = await stage(cluster);
      await api.create(service(s.meta({ name: 'live' }), { track: 'live' }));
      await api.create(
        networkPolicy(s.meta({ name: 'unowned' }), { podSelector: without('owner') }),
      );
      const source = await s.source({ track: 'live', team: 'a' });
      const target = await s.pod();
      const spec = {
        labels: { include: ['track'] },
        mappings: [{ from: { label: 'team' }, to: { label: 'owner' } }],
      };
      const { stdout } = await s.plan(s.manifest(spec));
      expect(stdout).toContain(`# joins Service ${s.namespace}/live`);
      expect(stdout).toContain(`# leaves NetworkPolicy ${s.namespace}/unowned`);
      const policy = await s.policy(spec);
      await s.expectLabels(target, { track: 'live', owner: 'a' });
      await s.edit(policy, { labels: { include: ['*'], exclude: ['team'] } });
      await s.label(source, { track: null, team: null });
      await s.expectLabels(target, {});
    });

    test.each([DEPLOYMENT, WIDGET])(
      'the pod template of a $kind is held to the same',
      async (kind) => {
        const s = await stage(cluster);
        await api.create(service(s.meta(), { product: 'shop' }));
        await s.source({ product: 'shop', team: 'a' });
        const target = await api.create({ ...workload('Deployment', s.meta()), ...kind });
        const targets = [s.target(kind, { paths: [TEMPLATE], allowRollout: true })];
        await s.expectReasons(await s.policy({ targets }), ['SelectorKey']);
        await s.expectLabels(target, { app: 'web', team: 'a' }, TEMPLATE);
      },
    );
  });

  describe.concurrent('of workloads', () => {
    test("a Namespace's label, even named exactly, does not hand a bare pod to a ReplicaSet", async () => {
      const s = await stage(cluster);
      const set = workload('ReplicaSet', s.meta(), { env: 'prod' });
      set.spec.selector.matchLabels = { app: 'web', env: 'prod' };
      await api.create(set);
      await podOf(s.namespace, 'web');
      const bare = await s.pod({ name: 'debug', labels: { app: 'web' } });
      const source = { apiVersion: 'v1', kind: 'Namespace' };
      await s.label({ ...source, name: s.namespace }, { env: 'prod', team: 'a' });
      const policy = await s.policy({
        source,
        labels: { include: ['env', 'team'] },
        targets: [s.target(POD, { link: { name: 'self.metadata.namespace' } })],
      });
      await s.expectLabels(bare, { app: 'web', team: 'a' });
      await s.expectReasons(policy, ['SelectorKey']);
      expect((await s.problems(policy))[0].message).toContain(`ReplicaSet ${s.namespace}/web`);
      expect((await s.block(bare)).ownerReferences).toBeUndefined();
    });

    test('a label does not hand a ReplicaSet that has no controller to a Deployment', async () => {
      const s = await stage(cluster);
      await api.create(workload('Deployment', s.meta({ name: 'front' })));
      await api.create(service(s.meta(), { team: 'a' }));
      const bare = await api.create(workload('ReplicaSet', s.meta({ labels: { kind: 'bare' } })));
      await s.source({ app: 'front', team: 'a' });
      const policy = await s.policy({ targets: [s.target(REPLICA_SET)] });
      await s.expectLabels(bare, { kind: 'bare', team: 'a' });
      await s.expectReasons(policy, ['SelectorKey']);
      expect((await s.problems(policy))[0].message).toContain(
        `put the ReplicaSet into the selector of Deployment ${s.namespace}/front`,
      );
      expect((await s.block(bare)).ownerReferences).toBeUndefined();
    });

    test('the removal of a label does not hand a bare pod to a ReplicaSet', async () => {
      const s = await stage(cluster);
      const set = workload('ReplicaSet', s.meta());
      Object.assign(set.spec.selector, without('debug'));
      await api.create(set);
      await s.source({ team: 'a' });
      const labels = { app: 'web', debug: 'yes' };
      const bare = await s.pod({ labels, annotations: { [s.ledgerKey]: ledger(['debug']) } });
      await s.expectReasons(await s.policy(), ['SelectorKey']);
      await s.expectLabels(bare, { ...labels, team: 'a' });
    });

    test('a StatefulSet that is deleted without its pod and made again gets the pod back', async () => {
      const s = await stage(cluster);
      const manifest = workload('StatefulSet', s.meta());
      const set = await api.create(manifest);
      const born = await podOf(s.namespace, 'web');
      const source = await s.source({ app: 'other' }, { name: 'web-0' });
      await s.policy({ onConflict: 'Overwrite' });
      await api.delete(set, { propagationPolicy: 'Orphan' });
      await api.waitUntilGone(set);
      await s.label(source, { team: 'a' });
      await s.expectLabels(born, { ...born.metadata.labels, team: 'a' });
      const again = await api.create(manifest);
      await eventually(async () =>
        expect(await s.block(born)).toMatchObject({
          uid: born.metadata.uid,
          ownerReferences: [{ uid: again.metadata.uid }],
        }),
      );
    });

    test("Overwrite does not win over a value from the controller's template", async () => {
      const s = await stage(cluster);
      const spec = workload('DaemonSet', s.meta(), { centre: '1' });
      const { labels } = spec.spec.template.metadata;
      await s.pod({ labels, ownerReferences: [ownerReference(await api.create(spec))] });
      await s.source({ centre: '2' });
      await s.expectReasons(await s.policy({ onConflict: 'Overwrite' }), ['TemplateKey']);
    });
  });

  describe('that cannot be read', () => {
    const policies = { apiVersion: 'trueup.dev/v1alpha1', kind: 'MetadataSync' };
    const alone = async () => {
      await app.stop();
      for (const kind of [policies, WIDGET])
        for (const one of await api.list(kind)) await api.delete(one);
      return stage(cluster);
    };

    test('for want of rights are SelectorsUnknown while the sync goes on, until rbac is applied again', async () => {
      const s = await alone();
      await api.create(service(s.meta(), { product: 'shop' }));
      const source = await s.source({ team: 'a' });
      const target = await s.pod();
      const stdin = JSON.stringify(s.manifest());
      const { stdout } = await runApp(APP, ['rbac', '-f', '-'], { cluster, stdin });
      const added = ['services', 'poddisruptionbudgets', 'networkpolicies', 'deployments'];
      const earlier = parseManifests(stdout).map((role) => ({
        ...role,
        rules: role.rules
          .map((rule) => ({
            ...rule,
            resources: rule.resources.filter((one) => !added.includes(one)),
          }))
          .filter(({ resources }) => resources.length > 0),
      }));
      const user = await cluster.serviceAccount('upgraded');
      await cluster.grant(user, earlier.map((role) => JSON.stringify(role)).join('\n---\n'));
      app = await start({ user });
      const policy = await s.policy();
      expect(policy.status).toMatchObject({
        inSync: 1,
        problems: [{ reason: 'SelectorsUnknown' }],
      });
      await s.expectLabels(target, { team: 'a' });

      await cluster.grant(user, stdout);
      await s.expectReasons(policy, []);
      await s.label(source, { product: 'shop' });
      await s.expectReasons(policy, ['SelectorKey']);
    });

    test('for now make new labels wait, and are not watched for a policy that labels no pod', async () => {
      const s = await alone();
      const proxy = await startProxy({ cluster, user: APP });
      const outage = proxy.on({ resource: 'services' }, faults.refuse(500));
      app = await start({ kubeconfig: proxy.kubeconfig });
      await s.source({ team: 'a' }, { annotations: { note: 'x' } });
      const target = await s.pod();
      const annotations = { include: ['note'] };
      await s.policy({ labels: undefined, annotations }, `notes-${s.namespace}`);
      await s.policy(
        { targets: [s.target(CONFIG_MAP), s.target(WIDGET, { paths: [TEMPLATE] })] },
        `others-${s.namespace}`,
      );
      expect(outage.hits).toEqual([]);

      const policy = await waitForReady(cluster, await api.create(s.manifest()));
      await s.expectReasons(policy, ['SelectorsUnknown']);
      await s.expectLabels(target, {});
      outage.remove();
      await s.expectLabels(target, { team: 'a' });
      await s.expectReasons(policy, []);
    });
  });
});
