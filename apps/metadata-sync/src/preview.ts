// Pure: a target's plan, as the `plan` command shows it.
import {
  compareText,
  counted,
  describeRef,
  refOf,
  type ObjectRef,
  type PlannedAction,
  type Preview,
} from '@trueup/core';
import { describeKey } from './keys/section.ts';
import { patchFor } from './plan.ts';
import type { PlannedBlock, TargetPlan } from './targets/planner.ts';
import { rollingOf } from './targets/templates.ts';
import type { Target } from './targets/view.ts';

export function previewOf(target: Target, { blocks, problems }: TargetPlan): Preview {
  const due = blocks.filter((block) => block.edits.length > 0);
  if (due.length === 0) return { actions: [], problems };
  const rolls = due.some(({ outcome }) => outcome !== undefined);
  const edits = due.flatMap((block) => block.edits);
  const joins = [...new Set(due.flatMap(({ moves }) => moves?.joins ?? []))];
  const leaves = [...new Set(due.flatMap(({ moves }) => moves?.leaves ?? []))];
  const action: PlannedAction = {
    action: 'update',
    object: refOf(target),
    changes: edits.map(({ map, key, before, value }) => ({
      field: [...map, key].join('.'),
      before,
      after: value ?? undefined,
    })),
    notes: [
      ...new Set(due.flatMap(notesOn)),
      ...joins.map((by) => `joins ${by}`),
      ...leaves.map((by) => `leaves ${by}`),
      ...(rolls ? [`would roll: ${rollingOf(target)}`] : []),
    ],
    details: { patch: patchFor(edits), rolls, joins, leaves },
  };
  return { actions: [action], problems };
}

export function rolloutSummary(workloads: readonly ObjectRef[]): string[] {
  if (workloads.length === 0) return [];
  const names = workloads.map(describeRef).toSorted(compareText);
  return [`${counted(names.length, 'workload')} would roll: ${names.join(', ')}`];
}

function notesOn({ path, source, decisions, effect }: PlannedBlock): string[] {
  return [
    source ? `from ${describeRef(refOf(source))}` : 'pruned: the policy gives it no source',
    ...decisions
      .filter(({ step }) => step === 'adopt' || step === 'release')
      .map((one) => `${one.step}s the ${describeKey(one)} in ${path.text}`),
    ...(effect === 'unknown'
      ? [
          `the effect of writing ${path.text} is not known: its controller may restart or replace something`,
        ]
      : []),
  ];
}
