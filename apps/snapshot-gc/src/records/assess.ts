// Pure: what is seen of one record, its gate and its backing objects -> its state.
import { entryOf } from '@trueup/core';
import type { GateState } from '../backing/gate.ts';
import type { Observation } from '../backing/observe.ts';
import { KEEP_ANNOTATION } from '../policy.ts';
import type { Assessment, TrackedRecord } from './scope.ts';

const PRESENT: Assessment = { state: 'present' };
const ORPHANED: Assessment = { state: 'orphaned' };
const UNSEEN: Assessment = { state: 'unknown' };
const EXEMPT: Assessment = { state: 'exempt' };
const TERMINATING: Assessment = { state: 'terminating' };

export function assess(
  { object, unsure, isDeleted }: Pick<TrackedRecord, 'object' | 'unsure' | 'isDeleted'>,
  backing: Observation,
  gate: GateState | undefined,
): Assessment {
  const { deletionTimestamp, annotations } = object.metadata;
  if (isDeleted || deletionTimestamp !== undefined) return TERMINATING;
  if (unsure) return { state: 'unknown', cause: unsure.message };
  if (backing.type === 'present') return PRESENT;
  if (entryOf(annotations, KEEP_ANNOTATION) === 'true') return EXEMPT;
  if (gate?.type === 'closed') return { state: 'gated', cause: gate.cause };
  if (gate?.type === 'unknown') return { state: 'unknown', cause: gate.cause };
  if (backing.type === 'absent') return ORPHANED;
  return backing.cause === undefined ? UNSEEN : { state: 'unknown', cause: backing.cause };
}
