import assert from 'node:assert/strict';
import { refOf, type NewObject, type UidRef } from '@trueup/core';
import { isRefusal } from '@trueup/core/client';
import { until, waitForCondition } from '@trueup/testkit';
import { named, twoContainerPod } from '../objects.ts';
import { untilIdle } from '../process-usage.ts';
import { NAMESPACE, policyOf, Stage } from '../stage.ts';
import { median } from '../statistics.ts';
import { column, range, rotated, type Measure, type Run, type Work } from '../work.ts';

const GROUP = 'admissionregistration.k8s.io';
/** Short enough for the machine's drift to meet all sides alike. */
const WRITES_A_TURN = 5;
/** The cheapest condition that still lets a dry run show that the rule is in force. */
const BARE_CONDITIONS = [{ name: 'dry-run', expression: 'request.dryRun == true' }];

const withBinding = (version: string, kind: string) =>
  [kind, `${kind}Binding`].map((one) => ({ apiVersion: `${GROUP}/${version}`, kind: one }));

const MECHANISMS = [
  {
    name: 'ValidatingAdmissionPolicy',
    action: 'Deny',
    kinds: withBinding('v1', 'ValidatingAdmissionPolicy'),
  },
  {
    name: 'MutatingAdmissionPolicy',
    action: 'Preserve',
    kinds: withBinding('v1beta1', 'MutatingAdmissionPolicy'),
  },
  {
    name: 'Webhook',
    action: 'Preserve',
    kinds: [{ apiVersion: `${GROUP}/v1`, kind: 'MutatingWebhookConfiguration' }],
  },
];
type Mechanism = (typeof MECHANISMS)[number];

/** A control plane with one pod, and the times of this round's writes to it. */
interface Site {
  readonly stage: Stage;
  readonly pod: UidRef;
  readonly latencies: number[];
}

async function openSite({ name }: Mechanism, cleanup: AsyncDisposableStack): Promise<Site> {
  const mutatingAdmissionPolicy = name === 'MutatingAdmissionPolicy';
  const stage = cleanup.use(await Stage.start(['pod-label-guard'], { mutatingAdmissionPolicy }));
  const labels = { app: 'runner', version: '1' };
  const pod = refOf(await stage.client.create(twoContainerPod(named('runner', 0, { labels }))));
  return { stage, pod, latencies: [] };
}

function isGuarded({ stage, pod }: Site): Promise<boolean> {
  return stage.client.patch(pod, { metadata: { labels: { version: '2' } } }, { dryRun: true }).then(
    ({ metadata }) => metadata.labels?.version === '1',
    (error: unknown) => isRefusal(error) || Promise.reject(error as Error),
  );
}

async function write({ stage, pod, latencies }: Site): Promise<void> {
  const usage = crypto.randomUUID();
  const startedAt = performance.now();
  const { metadata } = await stage.client.patch(pod, { metadata: { annotations: { usage } } });
  latencies.push(performance.now() - startedAt);
  assert.equal(metadata.annotations?.usage, usage);
}

/** Copies the guard's admission objects without its conditions. What they cost is the API server's own. */
async function copyBare({ kinds }: Mechanism, from: Site, to: Site): Promise<UidRef[]> {
  const copies: UidRef[] = [];
  for (const kind of kinds) {
    for (const { metadata, ...body } of await from.stage.client.list(kind)) {
      const text = JSON.stringify({ ...body, metadata: { name: metadata.name } }, (key, value) =>
        key === 'matchConditions' ? BARE_CONDITIONS : (value as unknown),
      );
      copies.push(refOf(await to.stage.client.create(JSON.parse(text) as NewObject)));
    }
  }
  return copies;
}

/** The median write at each site. */
async function playRound(run: Run, mechanism: Mechanism, sites: readonly Site[]) {
  const [guarded, bare, unguarded] = sites;
  assert.ok(guarded && bare && unguarded);
  const policy = policyOf('LabelGuard', {
    action: mechanism.action,
    pods: { selector: { matchLabels: { app: 'runner' } } },
    labels: ['app', 'version'],
  });
  const isAsMeant = async (): Promise<boolean> =>
    (await isGuarded(guarded)) && (await isGuarded(bare)) && !(await isGuarded(unguarded));
  await guarded.stage.withApp('pod-label-guard', policy, async () => {
    const { status } = await waitForCondition(guarded.stage.cluster, policy, { type: 'Enforcing' });
    assert.equal(status?.mechanism, mechanism.name);
    const copies = await copyBare(mechanism, guarded, bare);
    await using _watch = await bare.stage.contenders.startBare('watch', [
      `/api/v1/namespaces/${NAMESPACE}/pods`,
      '',
    ]);
    await until('each rule is in force', isAsMeant);
    await Promise.all(sites.map(({ stage }) => untilIdle(stage.cluster.apiServer.process.pid)));
    for (const turn of range(run.size(500) / WRITES_A_TURN))
      for (const site of rotated(sites, turn))
        for (const _ of range(WRITES_A_TURN)) await write(site);
    assert.ok(await isAsMeant());
    for (const copy of copies) await bare.stage.client.delete(copy);
  });
  const take = ({ latencies }: Site): number => median(latencies.splice(0));
  return { guarded: take(guarded), bare: take(bare), unguarded: take(unguarded) };
}

async function measureOne(run: Run, mechanism: Mechanism): Promise<Measure[]> {
  await using cleanup = new AsyncDisposableStack();
  const sites: Site[] = [];
  for (const _ of range(3)) sites.push(await openSite(mechanism, cleanup));
  const samples = [];
  for (const round of range(run.rounds)) {
    run.progress(`${mechanism.name}, round ${round + 1} of ${run.rounds}`);
    samples.push(await playRound(run, mechanism, rotated(sites, round)));
  }
  const title = `Pod write, ${mechanism.name}`;
  const against = { name: 'no guard', samples: column(samples, 'unguarded') };
  return [
    {
      title: `${title}: median`,
      unit: 'ms',
      atMost: 1.15,
      ours: column(samples, 'guarded'),
      against,
    },
    {
      title: `${title}: a bare rule and watch`,
      unit: 'ms',
      ours: column(samples, 'bare'),
      against,
    },
  ];
}

/**
 * What the guard costs a write that changes no pinned key. Three control planes take writes in
 * turns: one guarded, one with a bare rule and a bare watch, and one with neither. Their roles rotate.
 */
export const admissionWork: Work = {
  name: 'admission',
  async measure(run) {
    const measures: Measure[] = [];
    for (const mechanism of MECHANISMS) measures.push(...(await measureOne(run, mechanism)));
    return measures;
  },
};
