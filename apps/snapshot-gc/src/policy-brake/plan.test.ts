import { NO_BURST } from '@trueup/core/queue';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { decide, holdAll } from '../holds/decide.ts';
import { BLANK } from '../holds/format.ts';
import { decidePolicy, shareOf, underPolicyBrake } from './plan.ts';

const BRAKE = { count: 5, percent: 50 };
const TIME = { now: 0, date: 0 };
const sound = (next) => next && { type: 'sound', state: next };

/**
 * Plays pictures in turn, and gives the marks that the last leaves free. A picture has a word for
 * each scope and a letter for each record: p is present, o orphaned, u unknown, and - has gone.
 */
function play(pictures, { burst = NO_BURST, starting = [] } = {}) {
  const memories = [];
  let whole, decisions;
  for (const picture of pictures) {
    const words = picture.split(' ');
    const letterOf = ([scope, at]) => words[scope.charCodeAt(0) - 97][at];
    const fateOf = (mark) => ({ p: 'present', '-': 'gone' })[letterOf(mark)] ?? 'doubtful';
    const shares = [];
    decisions = words.map((word, index) => {
      const marks = word.split('').map((_, at) => `${String.fromCharCode(97 + index)}${at}`);
      const count = marks.filter((mark) => letterOf(mark) !== '-').length;
      const orphans = marks.filter((mark) => letterOf(mark) === 'o').map((mark) => ({ mark }));
      const stored = sound(memories[index] ?? BLANK);
      const evidence = { count, orphans, fateOf, burst, isEmpty: count === 0 };
      const decision = decide(evidence, stored, BRAKE, TIME);
      memories[index] = decision.next;
      shares.push(shareOf(decision, stored, starting.includes(index) ? 8000 : undefined));
      return decision;
    });
    whole = decidePolicy({ shares, fateOf, burst }, sound(whole?.next), BRAKE, TIME);
  }
  const free = decisions.flatMap((own) => underPolicyBrake(own, whole, false).free);
  return { whole, free: free.map(({ mark }) => mark).join(' ') };
}

test.each([
  ['two lone records that are both orphaned', ['o o'], ''],
  ['one of two', ['o p'], 'a0'],
  ['a loss within the limits', ['o o o o o p'], 'a0 b0 c0 d0 e0'],
  ['a loss past them', ['o o o o o o p'], ''],
  ['a loss that each scope alone allows', ['oop oop oop'], ''],
  ['a lost scope beside a small loss', ['pppppppp pp', 'oooooooo op'], 'b0'],
  ['a drained and then held scope', ['pppppppp pp', '-----ppp pp', '-----ooo op'], 'b0'],
  ['a drain', ['p p p p p p p', '- - - - - o p'], ''],
  ['a drain while a held scope grows', ['oo ppp ppp p', 'oopppppp --- --o p'], ''],
  ['a rotation through scopes', ['ppp p - -', '--- p ppp -', '--- p --- ppo'], 'd2'],
  ['new records after a hold', ['o o -', 'o o ppppp'], ''],
  ['a return after a hold', ['o o', 'o p'], 'a0'],
])('%s', (_, pictures, free) => {
  expect(play(pictures).free).toBe(free);
});

test('a loss that is still arriving frees nothing, and is not yet stored as a hold', () => {
  const { whole, free } = play(['o o'], { burst: { first: 0, last: 0 } });
  expect([free, whole.next.hold]).toEqual(['', undefined]);
});

test('clusters that have yet to answer are waited for only if they could trip the brake', () => {
  expect(play(['o u u'], { starting: [1, 2] }).whole.settlesAt).toBe(8000);
  expect(play(['op u u'], { starting: [1, 2] }).whole.isWaiting).toBe(false);
  expect(play(['oop uuu uuu'], { starting: [1, 2] }).whole.isWaiting).toBe(true);
  expect(play([`opp ${'u'.repeat(20)}`], { starting: [1] }).whole.isWaiting).toBe(false);
});

test('what is free at once is never more than the limits allow, however it is spread', async () => {
  const word = fc.string({ unit: fc.constantFrom('o', 'o', 'p'), minLength: 1, maxLength: 4 });
  const property = fc.property(fc.array(word, { minLength: 2, maxLength: 20 }), (words) => {
    const uncovered = words.filter((one) => !/^oo+$/.test(one)).join('');
    const lost = uncovered.replaceAll('p', '').length;
    const isHeld = (lost > 5 && lost * 2 > uncovered.length) || /^oo+$/.test(uncovered);
    const { free } = play([words.join(' ')]);
    expect(free.match(/\d/g)?.length ?? 0).toBe(isHeld ? 0 : lost);
  });
  await fc.assert(property, { seed: 2, numRuns: 300 });
});

test("a scope whose kubeconfig leads elsewhere takes no record out of the policy's hold", () => {
  const moved = holdAll([{ mark: 'a0' }], { type: 'moved', pinned: 'a', found: 'b' }, NO_BURST);
  expect(shareOf(moved, sound(BLANK), undefined).covers('a0')).toBe(false);
});
