import { expect, test } from 'vitest';
import { HEALTH_LAG_MS, HealthJudge } from './health.ts';
import { differences } from './state.ts';

const TEAM = 'Pod/web.metadata.labels.team';
const condition = (type) => `policy.status.conditions.${type}.status`;
const RIGHT = { 'policy.isObserved': true, [condition('Ready')]: 'True', [TEAM]: 'blue' };
const WRONG = { ...RIGHT, [TEAM]: 'red' };
const LATE = HEALTH_LAG_MS + 1;
const stateOf = (paths) => new Map(Object.entries(paths));

/** The verdict after the last of these looks, each a time and what was seen. */
function verdict(...looks) {
  const judge = new HealthJudge((state) => differences(state, stateOf(RIGHT)));
  return looks.map(([now, paths]) => judge.look(stateOf(paths), now)).at(-1);
}

test('a healthy status may trail a wrong cluster, but not for long', () => {
  expect(verdict([0, WRONG], [HEALTH_LAG_MS, WRONG])).toEqual([]);
  expect(verdict([0, WRONG], [LATE, WRONG])).toEqual([`${TEAM} is "red", not "blue"`]);
});

test('the time starts again when the cluster is right or the status says otherwise', () => {
  for (const honest of [RIGHT, { ...WRONG, [condition('Ready')]: 'False' }])
    expect(verdict([0, WRONG], [1, honest], [LATE, WRONG])).toEqual([]);
});

test.for([
  ['not Ready', { ...WRONG, [condition('Ready')]: 'False' }],
  ['Degraded', { ...WRONG, [condition('Degraded')]: 'True' }],
  ['not Enforcing', { ...WRONG, [condition('Enforcing')]: 'False' }],
  ['of an older generation', { ...WRONG, 'policy.isObserved': false }],
  ['beside a second policy that is not Ready', { ...WRONG, 'second.isObserved': true }],
  ['gone with its policy', { [TEAM]: 'red' }],
  ['wrong only in a count', { ...RIGHT, 'policy.status.targets': 7 }],
])('a status that is %s misleads no one about objects', ([, paths]) => {
  expect(verdict([0, paths], [LATE, paths])).toEqual([]);
});
