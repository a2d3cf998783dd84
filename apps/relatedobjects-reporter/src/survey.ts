import {
  isSameKind,
  keyOf,
  refOf,
  toKey,
  type AppContext,
  type KubeObject,
  type ObjectRef,
  type PolicyContext,
  type Problem,
  type Selected,
} from '@trueup/core';
import { linkKey, strayKey, subjectOf } from './keys.ts';
import { Members } from './members/members.ts';
import { failure } from './members/source.ts';
import type { Spec } from './policy.ts';
import type { Report } from './report/format.ts';
import { isOwn, reportRef } from './report/naming.ts';
import { Reports } from './report/reports.ts';
import { readStored } from './report/stored.ts';
import type { Seen } from './seen.ts';
import { SubresourceProbe } from './subresource-probe.ts';

/** A selected parent. */
export interface Scene {
  readonly type: 'parent';
  readonly seen: Seen;
  /** Where its report belongs, and whatever is there. */
  readonly place: ObjectRef;
  readonly occupant: Report | undefined;
  readonly problems: readonly Problem[];
  /** Something may change for it with no event. */
  readonly needsRecheck: boolean;
}

export type Situation =
  | Scene
  | { readonly type: 'unwanted'; readonly report: Report; readonly because: string }
  /** No verdict, so all stays as it is. */
  | {
      readonly type: 'unknown';
      readonly problems: readonly Problem[];
      readonly needsRecheck?: true;
    }
  | { readonly type: 'nothing' };

const NOTHING: Situation = { type: 'nothing' };

/** One policy's watches, and what they show for each queue key. It never writes. */
export class Survey {
  readonly parents: Selected;
  readonly members: Members;
  readonly reports: Reports;
  readonly #context: PolicyContext<Spec>;
  readonly #systemNamespace: string;
  readonly #probe: SubresourceProbe;

  private constructor(
    app: AppContext<Spec>,
    context: PolicyContext<Spec>,
    parents: Selected,
    members: Members,
  ) {
    // `plan` needs no CRD installed.
    const need = app.mode === 'run' ? 'required' : 'optional';
    this.reports = new Reports(app.flags, (view) => context.watch(view, need));
    this.parents = parents;
    this.members = members;
    this.#context = context;
    this.#systemNamespace = app.flags.systemNamespace;
    this.#probe = new SubresourceProbe(context, context.policy.spec.parent);
  }

  static async open(app: AppContext<Spec>, context: PolicyContext<Spec>): Promise<Survey> {
    const { parent, parentStatus, track } = context.policy.spec;
    const fields = parentStatus ? [parentStatus.field.split('.')] : [];
    const parents = context.select(parent, { at: 'spec.parent', fields });
    // Other policies decide whether this one's lists are part of a cycle.
    if (track === 'Observed') app.policies.onChange(() => context.enqueueAll(), context.signal);
    return new Survey(app, context, parents, await Members.open(app, context, parents));
  }

  *keys(): Generator<string> {
    yield* this.parents.watch.keys();
    for (const report of this.reports.all()) yield* this.keysFor(report);
    for (const [index, source] of this.members.sources.entries()) {
      for (const key of source.watch.keys()) if (source.linkProblem(key)) yield linkKey(index, key);
    }
  }

  /** The key under which one of this policy's reports is looked after. */
  keysFor(report: Report): string[] {
    const { name, spec } = this.#context.policy;
    if (report.policy !== name || !isOwn(report)) return [];
    const { parent, metadata } = report;
    const isInPlace =
      isSameKind(parent, spec.parent) && this.#placeOf(parent).namespace === metadata.namespace;
    return [isInPlace ? toKey(parent.namespace, parent.name) : strayKey(keyOf(report))];
  }

  objectOf(queueKey: string): ObjectRef | undefined {
    const subject = subjectOf(queueKey);
    if (subject.type === 'parent') return this.parents.watch.refFor(subject.key);
    const report = subject.type === 'stray' ? this.reports.get(subject.key) : undefined;
    return report && refOf(report);
  }

  async look(queueKey: string): Promise<Situation> {
    const subject = subjectOf(queueKey);
    if (subject.type === 'parent') return this.#lookAtParent(subject.key);
    if (subject.type === 'link') {
      const problem = this.members.sources[subject.source]?.linkProblem(subject.key);
      return problem ? { type: 'unknown', problems: [problem] } : NOTHING;
    }
    const report = this.reports.get(subject.key);
    if (!report || !this.keysFor(report).includes(queueKey)) return NOTHING;
    return { type: 'unwanted', report, because: 'the policy no longer has such a parent' };
  }

  async #lookAtParent(key: string): Promise<Situation> {
    const isWritten = this.#context.policy.spec.parentStatus?.mode === 'Write';
    const needsStatus = isWritten && this.parents.watch.get(key);
    const hasStatus = needsStatus ? await this.#probe.hasStatus() : true;
    const found = this.parents.lookup(key);
    switch (found.type) {
      case 'selected':
        return this.#scene(found.object, hasStatus);
      case 'failed':
        return { type: 'unknown', problems: [failure(found.object, found.message)] };
      case 'unknown':
        return { type: 'unknown', problems: [] };
      case 'absent':
      case 'unselected':
        return this.#lookAtLeftover(key);
    }
  }

  /** A report's history cannot be had again, so it is given up only after a live read. */
  async #lookAtLeftover(key: string): Promise<Situation> {
    const { watch } = this.parents;
    const ref = watch.refFor(key);
    const report = this.reports.at(this.#placeOf(ref));
    if (!report || !isOwn(report)) return NOTHING;
    const live = await this.#context.client.find(ref, { metadataOnly: watch.metadataOnly });
    if (!live) return { type: 'unwanted', report, because: 'its parent has gone' };
    if (this.parents.judge(watch.project(live)).type === 'unselected')
      return { type: 'unwanted', report, because: 'its parent is no longer selected' };
    return { type: 'unknown', problems: [], needsRecheck: true };
  }

  #scene(parent: KubeObject, hasStatusSubresource: boolean): Scene {
    const { name: policy, spec } = this.#context.policy;
    const place = this.#placeOf(refOf(parent));
    const occupant = this.reports.at(place);
    const stored = readStored(occupant, parent);
    const { members, problems, isLagging } = this.members.gather(parent, stored);
    const seen: Seen = {
      policy,
      spec,
      parent,
      isParentLive: this.parents.watch.state.type === 'synced',
      hasStatusSubresource,
      stored,
      members,
      kinds: this.members.kinds(),
      presenceOf: (ref, version) => this.members.presenceOf(ref, parent, version),
    };
    const needsRecheck = isLagging || !hasStatusSubresource;
    return { type: 'parent', seen, place, occupant, problems, needsRecheck };
  }

  #placeOf(parent: ObjectRef): ObjectRef {
    return reportRef(this.#context.policy.name, parent, this.#systemNamespace);
  }
}
