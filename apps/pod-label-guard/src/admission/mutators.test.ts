import { expect, test } from 'vitest';
import { POLICY_LABEL } from './ownership.ts';
import { WEBHOOK_NAME } from './kinds.ts';
import { calledAfter, otherMutators, subresourcesOf } from './mutators.ts';

const rule = (more = {}) => ({
  apiGroups: [''],
  apiVersions: ['v1'],
  operations: ['UPDATE'],
  resources: ['pods'],
  ...more,
});
const object = (kind, name, body, labels = {}): any => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind,
  metadata: { name, uid: name, labels },
  ...body,
});
const webhook = (name, more = {}, labels = {}) =>
  object(
    'MutatingWebhookConfiguration',
    name,
    { webhooks: [{ name: 'a.example.com', rules: [rule()], ...more }] },
    labels,
  );
const policy = (matchConstraints, more = {}) =>
  object('MutatingAdmissionPolicy', 'p', { spec: { matchConstraints, ...more } });
const binding = (more = {}) =>
  object('MutatingAdmissionPolicyBinding', 'b', { spec: { policyName: 'p', ...more } });
const seenBy = (...objects) => subresourcesOf(otherMutators(objects));

test.each([
  [{}, ['']],
  [{ resources: ['*'], apiGroups: ['*'], apiVersions: ['*'], operations: ['*'] }, ['']],
  [{ resources: ['pods/*'] }, ['', 'status']],
  [{ resources: ['*/*'] }, ['', 'status']],
  [{ resources: ['*/status'] }, ['status']],
  [{ resources: ['pods/ephemeralcontainers', 'services'] }, []],
  [{ operations: ['CREATE'] }, []],
  [{ apiGroups: ['metrics.k8s.io'] }, []],
  [{ scope: 'Cluster' }, []],
])('a rule with %j sees the subresources %j', (more, seen) => {
  expect(seenBy(webhook('w', { rules: [rule(more)] }))).toEqual(seen);
});

test('a policy counts only where a binding lets it act', () => {
  const all = { resourceRules: [rule({ resources: ['*/*'] })] };
  expect(seenBy(policy(all))).toEqual([]);
  expect(seenBy(policy(all), binding({ policyName: 'other' }))).toEqual([]);
  expect(seenBy(policy(all), binding())).toEqual(['', 'status']);
  expect(seenBy(policy(all), binding({ matchResources: { resourceRules: [rule()] } }))).toEqual([
    '',
  ]);
  const excluding = (more) => policy({ ...all, excludeResourceRules: [rule(more)] });
  expect(seenBy(excluding({}), binding())).toEqual(['status']);
  expect(seenBy(excluding({ resourceNames: ['one'] }), binding())).toEqual(['', 'status']);
});

test("the app's own webhook is no other mutator, but an entry added beside it is", () => {
  const own = { [POLICY_LABEL]: 'a' };
  expect(seenBy(webhook('w', { name: WEBHOOK_NAME }, own))).toEqual([]);
  expect(seenBy(webhook('w', {}, own))).toEqual(['']);
});

test.each([
  ['Webhook', ['z']],
  ['MutatingAdmissionPolicy', ['p', 'a', 'z']],
  ['ValidatingAdmissionPolicy', []],
] as const)('after the guard as %s, the server may call %j', (mechanism, names) => {
  const again = { reinvocationPolicy: 'IfNeeded' };
  const mutators = otherMutators([
    webhook('z', again),
    webhook('y'),
    webhook('a', again),
    policy({ resourceRules: [rule()] }, again),
    binding(),
  ]);
  expect(calledAfter(mutators, { mechanism, name: 'm' }).map(({ name }) => name)).toEqual(names);
});
