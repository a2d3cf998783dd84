import {
  ApiError,
  describeRef,
  refOf,
  type Attempt,
  type Blocked,
  type Guarded,
  type KubeObject,
  type PolicyContext,
} from '@trueup/core';
import { digestOf } from './digest.ts';
import { mergeList, type ListChange } from './list/merge.ts';
import { listPatch } from './list/patch.ts';
import { readList } from './list/read.ts';
import type { ReporterMetrics, WriteTarget } from './metrics.ts';
import type { Plan } from './plan.ts';
import type { Spec } from './policy.ts';
import { shows, type ReportChange } from './report/change.ts';
import { REPORT_KIND, type Report } from './report/format.ts';
import type { Seen } from './seen.ts';
import type { Survey } from './survey.ts';

const ADVICE = 'if an operator keeps this list, set spec.parentStatus.mode to Audit';

type ReportWrite = Extract<ReportChange, { type: 'write' }>;

/** One policy's writes. Each gives what stands in its way, if anything does. */
export class Writer {
  readonly #context: PolicyContext<Spec>;
  readonly #survey: Survey;
  readonly #metrics: ReporterMetrics;

  constructor(context: PolicyContext<Spec>, survey: Survey, metrics: ReporterMetrics) {
    this.#context = context;
    this.#survey = survey;
    this.#metrics = metrics;
  }

  async keepReport(
    parent: KubeObject,
    change: ReportChange,
    attempt: Attempt,
  ): Promise<Blocked | undefined> {
    const { writes } = this.#context;
    const about = { object: refOf(parent), part: 'report' };
    if (change.type !== 'write') return writes.atRest(about);
    const { body, place, before } = change;
    const intent = { ...about, goal: digestOf(body), advice: `it concerns ${describeRef(place)}` };
    const result = await writes.attempt(intent, async () => {
      const written = await this.#send(change);
      if (!written) return true;
      this.#survey.reports.accept(written);
      this.#count('report');
      attempt.log.info(
        { object: describeRef(place), members: body.total, findings: body.findingCount },
        before ? 'updated the report' : 'created the report',
      );
      return shows(written, body);
    });
    return obstacleOf(result);
  }

  async keepList(
    seen: Seen,
    { list, report }: Plan,
    attempt: Attempt,
  ): Promise<Blocked | undefined> {
    const { writes, client } = this.#context;
    const { parent, spec, kinds } = seen;
    const about = { object: refOf(parent), part: 'list' };
    const { parentStatus } = spec;
    if (!list || !parentStatus) return writes.atRest(about);
    const path = parentStatus.field.split('.');
    const intent = { ...about, goal: goalOf(list), paths: [path], advice: ADVICE };
    const result = await writes.attempt(intent, async () => {
      const entries = list.after.map((entry) => entry.fields);
      const { operations, resourceVersion } = listPatch(parent, path, entries);
      const written = await client.jsonPatch(about.object, operations, {
        subresource: 'status',
        resourceVersion,
      });
      const kept = readList(written, parentStatus, kinds);
      const isKept =
        kept.type === 'list' &&
        mergeList(kept.entries, report.relatedObjects, parentStatus, {
          ...seen,
          // Only the write is judged here. What has left since is the next reconcile's business.
          presenceOf: () => 'unknown',
        }) === undefined;
      this.#survey.parents.watch.accept(written);
      this.#count('parent');
      attempt.log.info(
        { object: describeRef(about.object), entries: entries.length },
        `wrote ${parentStatus.field}`,
      );
      return isKept;
    });
    return obstacleOf(result);
  }

  async deleteReport(report: Report, because: string, attempt: Attempt): Promise<void> {
    if (report.metadata.deletionTimestamp) return;
    const { client, writes } = this.#context;
    // If the parent is selected again, making its report anew answers no rival.
    if (report.parent) writes.wrote({ object: report.parent, part: 'report', goal: 'none' });
    if ((await client.delete(refOf(report))) === 'gone') return;
    this.#count('report');
    attempt.log.info({ object: describeRef(refOf(report)) }, `deleted the report: ${because}`);
  }

  /** Undefined if the namespace is being deleted, in which case the parent is about to go too. */
  async #send({ place, before, body }: ReportWrite): Promise<Report | undefined> {
    const { client } = this.#context;
    const { namespace, name } = place;
    if (before) {
      const { resourceVersion } = before.metadata;
      return client.patch(refOf(before), body, { resourceVersion });
    }
    try {
      return await client.create({
        ...REPORT_KIND,
        ...body,
        metadata: { ...body.metadata, namespace, name },
      });
    } catch (error) {
      const causes = error instanceof ApiError ? error.causes : [];
      if (causes.some(({ reason }) => reason === 'NamespaceTerminating')) return undefined;
      throw error;
    }
  }

  #count(target: WriteTarget): void {
    this.#metrics.writes.inc({ policy: this.#context.policy.name, target });
  }
}

/** Others' entries are no part of it, or a rival that changes its own would hide the fight. */
function goalOf({ after }: ListChange): string {
  const ours = after.filter((entry) => entry.target);
  return digestOf(ours.map(({ order, mention }) => [order, mention.uid, mention.resourceVersion]));
}

function obstacleOf(result: Guarded): Blocked | undefined {
  return result.type === 'blocked' ? result : result.contested;
}
