import { expect, test, vi } from 'vitest';
import { TrackedRecord } from '../records/scope.ts';
import { ReceiptWriter } from './writer.ts';

test.each([
  ['Deleted', [[{ name: 'first' }]]],
  ['Pending', [[{ name: 'first' }]]],
  ['NotDeleted', []],
])('after an unanswered delete, a later %s removes the receipts %j', async (outcome, removed) => {
  const client = { patch: vi.fn(), delete: vi.fn() };
  const context = { finishingClient: client, clock: { after() {} } };
  const receipts = new ReceiptWriter();
  const [a, b] = ['a', 'b'].map((uid) => new TrackedRecord(uid, { metadata: { uid } }));
  await receipts.settle(context, { name: 'first' }, new Map([['a', 'Pending']]), [a]);
  const outcomes = new Map(Object.entries({ a: outcome, b: 'Deleted' }));
  await receipts.settle(context, { name: 'second' }, outcomes, [a, b]);
  expect(client.delete.mock.calls).toEqual(removed);
});
