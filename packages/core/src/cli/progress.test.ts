import { expect, test } from 'vitest';
import { VirtualClock } from '../../test/support/virtual-clock.ts';
import { Progress } from './progress.ts';

const ERASE = '\r\u001b[K';

test('progress gives way to a warning, and draws nothing over a login prompt', async () => {
  const [clock, written] = [new VirtualClock(), [] as string[]];
  const terminal: any = { isTTY: true, write: (text) => written.push(text) };
  const progress = new Progress(terminal, clock);
  const [work, login] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const working = progress.during(() => 'busy', work.promise);
  clock.advance(250);
  progress.print('Warning');
  clock.advance(250);
  const loggingIn = progress.pausedFor(() => login.promise);
  clock.advance(1000);
  expect(written.splice(0)).toEqual([`${ERASE}busy`, ERASE, 'Warning\n', `${ERASE}busy`, ERASE]);
  login.resolve();
  await loggingIn;
  clock.advance(250);
  work.resolve();
  await working;
  expect(written).toEqual([`${ERASE}busy`, ERASE]);
});
