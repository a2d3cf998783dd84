import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { nextPeaks, without } from './brake.ts';
import { approve, decide, LOSS_BURST } from './decide.ts';
import { BLANK } from './format.ts';

const HOUR = 3_600_000;
const DEFAULT_BRAKE = { count: 5, percent: 50 };

/** One letter a record: p is present, o is orphaned, u is unknown and - has gone. */
function judge(picture, next = BLANK, options = {}) {
  const { brake = DEFAULT_BRAKE, date = 0, identity, burst = { first: 0, last: 0 } } = options;
  const letters = picture.split('');
  const evidence = {
    identity,
    burst,
    count: letters.filter((letter) => letter !== '-').length,
    isEmpty: letters.every((letter) => letter === '-'),
    orphans: letters.flatMap((letter, at) => (letter === 'o' ? [{ mark: `${at}` }] : [])),
    fateOf: (mark) => ({ p: 'present', '-': 'gone' })[letters[mark]] ?? 'doubtful',
  };
  return {
    evidence,
    ...decide(evidence, { type: 'sound', state: next }, brake, { now: 0, date }),
  };
}

const marksOf = (orphans) => orphans.map(({ mark }) => mark);

describe('the brake', () => {
  test.each([
    ['o', false],
    ['oo', true],
    ['oop', false],
    ['oou', false],
    ['ooooop', false],
    ['oooooop', true],
    ['oooooopppppp', false],
    ['oooooooppppp', true],
  ])('on %s holds: %s', (picture, holds) => {
    const { stop, free } = judge(picture);
    expect([stop !== undefined, free.length === 0]).toEqual([holds, holds]);
  });

  test('holds two records that are both orphaned, however wide it is opened', () => {
    expect(judge('oo', BLANK, { brake: { count: 1e6, percent: 100 } }).held).toHaveLength(2);
  });

  test('adds up a drain for an hour, and no longer', () => {
    const { next } = judge('------pppppp', judge('pppppppppppp').next);
    expect(judge('------oppppp', next, { date: HOUR - 1 }).held).toHaveLength(1);
    expect(judge('------oppppp', next, { date: HOUR }).free).toHaveLength(1);
  });

  test('keeps at most one peak a minute', () => {
    let next = { ...BLANK, count: 10_000 };
    for (let second = 1; second < 7200; second++) {
      const count = next.count - 1;
      next = { ...next, count, peaks: nextPeaks(next, count, second * 1000) };
    }
    expect(next.peaks).toHaveLength(61);
  });

  test('takes a discounted record out of the peaks that it was in, and of no other', () => {
    const peaks = [
      { count: 12, until: HOUR + 10 },
      { count: 9, until: HOUR + 30 },
    ];
    const lowered = without({ ...BLANK, count: 6, peaks }, [
      { count: 2, since: 20, until: 40, isCounted: true },
    ]);
    expect(lowered).toMatchObject({ count: 4, peaks: [{ count: 12 }, { count: 7 }] });
  });

  test('leaves a peak alone that came long after the discounted record had stopped counting', () => {
    const peaks = [{ count: 12, until: 1.5 * HOUR }];
    const exempted = { count: 1, since: 0, until: 10, isCounted: false };
    expect(without({ ...BLANK, count: 6, peaks }, [exempted])).toMatchObject({ count: 6, peaks });
  });
});

describe('a hold', () => {
  const { next } = judge('oooooooopp');

  test.each([
    ['a day', 'oooooooopp', { date: 24 * HOUR }],
    ['new records', `oooooooo${'p'.repeat(50)}`, {}],
    ['an outage', 'uuuuuuuuuu', {}],
    ['a looser brake', 'pooooooopp', { brake: { count: 99, percent: 99 } }],
    ['most of its records being deleted by hand', '-------opp', { date: 24 * HOUR }],
    ['a few returns', 'ppoooooopp', {}],
  ])('outlasts %s', (_, picture, options) => {
    expect(judge(picture, next, options)).toMatchObject({ stop: { type: 'braked' }, free: [] });
  });

  test('ends when enough has returned, and the rest get a new grace period', () => {
    expect(judge('pppooooopp', next)).toMatchObject({ stop: undefined, restartsGrace: true });
  });

  const after = (pictures) =>
    pictures.reduce((last, picture) => judge(picture, last.next), { next: BLANK });

  test.each([
    ['a new record that is seen before its backing object', ['ooo', 'oooo', 'ooop']],
    ['the same in a large loss', ['oooooopp', 'ooooooppoooooo', 'oooooopppppppp']],
    [
      'one return, with new records to make it look small',
      ['oooooooo', `pooooooo${'p'.repeat(50)}`],
    ],
    ['a time with no record selected', ['ooo', 'ooop', '----', 'ooop']],
  ])('outlasts %s', (_, pictures) => {
    expect(after(pictures)).toMatchObject({ stop: { type: 'braked' }, free: [] });
  });

  test('counts what is lost after it began', () => {
    expect(after(['oo', 'oooooooo', 'ppoooooo']).held).toHaveLength(6);
    expect(after(['oo', 'oooooooo', 'pppooooo']).free).toHaveLength(5);
  });

  test('does not count as lost what someone else has deleted meanwhile', () => {
    expect(judge('--pooooopp', { ...next, count: 8 }).stop).toBeUndefined();
  });

  test('ends when only other records are left', () => {
    expect(after(['oo', '--', '--p']).stop).toBeUndefined();
  });

  test('frees none of its first records while none of those has returned', async () => {
    const later = fc.string({ unit: fc.constantFrom('p', 'o', 'u', '-'), maxLength: 20 });
    const first = fc.string({ unit: fc.constantFrom('o', 'u'), minLength: 3, maxLength: 3 });
    const property = fc.property(fc.array(fc.tuple(first, later)), (steps) => {
      const { stop, free } = after(['ooo', ...steps.map((parts) => parts.join(''))]);
      return stop?.type === 'braked' && free.length === 0;
    });
    await fc.assert(property, { seed: 7, numRuns: 300 });
  });

  test('is untouched by what another cluster shows', () => {
    const decision = judge('pppppppppo', { ...next, pin: 'first' }, { identity: 'second' });
    expect(decision).toMatchObject({ stop: { type: 'moved' }, next: undefined, free: [] });
  });
});

describe('an approval', () => {
  const { evidence, ...decision } = judge('oooo');
  const shown = { released: decision.held.slice(0, 2), digest: 'digest' };
  const next = approve(evidence, decision, shown, { since: 0, brake: DEFAULT_BRAKE });

  test('frees its own records, and no later ones', () => {
    const { free, held } = judge('oooo', next);
    expect([free, held].map(marksOf)).toEqual([
      ['0', '1'],
      ['2', '3'],
    ]);
  });

  test('leaves each other record held until its own backing object returns', () => {
    expect(marksOf(judge('--opppp', next).held)).toEqual(['2']);
    expect(judge('--ppppp', next).next.hold).toBeUndefined();
  });

  test('leaves a hold that keeps no new orphan, unless the brake trips again', () => {
    expect(marksOf(judge('--uuopp', next).free)).toEqual(['4']);
    expect(judge('--ooo', next).free).toEqual([]);
  });

  test('lapses for a record whose backing object returns', () => {
    expect(judge('popp', next).next.approved).toEqual(['1']);
  });
});

test('deletions wait for absences to pause, but not for ever', () => {
  const settlesAt = (last) => judge('op', BLANK, { burst: { first: 0, last } }).settlesAt;
  expect([settlesAt(100), settlesAt(60_000)]).toEqual([
    100 + LOSS_BURST.quietMs,
    LOSS_BURST.longestMs,
  ]);
});

test('a large loss waits for no pause only where the limits allow any loss', () => {
  const picture = 'o'.repeat(100) + 'p'.repeat(101);
  const settlesAt = (percent) => judge(picture, BLANK, { brake: { count: 5, percent } }).settlesAt;
  expect([settlesAt(99), settlesAt(100)]).toEqual([LOSS_BURST.quietMs, 0]);
});
