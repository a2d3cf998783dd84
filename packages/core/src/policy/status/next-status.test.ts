import { expect, test } from 'vitest';
import { eventsBetween, nextStatus, uninstalledStatus } from './next-status.ts';

const problems = (count) =>
  Array.from({ length: count }, (_, n) => ({
    object: `Pod n/p${100 + n}`,
    reason: 'Refused',
    message: 'no',
  }));
const PROGRESSING = { reason: 'Progressing', message: 'starting' };

function status(state = {}, input = {}): any {
  return nextStatus({
    state: {
      fault: undefined,
      isVerdict: true,
      report: { fields: { synced: 3 }, summary: '3 in sync' },
      problems: [],
      ...state,
    },
    stored: undefined,
    generation: 1,
    dryRun: false,
    now: new Date(0),
    ...input,
  });
}

test('problems degrade a policy and leave it Ready; 20 are listed and all are counted', () => {
  expect(status({ problems: problems(25) })).toMatchObject({
    synced: 3,
    observedGeneration: 1,
    problemCount: 25,
    problems: problems(20),
    conditions: [
      { type: 'Ready', status: 'True' },
      { type: 'Degraded', status: 'True', message: '25 problems: Refused' },
    ],
  });
});

test('the same state gives the same status later, and no Event', () => {
  const state = { problems: problems(2) };
  const stored = { ...status(state), lastRequest: { id: 'kept' } };
  const later = status(state, { stored, now: new Date(1e9) });
  expect(later).toEqual(stored);
  expect(eventsBetween(stored, later)).toEqual([]);
});

test('a restart leaves the stored status alone, but a new generation is Progressing', () => {
  const [stored, starting] = [status(), { fault: PROGRESSING, isVerdict: false }];
  expect(status(starting, { stored })).toBeUndefined();
  const next = status(starting, { stored, generation: 2 });
  expect(next.conditions[0]).toMatchObject({
    status: 'False',
    reason: 'Progressing',
    observedGeneration: 2,
  });
  expect(eventsBetween(stored, next)).toEqual([]);
});

test.for([
  [{ fault: { reason: 'Forbidden', message: 'cannot list' } }, 'Warning', 'Forbidden'],
  [{ fault: { reason: 'Suspended', message: 'suspended' } }, 'Normal', 'Suspended'],
  [{ problems: problems(2) }, 'Warning', 'Refused'],
] as const)('a step gives one Event for what is new: %#', ([state, type, reason]) => {
  expect(eventsBetween(status({ problems: problems(1) }), status(state))).toMatchObject([
    { type, reason },
  ]);
});

test('a new summary is an Event only in a dry run', () => {
  const changed = { report: { fields: {}, summary: '4 in sync' } };
  const step = (input) => eventsBetween(status({}, input), status(changed, input));
  expect(step({})).toEqual([]);
  expect(step({ dryRun: true })).toEqual([
    { type: 'Normal', reason: 'DryRun', message: '4 in sync' },
  ]);
});

test('no message or name in a status can drive a terminal, and escaping makes no Event repeat', () => {
  const raw = 'a\u009b2J\u202e\n';
  const escaped = String.raw`a\u009b2J\u202e\n`;
  const state = {
    fault: { reason: 'InvalidSpec', message: raw },
    problems: [{ object: raw, reason: 'Refused', message: raw.repeat(200) }],
  };
  const stored = status(state);
  expect(stored.conditions[0].message).toBe(escaped);
  expect(stored.problems).toEqual([
    { object: escaped, reason: 'Refused', message: `${escaped.repeat(200).slice(0, 1023)}…` },
  ]);
  expect(eventsBetween(stored, status(state, { stored }))).toEqual([]);
});

test("an uninstall makes every condition false, the app's own too, and a second changes nothing", () => {
  const own = { type: 'Enforcing', status: 'True', reason: 'Proven', message: '' };
  const report = { fields: { synced: 3 }, conditions: [own], summary: '' };
  const before = status({ report, problems: problems(2) });
  const stored = uninstalledStatus('toy', { stored: before, generation: 2, now: new Date(1e9) });
  expect(stored).toMatchObject({
    synced: 3,
    observedGeneration: 2,
    problemCount: 0,
    problems: undefined,
    conditions: ['Ready', 'Degraded', 'Enforcing'].map((type) => ({
      type,
      status: 'False',
      reason: 'Uninstalled',
    })),
  });
  expect(uninstalledStatus('toy', { stored, generation: 2, now: new Date(2e9) })).toEqual(stored);
});

test('a reinstalled app replaces Uninstalled before it has a verdict', () => {
  const stored = uninstalledStatus('toy', { stored: status(), generation: 1, now: new Date(0) });
  const next = status({ fault: PROGRESSING, isVerdict: false }, { stored });
  expect(next.conditions[0]).toMatchObject({ status: 'False', reason: 'Progressing' });
});
