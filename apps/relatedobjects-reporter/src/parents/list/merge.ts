// Pure: a parent's list and its members -> the list that `Write` wants.
import { isSameKind, type KubeObject } from '@trueup/core';
import {
  identityOf,
  sortedByIdentity,
  toOpenShiftReference,
  type ObjectReference,
} from '@trueup/core/policy';
import type { ParentStatus } from '../../policy.ts';
import type { ObservedParent } from '../observed.ts';
import { readEntry, readList, type ListEntry } from './read.ts';

type Shape = ParentStatus['shape'];

const SHAPE_FIELDS = {
  ObjectReference: ['apiVersion', 'kind', 'namespace', 'name', 'uid', 'resourceVersion'],
  OpenShift: ['group', 'resource', 'namespace', 'name'],
} as const satisfies Record<Shape, readonly string[]>;

export interface ListWrite {
  readonly settings: ParentStatus;
  readonly listed: readonly ObjectReference[];
  readonly before: readonly ListEntry[];
  readonly after: readonly ListEntry[];
}

/**
 * Undefined if the entries of the policy's kinds are right. The others are never a reason to
 * write, so that writers of different kinds can share a list.
 */
export function mergeList(
  before: readonly ListEntry[],
  listed: readonly ObjectReference[],
  settings: ParentStatus,
  seen: ObservedParent,
): ListWrite | undefined {
  const ours = before.filter((entry) => entry.target);
  const present = new Map(ours.map((entry) => [entry.target?.id, entry]));
  const wanted = new Map<string | undefined, ListEntry>();
  for (const reference of listed) {
    const entry = entryFor(reference, settings, seen);
    const stored = present.get(entry?.target?.id);
    if (entry)
      wanted.set(
        entry.target?.id,
        stored && isSame(stored, entry, settings.shape) ? stored : entry,
      );
  }
  const versions = new Map(
    seen.stored?.relatedObjects.map((entry) => [identityOf(entry), entry.resourceVersion]),
  );
  for (const [id, entry] of present) {
    if (wanted.has(id) || !entry.target) continue;
    const version = versions.get(entry.target.id) ?? entry.mention.resourceVersion;
    if (seen.presenceOf(entry.target.ref, version) === 'unknown') wanted.set(id, entry);
  }
  const sorted = inOrder([...wanted.values()]);
  if (sorted.length === ours.length && sorted.every((entry, index) => entry === ours[index]))
    return undefined;
  const after = inOrder([...before.filter((entry) => !entry.target), ...sorted]);
  return { settings, listed, before, after };
}

/** Whether the server has kept a write. What has left since is the next plan's business. */
export function holdsList(written: KubeObject, write: ListWrite, seen: ObservedParent): boolean {
  const kept = readList(written, write.settings, seen.kinds);
  const atWrite: ObservedParent = { ...seen, presenceOf: () => 'unknown' };
  return kept.type === 'list' && !mergeList(kept.entries, write.listed, write.settings, atWrite);
}

/** Undefined if the shape needs the resource of a kind that has not been found. */
function entryFor(
  reference: ObjectReference,
  settings: ParentStatus,
  { parent, kinds }: ObservedParent,
): ListEntry | undefined {
  const resource = kinds.find((kind) => kind.resource && isSameKind(kind, reference))?.resource;
  const fields =
    settings.shape === 'OpenShift'
      ? resource && toOpenShiftReference(resource, reference)
      : reference;
  const read = readEntry(fields, parent, settings, kinds);
  return read.type === 'entry' ? read.entry : undefined;
}

function isSame(a: ListEntry, b: ListEntry, shape: Shape): boolean {
  return SHAPE_FIELDS[shape].every((name) => (a.fields[name] ?? '') === (b.fields[name] ?? ''));
}

function inOrder(entries: readonly ListEntry[]): ListEntry[] {
  return sortedByIdentity(entries.map((entry) => [entry.order, entry]));
}
