import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { labelGuard } from '../policy.ts';
import { withAdditions } from './additions.ts';
import { admissionObjects } from './objects.ts';
import { nextVersion } from './plan.ts';
import { ruleOf, ruleOn } from './rule.ts';

const term = (key) => ({ key, operator: 'NotIn', values: ['x'] });

function wantedAs(kind, keys: string[] = []): any {
  const { spec }: any = labelGuard.parse({
    pods: { namespaceSelector: { matchExpressions: keys.map(term) } },
    labels: ['a'],
  });
  const policy: any = {
    apiVersion: 'trueup.dev/v1alpha1',
    kind: 'LabelGuard',
    name: 'p',
    uid: 'u',
    spec,
  };
  const rule = ruleOf(policy, { mechanism: 'Webhook', exempt: 'app', namespaces: undefined });
  const clientConfig = { url: 'https://127.0.0.1/preserve/p', caBundle: '' };
  return admissionObjects({ policy, rule, clientConfig, kinds: [{ apiVersion: 'v', kind }] })[0];
}

function stored(object, edit: (copy: any) => unknown = () => undefined): any {
  const copy = JSON.parse(JSON.stringify(object));
  edit(copy);
  return { ...copy, metadata: { ...copy.metadata, uid: 'live' }, derived: ruleOn(copy) };
}

const HOOK = 'MutatingWebhookConfiguration';
const POLICY = 'ValidatingAdmissionPolicy';

test("across any edits of a policy, added terms stay, the app's old ones go, and it comes to rest", async () => {
  const step = fc.tuple(fc.subarray(['a', 'b', 'c']), fc.subarray(['x', 'y']));
  const property = fc.property(fc.array(step, { minLength: 1 }), (steps) => {
    let live = stored(wantedAs(HOOK));
    const added = new Set<string>();
    for (const [own, adding] of steps) {
      live = stored(live, ({ webhooks: [{ namespaceSelector }] }) => {
        for (const key of adding.filter((one) => !added.has(one))) {
          (namespaceSelector.matchExpressions ??= []).push(term(key));
          added.add(key);
        }
      });
      const wanted = wantedAs(HOOK, own);
      live = stored(nextVersion(wanted, live) ?? live);
      const { matchExpressions = [] } = live.webhooks[0].namespaceSelector;
      expect(matchExpressions.map(({ key }) => key).toSorted()).toEqual(
        [...own, ...added].toSorted(),
      );
      expect(nextVersion(wanted, live)).toBeUndefined();
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 40 });
});

test.each<[string, string, (live: any) => unknown]>([
  ['a second webhook', HOOK, ({ webhooks }) => webhooks.unshift({ name: 'a.example.com' })],
  ['a field that the app does not know', HOOK, ({ webhooks }) => (webhooks[0].future = {})],
  [
    'a label called rules',
    HOOK,
    ({ webhooks }) => (webhooks[0].objectSelector.matchLabels = { rules: 'a' }),
  ],
  [
    'an owner',
    HOOK,
    ({ metadata }) =>
      metadata.ownerReferences.unshift({ apiVersion: 'v1', kind: 'Node', uid: 'n' }),
  ],
  [
    'an exclusion',
    POLICY,
    ({ spec }) => (spec.matchConstraints.excludeResourceRules = [{ resources: ['pods'] }]),
  ],
  ['an action', `${POLICY}Binding`, ({ spec }) => spec.validationActions.push('Audit')],
])('%s needs no write', (_name, kind, edit) => {
  const wanted = wantedAs(kind);
  expect(nextVersion(wanted, stored(wanted, edit))).toBeUndefined();
});

test.each<[string, string, (live: any) => unknown]>([
  [
    'a rule for other requests',
    HOOK,
    ({ webhooks }) => webhooks[0].rules.push({ operations: ['DELETE'] }),
  ],
  ['a second address', HOOK, ({ webhooks }) => (webhooks[0].clientConfig.service = { name: 'a' })],
  [
    'an edited term',
    HOOK,
    ({ webhooks }) => (webhooks[0].namespaceSelector.matchExpressions[0].values = ['y']),
  ],
  ['a paramKind', POLICY, ({ spec }) => (spec.paramKind = { kind: 'ConfigMap' })],
  ['an edited validation', POLICY, ({ spec }) => (spec.validations[0].expression = 'true')],
  ['a weaker action', `${POLICY}Binding`, ({ spec }) => (spec.validationActions = ['Warn'])],
])('%s is undone', (_name, kind, edit) => {
  const wanted = wantedAs(kind, ['a']);
  expect(nextVersion(wanted, stored(wanted, edit))).toEqual(withAdditions(wanted, stored(wanted)));
});
