import { hash } from 'node:crypto';
import type { ObjectRef, UidRef } from '@trueup/core';
import { identityOf } from '@trueup/core/policy';
import { contentSchema, REPORT_KIND, type Report } from './format.ts';

const LONGEST_STEM = 100;
const HASH_LENGTH = 16;

/**
 * The stem is for people. The hash tells apart all that the stem loses: the kind, characters that
 * a report's name cannot hold, and where the policy's name ends.
 */
export function reportName(policy: string, parent: ObjectRef): string {
  const stem = `${policy}-${parent.name}`
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, LONGEST_STEM)
    .replace(/^-|-$/g, '');
  return `${stem}-${hash('sha256', `${policy} ${identityOf(parent)}`).slice(0, HASH_LENGTH)}`;
}

export function reportRef(policy: string, parent: ObjectRef, systemNamespace: string): ObjectRef {
  const namespace = parent.namespace ?? systemNamespace;
  return { ...REPORT_KIND, namespace, name: reportName(policy, parent) };
}

/** A report is the app's own if its name is the one that its policy and parent give. */
export function isOwn(report: Report): report is Report & { policy: string; parent: UidRef } {
  const { policy, metadata } = report;
  const parent = contentSchema.shape.parent.safeParse(report.parent).data;
  if (typeof policy !== 'string' || !parent) return false;
  const isAtHome = parent.namespace === undefined || parent.namespace === metadata.namespace;
  return isAtHome && metadata.name === reportName(policy, parent);
}
