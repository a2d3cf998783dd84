// What decides whether a request goes out and gets through: credentials, retries and the Lease.
import { once } from 'node:events';
import { readFileSync, renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect as connectTcp } from 'node:net';
import { rootCertificates } from 'node:tls';
import {
  configMap,
  eventually,
  faults,
  freePort,
  kubeconfigText,
  startCluster,
  startProxy,
  until,
} from '@trueup/testkit';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { ConnectionError, FencedError } from '../src/client/api-error.ts';
import { Election } from '../src/leader/election.ts';
import { connect, failureOf, recordingLog, testSignal } from './support/connect.ts';
import { settle, VirtualClock } from './support/virtual-clock.ts';

const DEFAULT_NAMESPACE = { apiVersion: 'v1', kind: 'Namespace', name: 'default' };
const NAMESPACES = { resource: 'namespaces' };
const LEASES = { resource: 'leases' };

let cluster, api;
beforeAll(async () => {
  cluster = await startCluster({ audit: false });
  api = cluster.api;
});
afterAll(() => cluster?.stop());

const write = (text) => cluster.scratch.write(crypto.randomUUID(), text);
const tokenOf = (user) => cluster.user(user).token;

function kubeconfig(credentials, clusterFields = {}) {
  const config = parse(kubeconfigText(cluster.user('user-1'), credentials));
  Object.assign(config.clusters[0].cluster, clusterFields);
  return write(stringify(config));
}

async function newProxy(options = {}) {
  const proxy = await startProxy({ cluster, user: 'user-1', ...options });
  onTestFinished(() => proxy.stop());
  return proxy;
}

describe('credentials', () => {
  test('a token file is read again after a minute, and the last token outlives the file', async () => {
    const clock = new VirtualClock();
    const tokenFile = cluster.scratch.write('token', `${tokenOf('user-1')}\n`);
    const client = connect(kubeconfig({ tokenFile: 'token' }), { clock });
    expect(await client.whoAmI()).toBe('user-1');
    cluster.scratch.write('token', tokenOf('user-2'));
    clock.advance(59_000);
    expect(await client.whoAmI()).toBe('user-1');
    clock.advance(1000);
    expect(await client.whoAmI()).toBe('user-2');
    rmSync(tokenFile);
    clock.advance(60_000);
    expect(await client.whoAmI()).toBe('user-2');
  });

  test('a token file is read again on 401, and no caller sees the 401', async () => {
    const proxy = await newProxy({ tokenFile: true });
    const client = connect(proxy.kubeconfig);
    await client.whoAmI();
    proxy.rotateToken();
    const users = await Promise.all(Array.from({ length: 8 }, () => client.whoAmI()));
    expect(users).toEqual(Array(8).fill('user-1'));
  });

  test('a token that stays wrong is tried twice', async () => {
    const codes: string[] = [];
    const client = connect(kubeconfig({ token: 'wrong' }), {
      onRequest: (code) => codes.push(code),
    });
    expect(await failureOf(client.whoAmI())).toMatchObject({ code: 401 });
    expect(codes).toEqual(['401', '401']);
  });

  test('a CA file is read again', async () => {
    const clock = new VirtualClock();
    const caFile = cluster.scratch.write('ca.crt', rootCertificates[0]);
    const fields = { 'certificate-authority': caFile, 'certificate-authority-data': undefined };
    const client = connect(kubeconfig(undefined, fields), { clock });
    expect(await failureOf(client.whoAmI())).toMatchObject({
      name: 'ConnectionError',
      code: expect.stringMatching(/CERT/),
    });
    cluster.scratch.write('ca.crt', cluster.user('user-1').ca);
    clock.advance(60_000);
    expect(await client.whoAmI()).toBe('user-1');
  });

  test('impersonation is honoured', async () => {
    const client = connect(kubeconfig({ token: tokenOf('user-1'), as: 'guest' }));
    expect(await client.whoAmI()).toBe('guest');
  });

  test('a proxy from the kubeconfig carries reads and watches', async () => {
    const { host, port } = new URL(cluster.url);
    const tunnels: string[] = [];
    const proxy = createServer().on('connect', (request, socket) => {
      tunnels.push(request.url!);
      const upstream = connectTcp(Number(port), '127.0.0.1');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(upstream).pipe(socket);
      upstream.on('error', () => socket.destroy());
      socket.on('error', () => {}).on('close', () => upstream.destroy());
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const proxyUrl = `http://127.0.0.1:${(proxy.address() as any).port}`;
    const client = connect(kubeconfig(undefined, { 'proxy-url': proxyUrl }));
    await openWatch(client);
    for (let round = 0; round < 10; round++) expect(await client.whoAmI()).toBe('user-1');
    expect(new Set(tunnels)).toEqual(new Set([host]));
    expect(tunnels.length).toBeLessThan(5);
  });
});

describe('an exec plugin', () => {
  /** Notes each run, waits while its output file is empty, then prints that file. */
  const SCRIPT = 'echo >> "$1"; while [ -e "$0" ] && [ ! -s "$0" ]; do sleep 0.05; done; cat "$0"';

  function plugin(options = {}) {
    const output = write('');
    // By rename, so that the plugin never reads half a file.
    const print = (text) => renameSync(write(text), output);
    const apiVersion = 'client.authentication.k8s.io/v1';
    const give = (token, expirationTimestamp?) =>
      print(
        JSON.stringify({
          apiVersion,
          kind: 'ExecCredential',
          status: { token, expirationTimestamp },
        }),
      );
    const log = write('');
    const exec = {
      apiVersion,
      command: 'sh',
      args: ['-c', SCRIPT, output, log],
      interactiveMode: 'Never',
    };
    const client = connect(kubeconfig({ exec }), options);
    return { client, print, give, runs: () => readFileSync(log, 'utf8').length };
  }

  test('runs once for many requests, and again when its token is rejected', async () => {
    const { client, give, runs } = plugin({
      onRequest: () => give(tokenOf('user-2'), '2100-01-01T00:00:00Z'),
    });
    give('revoked', '2100-01-01T00:00:00Z');
    expect(await Promise.all([client.whoAmI(), client.whoAmI()])).toEqual(['user-2', 'user-2']);
    await client.whoAmI();
    expect(runs()).toBe(2);
  });

  test('that is slow to refresh holds up no request', async () => {
    const clock = new VirtualClock();
    const { client, give, print } = plugin({ clock });
    give(tokenOf('user-1'), '2000-01-01T00:00:00Z');
    await client.whoAmI();
    print('');
    clock.advance(60_000);
    const asking = client.whoAmI();
    clock.advance(1000);
    expect([await asking, await client.whoAmI()]).toEqual(['user-1', 'user-1']);
    give(tokenOf('user-2'));
    await eventually(async () => expect(await client.whoAmI()).toBe('user-2'));
  });

  test('that once prints no credential is run again', async () => {
    const { client, give, print } = plugin();
    print('{}');
    await expect(client.whoAmI()).rejects.toThrow("cannot get the kubeconfig's credentials");
    give(tokenOf('user-1'));
    expect(await client.whoAmI()).toBe('user-1');
  });

  test('that prints nonsense is not quoted', async () => {
    const { client, print } = plugin();
    print('hunter2');
    const { message } = await failureOf(client.whoAmI());
    expect(message).toBe(
      "cannot get the kubeconfig's credentials: the exec plugin did not print JSON",
    );
  });
});

async function openWatch(client) {
  const opened = Promise.withResolvers<void>();
  const options = { resourceVersion: '0', timeoutSeconds: 300, signal: testSignal() };
  client
    .watch(DEFAULT_NAMESPACE, { ...options, onOpen: opened.resolve, onEvent() {} })
    .catch(opened.reject);
  await opened.promise;
}

describe('a request', () => {
  test.for([429, 503])('waits as long as a %i asks', async (code) => {
    const [clock, proxy] = [new VirtualClock(), await newProxy()];
    proxy.on(NAMESPACES, faults.refuse(code, { retryAfter: 7 }), { times: 1 });
    const reading = connect(proxy.kubeconfig, { clock }).get(DEFAULT_NAMESPACE);
    await eventually(() => expect(clock.pending).toContain(7000));
    clock.advance(7000);
    expect((await reading).metadata.name).toBe('default');
    expect(clock.pending).toEqual([]);
  });

  test.for([
    { code: 429, retryAfter: 0, tries: 11 },
    { code: 500, retryAfter: undefined, tries: 1 },
    { code: 403, retryAfter: 0, tries: 1 },
  ])(
    'is tried $tries times for $code with Retry-After $retryAfter',
    async ({ code, retryAfter, tries }) => {
      const proxy = await newProxy();
      const rule = proxy.on(NAMESPACES, faults.refuse(code, { retryAfter }));
      expect(await failureOf(connect(proxy.kubeconfig).get(DEFAULT_NAMESPACE))).toMatchObject({
        code,
      });
      expect(rule.hits).toHaveLength(tries);
    },
  );

  test('ends at its deadline or its signal, and the next one works', async () => {
    const [clock, proxy] = [new VirtualClock(), await newProxy()];
    const client = connect(proxy.kubeconfig, { clock });
    const rule = proxy.on(NAMESPACES, faults.hang(), { times: 2 });
    const stop = new AbortController();
    const late = failureOf(client.get(DEFAULT_NAMESPACE));
    const stopped = failureOf(client.get(DEFAULT_NAMESPACE, { signal: stop.signal }));
    await rule.waitForHit(2);
    stop.abort();
    expect((await stopped).name).toBe('AbortError');
    clock.advance(30_000);
    expect((await late).message).toMatch('no answer before the deadline');
    expect((await client.get(DEFAULT_NAMESPACE)).metadata.name).toBe('default');
  });

  test('whose reply is cut, or whose server is away, is a connection error', async () => {
    const proxy = await newProxy();
    proxy.on(NAMESPACES, faults.cutReply());
    await expect(connect(proxy.kubeconfig).get(DEFAULT_NAMESPACE)).rejects.toThrow(ConnectionError);
    const server = `https://127.0.0.1:${await freePort()}`;
    const error = await failureOf(connect(kubeconfig(undefined, { server })).whoAmI());
    expect(error).toMatchObject({ code: 'ECONNREFUSED', message: expect.stringContaining(server) });
  });

  test('never waits behind watches', async () => {
    const client = connect(cluster.kubeconfig);
    await Promise.all(Array.from({ length: 40 }, () => openWatch(client)));
    const created = await client.create(configMap({ name: 'past-watches', namespace: 'default' }));
    expect(created.metadata.uid).toBeDefined();
  });
});

describe('leader election', () => {
  const leaseRef = (name) => ({
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    namespace: 'default',
    name,
  });
  const specOf = async (name) => (await api.get(leaseRef(name))).spec;

  /** A replica with its own proxy and its own virtual time. */
  async function replica(name, identity, namespace = 'default') {
    const [clock, proxy, stop] = [new VirtualClock(), await newProxy(), new AbortController()];
    onTestFinished(() => stop.abort());
    const client = connect(proxy.kubeconfig);
    const { log, lines } = recordingLog();
    const election = new Election({ client, log, namespace, name, identity, clock });
    let outcome;
    const run = async () => {
      outcome = (await election.acquire(stop.signal))
        ? await election.keep(stop.signal)
        : 'never led';
    };
    // During a try, its deadline is a timer too, but one further off than the sleep between tries.
    const rest = () => until('it sleeps or has ended', () => outcome ?? clock.pending[0] <= 2000);
    void run();
    await rest();
    /** Lets time pass, and each try end. */
    const live = async (ms) => {
      for (const end = clock.now() + ms; clock.now() < end; await rest()) {
        clock.advance(Math.min(clock.pending[0] ?? Infinity, end - clock.now()));
        await settle();
      }
    };
    return {
      clock,
      proxy,
      client,
      election,
      stop,
      lines,
      live,
      outcome: () => until('it ends', () => outcome),
    };
  }

  test('a standby never takes a Lease that is being renewed, whatever its own clock says', async () => {
    const [a, b] = [await replica('renewed', 'a'), await replica('renewed', 'b')];
    for (let round = 0; round < 3; round++) {
      await a.live(2000);
      await b.live(10_000);
    }
    expect([a.election.isLeading, b.election.isLeading]).toEqual([true, false]);
    expect(await specOf('renewed')).toMatchObject({
      holderIdentity: 'a',
      leaseDurationSeconds: 15,
      leaseTransitions: 0,
    });
    expect(a.proxy.requests(LEASES).map(({ verb }) => verb)).toEqual([
      'get',
      'create',
      'update',
      'update',
      'update',
    ]);
  });

  test('a standby takes over 15 s after it last saw a change, and the old leader then knows at once', async () => {
    const [a, b] = [await replica('takeover', 'a'), await replica('takeover', 'b')];
    await b.live(14_999);
    expect(b.election.isLeading).toBe(false);
    await b.live(1);
    expect(b.election.isLeading).toBe(true);
    expect(await specOf('takeover')).toMatchObject({ holderIdentity: 'b', leaseTransitions: 1 });
    await a.live(2000);
    expect(a.election.isLeading).toBe(false);
    expect(await a.outcome()).toBe('lost');
    await a.election.release();
    expect((await specOf('takeover')).holderIdentity).toBe('b');
  });

  test('a released Lease is taken with no time passing, even if a late renewal gets in the way', async () => {
    const [a, b] = [await replica('released', 'a'), await replica('released', 'b')];
    a.stop.abort();
    expect(await a.outcome()).toBe('stopped');
    const renew = () =>
      api.patch(leaseRef('released'), { spec: { renewTime: '2030-01-01T00:00:02.000000Z' } });
    a.proxy.on({ ...LEASES, verb: 'update' }, faults.before(renew), { times: 1 });
    await a.election.release();
    await until('the standby leads', () => b.election.isLeading);
    expect(a.election.isLeading).toBe(false);
    await until('its watch has ended', () => b.proxy.watches(LEASES).length === 0);
  });

  test('a standby whose watch has fallen silent takes a released Lease at its next try', async () => {
    const [a, b] = [await replica('silent', 'a'), await replica('silent', 'b')];
    await b.proxy.waitForWatch(LEASES);
    b.proxy.holdEvents(LEASES);
    await a.election.release();
    expect(b.election.isLeading).toBe(false);
    await b.live(2000);
    expect(b.election.isLeading).toBe(true);
  });

  test('no write starts after a pause, even before any timer has fired', async () => {
    const a = await replica('paused', 'a');
    const fenced = a.client.fenced(() => (a.election.isLeading ? undefined : 'not leading'));
    const create = (name) => fenced.create(configMap({ name, namespace: 'default' }));
    a.clock.jump(9999);
    await create('in-time');
    a.clock.jump(1);
    await expect(create('too-late')).rejects.toThrow(FencedError);
    a.proxy.forgetRequests();
    a.clock.advance(0);
    expect(await a.outcome()).toBe('lost');
    expect(a.proxy.requests()).toEqual([]);
  });

  test('a renewal whose reply is lost does not cost the lead', async () => {
    const a = await replica('lost-reply', 'a');
    const rule = a.proxy.on({ ...LEASES, verb: 'update' }, faults.loseReply(), { times: 1 });
    await a.live(14_000);
    expect([rule.hits.length, a.election.isLeading]).toEqual([1, true]);
    expect((await specOf('lost-reply')).leaseTransitions).toBe(0);
  });

  test('a leader that is cut off stops at the renew deadline', async () => {
    const a = await replica('cut-off', 'a');
    const rule = a.proxy.partition();
    a.clock.advance(2000);
    await rule.waitForHit();
    a.clock.advance(7999);
    expect(a.election.isLeading).toBe(true);
    a.clock.advance(1);
    await settle();
    a.clock.advance(0);
    expect(await a.outcome()).toBe('lost');
  });

  test('a deleted Lease is made again by its leader, and not taken by a standby', async () => {
    const [a, b] = [await replica('deleted', 'a'), await replica('deleted', 'b')];
    await api.delete(leaseRef('deleted'));
    await b.live(4000);
    await a.live(2000);
    expect([a.election.isLeading, b.election.isLeading]).toEqual([true, false]);
    expect((await specOf('deleted')).holderIdentity).toBe('a');
  });

  test('of replicas that start together, one leads', async () => {
    const all = await Promise.all(['a', 'b', 'c'].map((identity) => replica('race', identity)));
    expect(all.filter(({ election }) => election.isLeading)).toHaveLength(1);
  });

  test('a missing namespace is named once, and heals', async () => {
    const a = await replica('homeless', 'a', 'not-yet');
    await a.live(4000);
    expect(a.lines).toMatchObject([
      { msg: expect.stringContaining('the namespace not-yet does not exist') },
    ]);
    await api.createNamespace('not-yet');
    await a.live(2000);
    expect(a.election.isLeading).toBe(true);
  });
});
