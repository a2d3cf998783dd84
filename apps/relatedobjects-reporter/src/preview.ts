// Pure: a situation -> what `plan` shows of it.
import {
  counted,
  describeRef,
  identityOf,
  refOf,
  type FieldChange,
  type ObjectReference,
  type PlannedAction,
  type Preview,
} from '@trueup/core';
import type { Entry } from './list/read.ts';
import { plan, type Plan } from './plan.ts';
import { changeReport } from './report/change.ts';
import type { Scene, Situation } from './survey.ts';

export function previewOf(situation: Situation): Preview {
  switch (situation.type) {
    case 'parent':
      return previewParent(situation);
    case 'unwanted':
      return {
        actions: [
          { action: 'delete', object: refOf(situation.report), notes: [situation.because] },
        ],
      };
    case 'unknown':
      return { actions: [], problems: situation.problems };
    case 'nothing':
      return { actions: [] };
  }
}

/** A command sees one moment, so it takes whatever is wrong now to last. */
function previewParent(scene: Scene): Preview {
  const { seen, place, occupant } = scene;
  const planned = plan(seen, () => true);
  const change = changeReport(planned.report, seen.parent, place, occupant);
  const problems = [...scene.problems, ...planned.problems];
  const actions: PlannedAction[] = [];
  if (change.type === 'barred') problems.push(change.problem);
  if (change.type === 'write' || planned.findings.length > 0) {
    const verb = occupant ? 'update' : 'create';
    actions.push(reportAction(change.type === 'write' ? verb : 'keep', scene, planned));
  }
  if (planned.list) {
    const { before, after } = planned.list;
    const changes = diff(
      seen.spec.parentStatus?.field ?? '',
      entryLines(before),
      entryLines(after),
    );
    const notes = changes.length > 0 ? [] : ['the entries would be sorted'];
    actions.push({ action: 'update', object: refOf(seen.parent), changes, notes });
  }
  return { actions, problems };
}

function reportAction(
  action: PlannedAction['action'],
  { seen, place, occupant }: Scene,
  { report, findings }: Plan,
): PlannedAction {
  const { parent, relatedObjects, total } = report;
  const [before, after] = [occupant?.relatedObjects ?? [], relatedObjects];
  return {
    action,
    object: place,
    changes:
      action === 'keep' ? [] : diff('relatedObjects', memberLines(before), memberLines(after)),
    notes: [
      `${describeRef(refOf(seen.parent))} has ${counted(total, 'member')}`,
      ...findings.map(({ type, object, message }) => `${type}: ${object}: ${message}`),
    ],
    details: { parent, total, findings },
  };
}

type Lines = ReadonlyMap<string, string>;

function memberLines(references: readonly ObjectReference[]): Lines {
  return new Map(references.map((one) => [identityOf(one), describe(describeRef(one), one)]));
}

/** A second entry for one object gets a key of its own, so that its removal shows. */
function entryLines(entries: readonly Entry[]): Lines {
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
