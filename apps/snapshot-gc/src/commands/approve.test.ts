import { Failure } from '@trueup/core';
import { expect, test, vi } from 'vitest';
import { HOLDS_A_REQUEST } from '../approval/format.ts';
import { approveAll } from './approve.ts';

const holds = Array.from({ length: HOLDS_A_REQUEST + 1 }, (_, at) => ({
  namespace: `n${at}`,
  cluster: '',
  digest: 'd',
}));

test.each([
  ['released 249 records, but not 1 hold: its cluster is down', 2],
  ['nothing was released: what is held has changed', 2],
  ['interrupted: the request was withdrawn and nothing was changed', 1],
])('if the first of two requests fails with "%s", %d are made', async (message, requests) => {
  const ask = vi.fn(async () => 'released 1 record').mockRejectedValueOnce(new Failure(message));
  await expect(Array.fromAsync(approveAll(ask, holds))).rejects.toThrow(message);
  expect(ask).toHaveBeenCalledTimes(requests);
});
