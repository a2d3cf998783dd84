import { freePort, runApp, startProxy, until } from '@trueup/testkit';
import type { AuditEntry, Cluster, FaultProxy, Mark, RunResult } from '@trueup/testkit';
import { POLICY_KINDS } from '../cases/case.ts';
import type { Case } from '../cases/case.ts';
import type { Webhooks } from '../cases/webhooks.ts';
import { TRUEUP_API, World, customCrds, neighboursOf } from '../cases/world.ts';
import { listStored } from '../judge/state.ts';
import { Replica, signedAs } from './replica.ts';
import type { ReplicaSetup } from './replica.ts';

const CLEAR_UP_MS = 500;

export const laneName = (index: number): string => `lane-${String(index).padStart(3, '0')}`;
const actorOf = (lane: string): string => `${lane}-actor`;
const groupOf = (lane: string): string => `${lane}.faults.example`;

/** The app's user, and that of everyone else in its story. */
export const laneUsers = (lane: string): string[] => [lane, actorOf(lane)];

/** Makes what a lane keeps from one app to the next: its namespace and its own API group. */
export async function layLane(cluster: Cluster, lane: string): Promise<void> {
  await cluster.api.createNamespace(lane);
  await cluster.api.installCrds(customCrds(groupOf(lane)));
}

export interface LaneSetup extends Omit<ReplicaSetup, 'webhookPort'> {
  webhooks: Webhooks;
}

/** One installation of one app, in a corner of a shared cluster. It plays a case again and again. */
export class Lane {
  readonly name: string;
  readonly story: Case;
  readonly cluster: Cluster;
  readonly world: World;
  readonly first: Replica;
  /** The way to the "other" cluster, which is the same API server under another address. */
  readonly downstream: FaultProxy;
  /** Exists only in a schedule that needs a standby. */
  second: Replica | undefined;
  readonly #setup: ReplicaSetup;

  private constructor(setup: LaneSetup & ReplicaSetup, first: Replica, downstream: FaultProxy) {
    const { cluster, lane, story, webhooks } = setup;
    this.name = lane;
    this.story = story;
    this.cluster = cluster;
    this.first = first;
    this.downstream = downstream;
    this.#setup = setup;
    this.world = new World({
      api: cluster.user(actorOf(lane)).api,
      exempt: cluster.user(lane).api,
      appUser: lane,
      namespace: lane,
      ...neighboursOf(story, lane),
      systemNamespace: lane,
      policy: { apiVersion: TRUEUP_API, kind: POLICY_KINDS[story.app], name: lane },
      group: groupOf(lane),
      downstream: downstream.kubeconfigText,
      webhooks,
    });
  }

  static async open(given: LaneSetup): Promise<Lane> {
    const { cluster, lane: name, story } = given;
    const setup = { ...given, webhookPort: await freePort() };
    for (const annex of neighboursOf(story, name).annexes)
      await cluster.api.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: annex } });
    const first = await Replica.create('first', setup);
    const downstream = await startProxy({ cluster, user: name, always: signedAs('downstream') });
    const lane = new Lane(setup, first, downstream);
    await lane.restart();
    return lane;
  }

  get replicas(): Replica[] {
    return this.second ? [this.first, this.second] : [this.first];
  }

  get proxies(): FaultProxy[] {
    return [...this.replicas.map(({ proxy }) => proxy), this.downstream];
  }

  async addStandby(): Promise<Replica> {
    this.second = await Replica.create('second', this.#setup);
    await this.second.start();
    return this.second;
  }

  /** Starts the first replica if it has ended. With no standby, its Lease need not be waited out. */
  async restart(): Promise<void> {
    if (this.first.running) return;
    if (!this.second?.running) {
      const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', name: this.story.app };
      await this.world.place.api.delete({ ...lease, namespace: this.name });
    }
    await this.first.start();
  }

  command(args: readonly string[]): Promise<RunResult> {
    const { app } = this.story;
    const options = { bundle: this.#setup.bundles.path(app), cluster: this.cluster };
    const flags = [`--system-namespace=${this.name}`];
    return runApp(app, [...args, ...flags], { ...options, user: actorOf(this.name) });
  }

  /** Both users' requests, in order of arrival. */
  async log(since: Mark): Promise<AuditEntry[]> {
    const { audit } = this.cluster;
    const logs = await Promise.all(laneUsers(this.name).map((it) => audit.requests(it, { since })));
    return logs.flat().toSorted((a, b) => a.time - b.time);
  }

  /** When the app last sent a write other than its Lease, in epoch milliseconds. */
  get lastWriteAt(): number {
    const times = this.replicas.map(({ proxy }) => proxy.lastRequest({ write: true })?.time);
    return Math.max(...times.map((time) => time ?? 0));
  }

  /** How often a replica has written the Lease with success since a time, in epoch milliseconds. */
  renewalsSince(time: number): number {
    const renewal = { resource: 'leases', verb: 'update' };
    const all = this.replicas.flatMap(({ proxy }) => proxy.requests(renewal));
    return all.filter((it) => it.time >= time && it.serverStatus === 200).length;
  }

  /** The resources that the app is watching. */
  get watching(): Set<string> {
    return new Set(this.proxies.flatMap((proxy) => proxy.watches()).map((it) => it.resource ?? ''));
  }

  /** Leaves the process running, and nothing of the last schedule. */
  async reset(): Promise<void> {
    for (const proxy of this.proxies) proxy.heal();
    for (const policy of this.world.policies) await this.world.place.api.deleteAndWait(policy);
    await this.second?.process.stop();
    await this.second?.close();
    this.second = undefined;
    await until('the app has cleared up', () => Date.now() - this.lastWriteAt > CLEAR_UP_MS);
    await this.#empty();
    for (const proxy of this.proxies) proxy.forgetRequests();
  }

  /** Ends the app in whatever state it is, and removes what it left. */
  async close(): Promise<void> {
    const { api } = this.world.place;
    await Promise.all([...this.replicas.map((it) => it.close()), this.downstream.stop()]);
    for (const policy of this.world.policies) {
      if (await api.tryGet(policy)) await api.patch(policy, { metadata: { finalizers: null } });
      await api.delete(policy);
    }
    await api.installCrds(customCrds(groupOf(this.name)));
    await this.#empty();
  }

  /** No garbage collector runs, so owned objects are deleted here too. */
  async #empty(): Promise<void> {
    const { world, story } = this;
    await world.deleteWebhookConfigurations();
    await Promise.all(story.kinds.map((kind) => world.deleteAll(world.kind(kind))));
    const stored = await Promise.all(story.stored.map((kind) => listStored(world, kind)));
    await Promise.all(stored.flat().map((object) => world.place.api.delete(object)));
  }
}
