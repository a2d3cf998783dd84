// Pure: whatever is in a report's place -> what the app may rely on of it.
import { compareVersions, fieldAt, type KubeObject } from '@trueup/core';
import type * as z from 'zod';
import {
  contentSchema,
  FORMAT_VERSION,
  type History,
  type Report,
  type ReportContent,
} from './format.ts';

/** A newer version's CRD may give any field another type. */
export function isNewerFormat({ formatVersion = FORMAT_VERSION }: Report): boolean {
  return formatVersion > FORMAT_VERSION;
}

/** What earlier work on a parent has left behind. */
export type StoredReport = Omit<ReportContent, 'formatVersion' | 'policy' | 'parent'> & {
  /** The report's own. */
  readonly resourceVersion: string;
};

/**
 * Undefined unless it is this very parent's report, in a known format. A damaged field is left out,
 * so it is worked out afresh from the cluster.
 */
export function readStored(
  report: Report | undefined,
  parent: KubeObject,
): StoredReport | undefined {
  if (!report || isNewerFormat(report)) return undefined;
  if (fieldAt(report, ['parent', 'uid']) !== parent.metadata.uid) return undefined;
  const { shape } = contentSchema;
  const { resourceVersion } = report.metadata;
  const { basis = '', members = [] } = valid(shape.tracking, report.tracking) ?? {};
  return {
    resourceVersion,
    relatedObjects: valid(shape.relatedObjects, report.relatedObjects) ?? [],
    total: valid(shape.total, report.total) ?? 0,
    findings: valid(shape.findings, report.findings) ?? [],
    findingCount: valid(shape.findingCount, report.findingCount) ?? 0,
    tracking: { basis, members: members.filter((one) => !isLost(one, resourceVersion)) },
  };
}

/**
 * A report can only record versions that came before its own. A later one was lost in a restore of
 * etcd, and stays false when the cluster reaches that number again.
 */
function isLost(history: History, reportVersion: string): boolean {
  return (compareVersions(history.resourceVersion, reportVersion) ?? 0) > 0;
}

function valid<T>(schema: z.ZodType<T>, value: unknown): T | undefined {
  return schema.safeParse(value).data;
}
