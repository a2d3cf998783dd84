import { CONTROL_PLANE_MISHAPS } from './control-plane.ts';
import { LEADER_MISHAPS } from './leaders.ts';
import type { Mishap } from './mishap.ts';
import { PRESSURE_MISHAPS } from './pressure.ts';
import { RESTORE_MISHAPS } from './restore.ts';
import { WATCH_MISHAPS } from './watches.ts';
import { WRITE_MISHAPS } from './writes.ts';

export const MISHAPS: readonly Mishap[] = [
  ...WRITE_MISHAPS,
  ...WATCH_MISHAPS,
  ...CONTROL_PLANE_MISHAPS,
  ...LEADER_MISHAPS,
  ...PRESSURE_MISHAPS,
  ...RESTORE_MISHAPS,
];
