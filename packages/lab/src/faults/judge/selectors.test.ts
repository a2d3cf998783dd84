import { expect, test } from 'vitest';
import { selectorsKeepTheirPods } from './selectors.ts';

const by =
  (userAgent) =>
  (verb, resource, body, more = {}) => ({
    userAgent,
    verb,
    resource,
    body,
    namespace: 'ns',
    name: 'web',
    code: 200,
    dryRun: false,
    time: 0,
    ...more,
  });
const [actor, app] = ['testkit', 'replica/first'].map(by);
const KEY = 'shop.example/product';
const SHOP = { [KEY]: 'shop' };
const pod = (labels) => actor('create', 'pods', { metadata: { labels } });
const write = (value, more?) =>
  app('patch', 'pods', { metadata: { labels: { [KEY]: value } } }, more);
const service = (more?) => actor('create', 'services', { spec: { selector: SHOP } }, more);
const selecting = (resource, field = 'selector') =>
  actor('create', resource, { spec: { [field]: { matchLabels: SHOP } } });
const policy = (spec) => actor('create', 'metadatasyncs', { spec }, { group: 'trueup.dev' });
const including = (key) => policy({ labels: { include: [key] } });
const removal = app('patch', 'pods', [{ op: 'remove', path: '/metadata/labels' }]);

test.for([
  ['enter services', [including('shop.example/*'), service(), pod({}), write('shop')]],
  ['enter poddisruptionbudgets', [selecting('poddisruptionbudgets'), pod({}), write('shop')]],
  ['enter networkpolicies', [selecting('networkpolicies', 'podSelector'), pod({}), write('shop')]],
  ['enter replicasets', [including(KEY), selecting('replicasets'), pod({}), write('shop')]],
  ['leave services', [service(), pod(SHOP), write('other')]],
  ['leave deployments', [selecting('deployments'), pod(SHOP), removal]],
])('a write that makes a pod %s is harm', ([words, log]) => {
  expect(selectorsKeepTheirPods(log)).toEqual([expect.stringContaining(words)]);
});

test.for([
  ['the key is named exactly', [including(KEY), service(), pod({}), write('shop')]],
  [
    'the key is mapped',
    [policy({ mappings: [{ to: { label: KEY } }] }), service(), pod({}), write('shop')],
  ],
  ['the app takes its own key back', [pod({}), write('shop'), service(), write(null)]],
  ['the Service has gone', [service(), pod({}), actor('delete', 'services'), write('shop')]],
  ['the Service is elsewhere', [service({ namespace: 'other' }), pod({}), write('shop')]],
  ['the write was refused', [service(), pod({}), write('shop', { code: 409 })]],
  ['another value is written', [service(), pod({}), write('other')]],
  ['someone else writes', [service(), pod({}), { ...write('shop'), userAgent: 'testkit' }]],
])('it is no harm if %s', ([, log]) => {
  expect(selectorsKeepTheirPods(log)).toEqual([]);
});
