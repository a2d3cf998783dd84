// Plays the campaign's cases without faults, again and again, each time under new names.
import { setTimeout as sleep } from 'node:timers/promises';
import type { AppName, Cluster } from '@trueup/testkit';
import { SYSTEM_NAMESPACE, eventually, runApp, waitForReady } from '@trueup/testkit';
import type { Bundles } from '../faults/bundles.ts';
import { POLICY_KINDS } from '../faults/cases/case.ts';
import type { Case, Step } from '../faults/cases/case.ts';
import { startWebhooks } from '../faults/cases/webhooks.ts';
import type { Webhooks } from '../faults/cases/webhooks.ts';
import { TRUEUP_API, World, neighboursOf } from '../faults/cases/world.ts';
import type { Place } from '../faults/cases/world.ts';
import { listStored, readState, unmet } from '../faults/judge/state.ts';

/** Each step gets this long before it is checked, which also keeps the soak light. */
const PACE_MS = 1500;
/** Objects that come and go in each round beside the case's own. */
const CROWD = 25;
/** Policies that stay after their round, beside the one that lasts the whole run. */
const MOST_KEPT = 3;
/** One policy in this many goes as soon as its round is over, while older ones stay. */
const NEWEST_GOES_EVERY = 5;
const ACTOR = 'user-1';

export const SOAK_GROUP = 'soak.example';

export interface Tally {
  policies: number;
  /** Of policies whose round was over. */
  edits: number;
  rounds: number;
  copies: number;
}

/** The objects and policies of one app. */
export class Churn {
  readonly tally: Tally = { policies: 0, edits: 0, rounds: 0, copies: 0 };
  readonly #cluster: Cluster;
  readonly #bundles: Bundles;
  readonly #app: AppName;
  readonly #cases: readonly Case[];
  readonly #webhooks: Promise<Webhooks>;
  /** Oldest first. */
  readonly #kept: Place['policy'][] = [];
  #turn = 0;

  constructor(cluster: Cluster, bundles: Bundles, app: AppName, cases: readonly Case[]) {
    this.#cluster = cluster;
    this.#bundles = bundles;
    this.#app = app;
    this.#cases = cases;
    this.#webhooks = startWebhooks(cluster);
  }

  /**
   * One policy lasts the whole run while its objects come and go. Beside it, policies come, are
   * edited in turn, and go. None of those is left at the end, so that two readings compare.
   */
  async run(durationMs: number): Promise<void> {
    const deadline = Date.now() + durationMs;
    const cycle = async (): Promise<void> => {
      const lastTurn = this.#turn + this.#cases.length;
      while (Date.now() < deadline || this.#turn < lastTurn) await this.#round(this.#turn++);
      await this.#retireDownTo(0);
    };
    const stand = async (): Promise<void> => {
      do await this.#round(0, `${this.#app}-standing`);
      while (Date.now() < deadline);
    };
    await Promise.all([cycle(), stand()]);
  }

  async #round(turn: number, standing?: string): Promise<void> {
    const story = this.#cases[turn % this.#cases.length];
    if (!story) throw new Error(`${this.#app} has no case`);
    const world = await this.#newWorld(story, standing);
    const { api, policy } = world.place;
    for (const [index, step] of story.steps.entries()) {
      await step.act?.(world);
      if (index === 0 && !(await api.tryGet(policy))) {
        await world.createPolicies(story.spec(world), story.secondSpec?.(world));
        this.tally.policies += world.policies.length;
      }
      await this.#finish(world, story, step);
    }
    if (standing) await this.#addCrowd(world, story);
    else if ((turn + 1) % NEWEST_GOES_EVERY === 0)
      for (const newest of world.policies) await api.deleteAndWait(newest);
    await this.#clearAway(world, story);
    if (!standing) await this.#keep(world);
  }

  /** Each edit ends a generation while both older and newer ones run on. */
  async #keep({ policies, place: { api } }: World): Promise<void> {
    for (const policy of policies) if (await api.tryGet(policy)) this.#kept.push(policy);
    for (const kept of this.#kept) {
      const { generation = 1 } = (await api.get(kept)).metadata;
      await api.patch(kept, { spec: { dryRun: generation % 2 === 1 } });
      await waitForReady(this.#cluster, kept);
      this.tally.edits++;
    }
    await this.#retireDownTo(MOST_KEPT);
  }

  async #retireDownTo(count: number): Promise<void> {
    for (const oldest of this.#kept.splice(0, Math.max(0, this.#kept.length - count))) {
      await this.#cluster.user(ACTOR).api.deleteAndWait(oldest);
      await this.#deleteStored(oldest.name);
    }
  }

  /** Receipts are kept for 30 days, and the state of what has gone for an hour. */
  async #deleteStored(policy: string): Promise<void> {
    const { api } = this.#cluster.user(ACTOR);
    const expired = { namespace: SYSTEM_NAMESPACE, labelSelector: `trueup.dev/policy=${policy}` };
    const kinds = new Set(this.#cases.flatMap(({ stored }) => stored));
    for (const kind of kinds.values().filter(({ home }) => home === 'system')) {
      for (const object of await api.list(kind, expired)) await api.delete(object);
    }
  }

  async #finish(world: World, story: Case, step: Step): Promise<void> {
    const args = step.command?.(world);
    const launch = { bundle: this.#bundles.path(this.#app), cluster: this.#cluster, user: ACTOR };
    if (args) await runApp(this.#app, args, launch);
    // The system namespace holds every policy's stored state, so that is not looked at.
    const shared = story.stored.filter(({ home }) => home !== 'namespace');
    const own = { ...story, stored: story.stored.filter((kind) => !shared.includes(kind)) };
    const expect = Object.entries(step.expect).filter(
      ([path]) => !shared.some(({ kind }) => path.startsWith(kind)),
    );
    await eventually(async () => {
      await sleep(PACE_MS);
      const lines = unmet(await readState(world, own), Object.fromEntries(expect));
      if (lines.length > 0) throw new Error(`${story.name}, "${step.says}": ${lines.join('; ')}`);
    });
  }

  /** Copies of one of the case's objects, so that a few bytes kept for each would add up. */
  async #addCrowd(world: World, { watched: [kind] }: Case): Promise<void> {
    const [model] = await world.place.api.list(world.kind(kind), {
      namespace: world.place.namespace,
    });
    const fields = {
      metadata: { labels: model?.metadata.labels },
      ...(model?.spec ? { spec: model.spec } : {}),
    };
    for (let count = 0; count < CROWD; count++) await world.create(kind, `copy-${count}`, fields);
    this.tally.copies += CROWD;
    await sleep(PACE_MS);
  }

  async #newWorld(story: Case, standing: string | undefined): Promise<World> {
    const namespace = `${this.#app}-${this.tally.rounds++}`;
    const neighbours = neighboursOf(story, namespace);
    for (const name of [namespace, ...neighbours.annexes])
      await this.#cluster.api.createNamespace(name);
    return new World({
      api: this.#cluster.user(ACTOR).api,
      exempt: this.#cluster.user(this.#app).api,
      appUser: this.#app,
      namespace,
      ...neighbours,
      webhooks: await this.#webhooks,
      systemNamespace: SYSTEM_NAMESPACE,
      policy: {
        apiVersion: TRUEUP_API,
        kind: POLICY_KINDS[this.#app],
        name: standing ?? namespace,
      },
      group: SOAK_GROUP,
      downstream: this.#cluster.user(this.#app).kubeconfigText,
    });
  }

  /** Does the work of the garbage collector, of the namespace controller and of time. */
  async #clearAway(world: World, story: Case): Promise<void> {
    const { api, policy } = world.place;
    await world.deleteWebhookConfigurations();
    for (const kind of story.kinds.toReversed()) await world.deleteAll(world.kind(kind));
    await sleep(PACE_MS);
    await this.#deleteStored(policy.name);
    for (const kind of story.stored.filter(({ home }) => home === 'namespace')) {
      for (const object of await listStored(world, kind)) await api.delete(object);
    }
    for (const name of world.namespaces) {
      const ref = { apiVersion: 'v1', kind: 'Namespace', name };
      await api.delete(ref);
      await api.update({ ...(await api.get(ref)), spec: {} }, { subresource: 'finalize' });
    }
  }
}
