import { expect, test } from 'vitest';
import { KeyRules } from '../keys/rules.ts';
import { targetDerivation } from './view.ts';

test('targets that differ in their labels or their controller share what is left', () => {
  const derivation = targetDerivation(
    { apiVersion: 'v1', kind: 'Pod' },
    [{ text: 'metadata', steps: ['metadata'] }],
    new KeyRules({}),
  );
  const cached = (name, uid) =>
    derivation.compute({
      metadata: {
        labels: { name },
        annotations: { 'sync.trueup.dev/us': '{"labels":["name"],"annotations":[]}' },
        ownerReferences: [{ uid, controller: true }],
      },
    });
  const [first, sibling, cousin] = [cached('a', '1'), cached('b', '1'), cached('a', '2')];
  expect(sibling.blocks[0].labels).toEqual({ name: 'b' });
  expect(sibling.blocks[0].ledgers).toBe(first.blocks[0].ledgers);
  expect(sibling.controller).toBe(first.controller);
  expect(cousin.controller.uid).toBe('2');
  expect(cousin.blocks).toBe(first.blocks);
});
