import { expect, test } from 'vitest';
import { VirtualClock } from '../../test/support/virtual-clock.ts';
import { Flow, InFlight } from './in-flight.ts';
import { RightOfWay } from './right-of-way.ts';

function setUp(widest) {
  const clock = new VirtualClock();
  const inFlight = new InFlight(clock, widest);
  /** Sends requests in a new flow, and gives the slots of those that are in flight. */
  const send = (count, flow = new Flow()) => {
    const slots: any[] = [];
    const start = (slot) => {
      slot.cancel = () => end(slots, slots.indexOf(slot));
      slots.push(slot);
    };
    for (let sent = 0; sent < count; sent++) {
      const slot = inFlight.take(flow);
      if (slot) start(slot);
      else inFlight.wait(flow, (later) => start(later));
    }
    return slots;
  };
  const end = (slots, index = 0) => inFlight.release(slots.splice(index, 1)[0]);
  return { clock, inFlight, send, end };
}

test('flows that want more than the bound come to share it evenly', () => {
  const { send, end } = setUp(8);
  const [first, second] = [send(100), send(100)];
  for (let ended = 0; ended < 8; ended++) end(first);
  expect([first.length, second.length]).toEqual([4, 4]);
});

test('a quick flow gets past a bound that slow ones fill, and a slow one does not', () => {
  const { clock, send, end } = setUp(2);
  const slow = new Flow();
  const earlier = send(1, slow);
  clock.advance(2000);
  end(earlier);
  send(10);
  expect([send(1, slow).length, send(5).length, send(5).length, send(5).length]).toEqual([
    0, 1, 1, 0,
  ]);
});

test('requests that are turned away together halve the bound once, and it grows back', () => {
  const { clock, inFlight, send, end } = setUp(32);
  const slots = send(16);
  while (slots.length > 0) {
    inFlight.throttled(slots[0]);
    end(slots);
  }
  expect(inFlight.bound).toBe(8);
  clock.advance(2000);
  expect([inFlight.bound, clock.pending]).toEqual([32, []]);
});

test('beside slow requests the bound grows by one in five seconds', () => {
  const { clock, inFlight, send } = setUp(32);
  send(8);
  inFlight.narrow();
  clock.advance(10_000);
  expect(inFlight.bound).toBe(6);
});

test('a request that gives up its wait takes no slot', () => {
  const { inFlight, send, end } = setUp(1);
  const flow = new Flow();
  const slots = send(1, flow);
  inFlight.wait(flow, () => expect.unreachable())();
  end(slots);
  expect(flow.inFlight).toBe(0);
});

test('an urgent request that waits behind slow ones stops the others, then sheds the newest', () => {
  const { clock, inFlight, send, end } = setUp(32);
  const slots = send(40);
  const way = new RightOfWay(inFlight, clock);
  clock.advance(500);
  end(slots);
  const [oldest, status] = [slots[0], send(1)];
  expect([slots.length, status.length]).toEqual([31, 0]);
  clock.advance(2000);
  expect(slots).toHaveLength(8);
  clock.advance(1200);
  expect([slots.length, slots[0]]).toEqual([2, oldest]);
  way.end();
  expect(status).toHaveLength(1);
});

test('an urgent request that is slow on its own holds up nothing', () => {
  const { clock, inFlight, send } = setUp(32);
  const way = new RightOfWay(inFlight, clock);
  clock.advance(5000);
  expect(send(40)).toHaveLength(32);
  way.end();
  expect(clock.pending).toEqual([]);
});
