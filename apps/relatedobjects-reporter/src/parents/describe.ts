// Pure: a parent's plan -> what the `plan` command shows of it.
import { counted, describeRef } from '@trueup/core';
import {
  identityOf,
  type FieldChange,
  type ObjectReference,
  type PlannedAction,
} from '@trueup/core/policy';
import type { ListEntry } from './list/read.ts';
import type { Observed } from './observed.ts';
import type { ParentPlan } from './plan.ts';

export function describeParent({ report, list, content }: ParentPlan, seen: Observed) {
  if (!content || !('parent' in seen)) return [];
  const actions: PlannedAction[] = [];
  const { findings } = content;
  const { parent, relatedObjects, total } = content.report;
  if (report || findings.length > 0) {
    const before = memberLines(seen.report?.relatedObjects ?? []);
    const verb = seen.report ? 'update' : 'create';
    actions.push({
      action: report ? verb : 'keep',
      object: seen.place,
      changes: report ? diff('relatedObjects', before, memberLines(relatedObjects)) : [],
      notes: [
        `${describeRef(parent)} has ${counted(total, 'member')}`,
        ...findings.map(({ type, object, message }) => `${type}: ${object}: ${message}`),
      ],
      details: { parent, total, findings },
    });
  }
  if (list) {
    const changes = diff(list.settings.field, entryLines(list.before), entryLines(list.after));
    const notes = changes.length > 0 ? [] : ['the entries would be sorted'];
    actions.push({ action: 'update', object: parent, changes, notes });
  }
  return actions;
}

type Lines = ReadonlyMap<string, string>;

function memberLines(references: readonly ObjectReference[]): Lines {
  return new Map(references.map((one) => [identityOf(one), describe(describeRef(one), one)]));
}

/** A second entry for one object gets a key of its own, so that its removal shows. */
function entryLines(entries: readonly ListEntry[]): Lines {
  const lines = new Map<string, string>();
  for (const [index, { target, mention }] of entries.entries()) {
    if (!target) continue;
    const key = lines.has(target.id) ? `${target.id} ${index}` : target.id;
    lines.set(key, describe(describeRef(target.ref), mention));
  }
  return lines;
}

function describe(name: string, entry: Partial<Record<'uid' | 'resourceVersion', string>>): string {
  const version = entry.resourceVersion ? [`version ${entry.resourceVersion}`] : [];
  return [name, ...version, ...(entry.uid ? [`uid ${entry.uid}`] : [])].join(', ');
}

function diff(field: string, before: Lines, after: Lines): FieldChange[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .toSorted()
    .map((key) => ({ field, before: before.get(key), after: after.get(key) }))
    .filter((change) => change.before !== change.after);
}
