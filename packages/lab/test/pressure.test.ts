import { closeSync, constants, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  Child,
  Metrics,
  SYSTEM_NAMESPACE,
  bundlePath,
  eventually,
  freePort,
  installApp,
  missing,
  parseManifests,
  run,
  startApp,
  startCluster,
  until,
  waitForCondition,
  waitForReady,
} from '@trueup/testkit';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { helmOn, inSystem, refusalsOf, rolesFor } from './deploy/helm.ts';
import { APP, createForTest, family, serverMetrics, squeeze, webhookOn } from './pressure/scene.ts';

const LEASE = inSystem('coordination.k8s.io/v1', 'Lease', APP);
const LIMIT = 'trueup_requests_in_flight_limit';

let cluster, api, healthy, crowd, roles, account;

async function start(options = {}) {
  const app = await startApp(APP, { cluster, user: account, ...options });
  onTestFinished(() => app.stop().then(() => undefined));
  return app;
}
const leads = (app) =>
  until('it leads', () => app.metric('leader_election_master_status'), { signal: app.gone });
const apply = ({ policy }) => createForTest(cluster, policy);

beforeAll(async () => {
  cluster = await startCluster();
  api = cluster.api;
  await installApp(APP, { cluster });
  healthy = await family(cluster, 'healthy', 3);
  crowd = await family(cluster, 'crowd', 1000);
  await api.create(healthy.policy);
  roles = await rolesFor(cluster, APP, healthy.policy);
  account = await cluster.serviceAccount(APP);
  await cluster.grant(account, roles);
});
afterAll(() => cluster?.stop());

describe('with five seats and a slow webhook', () => {
  test.for(['Queue', 'Reject'])(
    'where the rest meets %s, work goes on and the Lease is kept',
    async (type) => {
      const names = [1, 2, 3].map((id) => `${type.toLowerCase()}-${id}`);
      const slow = await Promise.all(names.map((name) => family(cluster, name, 40)));
      const webhooks = await Promise.all(slow.map((one) => webhookOn(cluster, one)));
      for (const webhook of webhooks) await webhook.serve(2000);
      const app = await start();
      await leads(app);
      await squeeze(cluster, account, type);
      const since = await cluster.audit.mark();
      await Promise.all(slow.map(apply));

      const renewals = async () =>
        (await cluster.audit.requests(app, { since, resource: 'leases', verb: 'update' })).filter(
          ({ code }) => code === 200,
        ).length;
      // Six renewals take longer than the 10 s that a starved leader has.
      await until('it renews six times', async () => (await renewals()) >= 6, { signal: app.gone });
      expect(await app.metric(LIMIT)).toBeLessThan(10);
      await healthy.setTeam(type);
      await healthy.untilSynced(type);
      for (const one of slow) {
        await until('each policy makes progress', () => one.synced('a'));
        expect(await one.synced('a')).toBeLessThan(40);
        expect((await api.get(one.policy)).status.observedGeneration).toBe(1);
      }

      for (const webhook of webhooks) webhook.delayMs = 0;
      for (const one of slow) await one.untilSynced('a');
      await eventually(async () => expect(await app.metric(LIMIT)).toBe(32));
      expect(await app.metric('leader_election_master_status')).toBe(1);
    },
  );

  test.skipIf(missing('helm'))("the chart's FlowSchema takes the Lease out of them", async () => {
    const helm = helmOn(cluster.scratch);
    const schemas = async (...args) =>
      (await helm.render(APP, ...args)).filter(({ kind }) => kind === 'FlowSchema');
    expect(await schemas()).toEqual([]);
    const schema = await createForTest(
      cluster,
      (await schemas('--set=flowSchema.enabled=true'))[0],
    );
    await squeeze(cluster, account, 'Reject');
    await leads(await start());
    const labels = { flow_schema: schema.metadata.name, priority_level: 'leader-election' };
    const served = new Metrics(await serverMetrics(cluster));
    expect(served.value('apiserver_flowcontrol_dispatched_requests_total', labels)).toBeGreaterThan(
      1,
    );
  });
});

test('a webhook that is down for 1,000 targets costs few retries, and holds up no other work', async () => {
  const webhook = await webhookOn(cluster, crowd);
  const app = await start();
  const since = await cluster.audit.mark();
  const startedAt = performance.now();
  const policy = await apply(crowd);
  await waitForCondition(cluster, policy, { type: 'Degraded', status: 'True' });
  await eventually(async () => expect((await api.get(policy)).status.problemCount).toBe(1000));

  const newcomer = crowd.target('new');
  newcomer.metadata.labels.exempt = 'true';
  await api.create(newcomer);
  await healthy.setTeam('beside-retries');
  await healthy.untilSynced('beside-retries');
  await until('the new target is synced', () => crowd.synced('a'));
  await api.delete(newcomer);

  const writes = await cluster.audit.writes(app, { since, resource: 'configmaps' });
  const retries = writes.filter(({ code }) => code === 500).length - 1000;
  expect(retries).toBeLessThanOrEqual(100 + (performance.now() - startedAt) / 100);
  // At ten a second, a round of all targets would take longer than these waits allow.
  await webhook.serve();
  await crowd.untilSynced('a');
  await waitForCondition(cluster, policy, { type: 'Degraded', status: 'False' });
});

describe("while nobody reads the log's pipe", () => {
  /** Each write's line names all of these. */
  const KEYS = Array.from({ length: 100 }, (_, id) => `${'long.'.repeat(45)}example/key-${id}`);
  let wordy;
  beforeAll(async () => {
    wordy = await family(cluster, 'wordy', 60);
    wordy.policy.spec.labels.include.push('long.*');
  });
  afterAll(() => api.request('DELETE', `/api/v1/namespaces/${wordy.namespace}/configmaps`));

  /** A leader that has logged more than its pipe and its buffer hold. */
  async function startUnread(name, nodeArgs: string[] = []) {
    const pipe = join(cluster.scratch.path, name);
    await run('mkfifo', [pipe]);
    const unread = openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK);
    const address = `127.0.0.1:${await freePort()}`;
    const flags = [`--kubeconfig=${account.kubeconfig}`, `--metrics-bind-address=${address}`];
    const command = [process.execPath, ...nodeArgs, bundlePath(APP), ...flags];
    const app = new Child('/bin/sh', ['-c', 'exec "$@" 2>"$0"', pipe, ...command]);
    onTestFinished(async () => {
      await app.kill();
      closeSync(unread);
      await api.delete(LEASE);
    });
    const labels = Object.fromEntries(KEYS.map((key) => [key, name]));
    await api.patch(wordy.source, { metadata: { labels } });
    await waitForReady(cluster, await apply(wordy));
    expect((await api.get(wordy.target(59))).metadata.labels).toMatchObject(labels);
    const metrics = new Metrics(await (await fetch(`http://${address}/metrics`)).text());
    expect(metrics.value('trueup_log_lines_dropped_total')).toBeGreaterThan(0);
    return { app, pipe };
  }

  test('the app works on, counts the lines that it drops, and ends on SIGTERM', async () => {
    const { app } = await startUnread('unread');
    expect(await app.stop(20_000)).toEqual({ code: 0, signal: null });
  });

  test('the app still exits when it loses the Lease', async () => {
    const { app } = await startUnread('deposed');
    await api.patch(LEASE, { spec: { holderIdentity: 'another' } });
    expect(await app.exited).toEqual({ code: 1, signal: null });
  });

  const CRASH = '--import=data:text/javascript,process.on("SIGUSR2",()=>{throw Error("oops")})';
  test.for([
    ['SIGTERM', 'stopped'],
    ['SIGUSR2', 'crashed'],
  ] as const)(
    'after %s, a reader that returns gets whole lines up to "%s"',
    async ([signal, last]) => {
      const { app, pipe } = await startUnread(last, [CRASH]);
      app.signal(signal);
      const lines = readFileSync(pipe, 'utf8').split('\n');
      expect(
        lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line).msg),
      ).toContain(last);
    },
  );
});

describe('a standby', () => {
  const leaseReads = (user, verb) => cluster.audit.requests(user, { resource: 'leases', verb });

  test('watches the Lease with the roles that `rbac` prints, and takes it over', async () => {
    const leader = await start();
    await leads(leader);
    const user = await cluster.serviceAccount('standby');
    await cluster.grant(user, roles);
    const standby = await start({ user });
    await until(
      'it has polled three times',
      async () => (await leaseReads(user, 'get')).length >= 3,
    );
    // One that failed would have been opened again by now.
    expect(await leaseReads(user, 'watch')).toHaveLength(1);
    await leader.stop();
    await leads(standby);
    expect(await refusalsOf(cluster, user)).toEqual([]);
  });

  test('whose roles grant no watch of the Lease polls, and logs nothing about it', async () => {
    const older = parseManifests(roles).filter(({ rules }) => rules) as any[];
    for (const role of older) {
      role.metadata.name += '-older';
      for (const rule of role.rules.filter(({ resources }) => resources.includes('leases')))
        rule.verbs = rule.verbs.filter((verb) => verb !== 'watch');
    }
    const user = await cluster.serviceAccount('older', SYSTEM_NAMESPACE);
    await cluster.grant(user, older);
    const leader = await start();
    await leads(leader);
    const standby = await start({ user });
    await until(
      'it has polled three times',
      async () => (await leaseReads(user, 'get')).length >= 3,
    );
    await leader.stop();
    await leads(standby);
    expect(await refusalsOf(cluster, user)).toEqual([expect.stringMatching(/^watch .*leases/)]);
    expect(standby.logs().filter(({ level }) => level !== 'info')).toEqual([]);
  });
});

test('two policies that are edited in turn leave no old generation in memory', async () => {
  const count = cluster.scratch.write(
    'count.mjs',
    `import { queryObjects } from 'node:v8';
     process.on('SIGUSR2', () => console.log(queryObjects(AbortController, { format: 'count' })));`,
  );
  const app = await start({ nodeArgs: [`--import=${count}`] });
  /** Each generation holds some of these. Counting them collects the garbage first. */
  const controllers = async () => {
    const before = app.stdout.length;
    app.signal('SIGUSR2');
    return Number(await until('it has counted', () => app.stdout.slice(before)));
  };
  const policies = [healthy.policy, await apply(await family(cluster, 'edited', 3))];
  const edit = async (round) => {
    for (const policy of policies) {
      await api.patch(policy, { spec: { labels: { include: ['team', `round-${round}`] } } });
      await waitForReady(cluster, policy);
    }
    return controllers();
  };
  const first = await edit(0);
  for (let round = 1; round < 3; round++) await edit(round);
  await eventually(async () => expect(await controllers()).toBeLessThanOrEqual(first), {
    timeoutMs: 10_000,
  });
});
