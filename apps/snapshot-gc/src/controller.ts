import {
  fieldAt,
  InvalidSpecError,
  parseDuration,
  type Attempt,
  type Flags,
  type KubeObject,
  type ObjectRef,
  type Outcome,
  type PolicyContext,
  type PolicyController,
  type Preview,
  type RequestResult,
  type StatusReport,
} from '@trueup/core';
import { requestSchema } from './approval/format.ts';
import { HoldHistory } from './approval/history.ts';
import { release } from './approval/release.ts';
import { Census, GATHER_MS } from './census.ts';
import { Collector } from './collector.ts';
import type { OwnDeletions } from './deletions.ts';
import { objectOf } from './findings.ts';
import { POLICY_BRAKE_KEY, PolicyBrake } from './policy-brake/brake.ts';
import { isHeldWhole } from './policy-brake/plan.ts';
import type { HoldStatus, Spec } from './policy.ts';
import { awaitClusters, previewScope } from './preview.ts';
import type { Receipts } from './receipts/receipts.ts';
import type { RemoteClusters } from './remote/clusters.ts';
import { report } from './report.ts';
import type { Scope } from './scope.ts';
import { placeOf, stateName, WHOLE_POLICY } from './state/format.ts';
import { StateStore, stateView } from './state/store.ts';
import type { Tools } from './tools.ts';

/** What all policies share. */
export interface Services {
  readonly flags: Flags;
  readonly remotes: RemoteClusters;
  readonly receipts: Receipts;
  readonly ownDeletions: OwnDeletions;
  readonly onDeleted: () => void;
}

/**
 * One policy. A key is a scope: the records of one namespace whose backing is in one cluster. One
 * more stands for the brake on the whole policy.
 */
export class GcController implements PolicyController {
  readonly #collectors = new Map<string, Collector>();
  readonly #tools: Tools;
  readonly #summaries: string[] = [];
  #clustersAnswered: Promise<void> | undefined;

  private constructor(context: PolicyContext<Spec>, { flags, remotes, ...services }: Services) {
    const { client, policy, dryRun } = context;
    const namespace = flags.systemNamespace;
    // `plan` works with no CRD installed.
    const watch = context.watch(stateView(namespace), dryRun ? 'optional' : 'required');
    const census = new Census(context, remotes, services.ownDeletions);
    const store = { client, watch, namespace, policy: policy.name, dryRun };
    const policyBrake = new PolicyBrake(
      context,
      census,
      new StateStore(store, WHOLE_POLICY),
      (scope) => this.#collectorOf(scope).share(),
    );
    this.#tools = {
      ...services,
      context,
      census,
      store,
      policyBrake,
      holds: new HoldHistory(),
      rules: {
        graceMs: parseDuration(policy.spec.gracePeriod) ?? Infinity,
        brake: policy.spec.brake,
      },
      width: flags.concurrency,
    };
    census.foreignDeletions.listeners.add((scope, tenure) => {
      const own = this.#collectors.get(scope.key)?.store;
      own?.discount(1, tenure);
      if (own && !isHeldWhole(own.read().recalled)) policyBrake.discount(1, tenure);
      policyBrake.touch(scope);
      context.enqueueAfter(scope.key, GATHER_MS);
    });
    watch.onChange((_key, before, after) => this.#noticeState(after ?? before, flags));
    for (const object of watch.values()) this.#noticeState(object, flags);
  }

  static async open(context: PolicyContext<Spec>, services: Services): Promise<GcController> {
    const { records, backing } = context.policy.spec;
    if (backing.cluster && !(await context.client.discovery.resolve(records)).namespaced)
      throw new InvalidSpecError(
        `spec.backing.cluster: the Secret is in the record's namespace, and ${records.kind} has none`,
      );
    return new GcController(context, services);
  }

  get scopes(): ReadonlyMap<string, Scope> {
    return this.#tools.census.scopes;
  }

  get holds(): readonly HoldStatus[] {
    return this.#tools.holds.publish();
  }

  keys(): Iterable<string> {
    return [...this.scopes.keys(), POLICY_BRAKE_KEY];
  }

  objectOf(key: string): ObjectRef | undefined {
    const scope = this.scopes.get(key);
    return scope && objectOf(scope.place);
  }

  async reconcile(key: string, attempt: Attempt): Promise<Outcome> {
    const { census, policyBrake } = this.#tools;
    if (key === POLICY_BRAKE_KEY) return policyBrake.reconcile();
    const scope = this.scopes.get(key);
    const outcome = scope && (await this.#collectorOf(scope).reconcile(attempt));
    if (outcome && outcome.type !== 'finished') return outcome;
    if (scope?.entries.size === 0) {
      this.#collectors.delete(key);
      census.scopes.delete(key);
      policyBrake.touch(scope);
    }
    return { type: 'done' };
  }

  async preview(key: string): Promise<Preview> {
    const scope = this.scopes.get(key);
    if (!scope) return { actions: [] };
    this.#clustersAnswered ??= awaitClusters(this.scopes.values(), this.#tools.context.clock);
    await this.#clustersAnswered;
    const { summary, ...preview } = previewScope(this.#tools, this.#collectorOf(scope));
    if (summary) this.#summaries.push(summary);
    return preview;
  }

  previewSummary(): readonly string[] {
    return this.#summaries.toSorted();
  }

  status(): StatusReport {
    return report([...this.#collectors.values()], this.holds, this.#tools.context.dryRun);
  }

  async request(payload: unknown): Promise<RequestResult> {
    const request = requestSchema.safeParse(payload).data;
    if (!request) return { ok: false, message: 'the request is not an approval' };
    if ('approve' in request) return release(this.#tools, this.#collectors, request.approve);
    const page = this.#tools.holds.list(request.list);
    return { ok: true, message: JSON.stringify(page) };
  }

  #collectorOf(scope: Scope): Collector {
    const collector = this.#collectors.get(scope.key) ?? new Collector(this.#tools, scope);
    this.#collectors.set(scope.key, collector);
    return collector;
  }

  /** Stored state is work even where no record is left, unless its namespace is not watched. */
  #noticeState(object: KubeObject | undefined, { namespaces }: Flags): void {
    const { context, census, policyBrake } = this.#tools;
    const { name } = context.policy;
    const place = object && placeOf(object);
    if (!place || fieldAt(object, ['metadata', 'name']) !== stateName(name, place)) return;
    if (place.namespace === WHOLE_POLICY.namespace) return context.enqueue(POLICY_BRAKE_KEY);
    if (place.namespace !== '' && namespaces && !namespaces.includes(place.namespace))
      return policyBrake.noteUnwatched();
    const scope = census.scopeAt(place);
    policyBrake.touch(scope);
    context.enqueue(scope.key);
  }
}
