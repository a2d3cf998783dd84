// Mishaps that strike what the app sees of one resource.
import { faults, until } from '@trueup/testkit';
import type { Fault, WatchCut } from '@trueup/testkit';
import { resourceOf } from '../cases/world.ts';
import { byRules, carrierOf } from './mishap.ts';
import type { Mishap } from './mishap.ts';

/** The app's idle deadline is 90 s. */
const HALF_OPEN_TIMEOUT_MS = 150_000;
const ON_A_WATCH = { uses: ['resource'], needsWatches: true, combines: true } as const;

const staleView: Mishap = {
  ...ON_A_WATCH,
  name: 'stale-view',
  weight: 14,
  obstructs: true,
  arm(aim) {
    const [proxy, match] = [carrierOf(aim), { resource: aim.resource }];
    const wasWatching = proxy.watches(match).length > 0;
    return { ...byRules(proxy.holdEvents(match)), hasStruck: () => wasWatching };
  },
};

/** The events are gone for good, so only a new list can tell what happened. */
const missedEvents = (name: string, as: 'event' | 'status'): Mishap => ({
  ...ON_A_WATCH,
  name,
  weight: 6,
  obstructs: true,
  arm(aim) {
    const [proxy, match] = [carrierOf(aim), { resource: aim.resource }];
    const wasWatching = proxy.watches(match).length > 0;
    const block = proxy.blockWatches(match);
    return { hasStruck: () => wasWatching, heal: () => (proxy.compact(match, as), block.remove()) };
  },
});

/** Events are held first, so that the break takes some with it. */
const brokenStream = (name: string, how: WatchCut): Mishap => ({
  ...ON_A_WATCH,
  name,
  weight: 3,
  obstructs: true,
  arm(aim) {
    const [proxy, match] = [carrierOf(aim), { resource: aim.resource }];
    const wasWatching = proxy.watches(match).length > 0;
    const hold = proxy.holdEvents(match);
    return {
      hasStruck: () => wasWatching,
      heal: () => (proxy.cutWatches(match, how), hold.remove()),
    };
  },
});

/** Nothing heals it: the app must notice the silence by itself. */
const halfOpen: Mishap = {
  ...ON_A_WATCH,
  name: 'half-open',
  weight: 0,
  combines: false,
  obstructs: true,
  seconds: 90,
  arm(aim) {
    const [proxy, match] = [carrierOf(aim), { resource: aim.resource }];
    const muted = proxy.cutWatches(match, 'half-open');
    const { process } = aim.lane.first;
    const isOver = (): boolean => !process.running || proxy.watches(match).length >= muted;
    return {
      // A process that lost its Lease meanwhile never got to notice.
      hasStruck: () => muted > 0 && process.running,
      heal: () => until('the watch is opened again', isOver, { timeoutMs: HALF_OPEN_TIMEOUT_MS }),
    };
  },
};

/** Pages of one object each make a real continue token out of a short list. */
const expiredContinue: Mishap = {
  name: 'expired-continue',
  uses: [],
  weight: 4,
  needsWatches: true,
  arm({ lane }) {
    const resource = resourceOf(lane.story.watched[0]);
    const proxy = carrierOf({ lane, resource });
    proxy.on({ verb: 'list', resource }, faults.withQuery('limit', '1'));
    const rule = proxy.on({ resource, continued: true }, faults.expiredContinue(), { times: 1 });
    proxy.compact({ resource });
    return byRules(rule);
  },
};

/** Every request for the resource is refused, reads and writes alike. */
const refused = (code: number, fault: Fault = faults.refuse(code)): Mishap => ({
  ...ON_A_WATCH,
  name: `kind-${code}`,
  weight: 2,
  obstructs: true,
  isEvident: true,
  combines: false,
  async arm(aim) {
    const [proxy, match] = [carrierOf(aim), { resource: aim.resource }];
    const rule = proxy.on(match, fault);
    if (proxy.cutWatches(match, 'end') > 0) await rule.waitForHit();
    return byRules(rule);
  },
});

export const WATCH_MISHAPS: readonly Mishap[] = [
  staleView,
  missedEvents('missed-events', 'event'),
  missedEvents('missed-events-410', 'status'),
  brokenStream('compacted', 'expired'),
  brokenStream('cut-line', 'cut-line'),
  brokenStream('garbage', 'garbage'),
  brokenStream('reset-watch', 'reset'),
  halfOpen,
  expiredContinue,
  refused(401),
  refused(403, faults.forbidden()),
  refused(429, faults.refuse(429, { retryAfter: 1 })),
  refused(500),
];
