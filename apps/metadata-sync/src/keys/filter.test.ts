import { expect, test } from 'vitest';
import { KeyFilter } from './filter.ts';

test.each([
  ['*', 'example.com/team', 'copied'],
  ['example.com/*', 'example.com/team', 'copied'],
  ['example.com/*', 'exampleXcom/team', 'not included'],
  ['a*b*c', 'a.io/b-c', 'copied'],
  ['ab*ba', 'aba', 'not included'],
  ['a*bc*c', 'abc', 'not included'],
  ['*', 'app.kubernetes.io/name', 'copied'],
  ['*', 'notkubernetes.io/name', 'copied'],
  ['*', 'kubernetes.io/hostname', 'domain'],
  ['*', 'Node.K8s.io/x', 'domain'],
  ['*.kubernetes.io/*', 'topology.kubernetes.io/zone', 'domain'],
  ['topology.*', 'topology.kubernetes.io/zone', 'domain'],
  ['topology.kubernetes.io/*', 'topology.kubernetes.io/zone', 'copied'],
  ['app.kubernetes.io/*', 'app.kubernetes.io/instance', 'exact'],
  ['app.kubernetes.io/*', 'app.kubernetes.io/managed-by', 'exact'],
  ['app.kubernetes.io/instance', 'app.kubernetes.io/instance', 'copied'],
  ['argocd.argoproj.io/*', 'argocd.argoproj.io/tracking-id', 'exact'],
  ['*', 'helm.sh/chart', 'exact'],
  ['*', 'meta.helm.sh/release-name', 'exact'],
  ['*', 'kustomize.toolkit.fluxcd.io/name', 'exact'],
  ['*', 'configmanagement.gke.io/managed', 'exact'],
  ['*', 'configsync.gke.io/resource-id', 'exact'],
  ['*', 'kapp.k14s.io/app', 'exact'],
  ['*', 'objectset.rio.cattle.io/hash', 'exact'],
  ['*', 'cluster.x-k8s.io/paused', 'domain'],
  ['cluster.x-k8s.io/*', 'cluster.x-k8s.io/paused', 'copied'],
  ['crossplane.io/*', 'crossplane.io/external-name', 'exact'],
  ['crossplane.io/external-name', 'crossplane.io/external-name', 'copied'],
  ['*', 'upjet.crossplane.io/provider-meta', 'exact'],
  ['*', 'kopf.zalando.org/create_fn', 'exact'],
  ['*', 'operator.example.com/last-handled-configuration', 'exact'],
  ['*', 'tanka.dev/environment', 'exact'],
  ['*', 'internal.kro.run/instance-id', 'exact'],
  ['*', 'rollout.argoproj.io/revision', 'exact'],
  ['*', 'argo-rollouts.argoproj.io/managed-by-rollouts', 'exact'],
  ['*', 'rollouts.argoproj.io/managed-alb-actions', 'exact'],
  ['*', 'rollouts-pod-template-hash', 'exact'],
  ['*', 'notifications.argoproj.io/subscribe', 'copied'],
  ['*', 'controller-uid', 'exact'],
  ['*', 'job-name', 'exact'],
  ['batch.kubernetes.io/*', 'batch.kubernetes.io/controller-uid', 'exact'],
  ['*-hash', 'pod-template-hash', 'exact'],
  ['*-hash', 'controller-revision-hash', 'exact'],
  ['sync.trueup.dev/other', 'sync.trueup.dev/other', 'never'],
  ['kubectl.kubernetes.io/*', 'kubectl.kubernetes.io/last-applied-configuration', 'never'],
])('include %s judges %s as %s', (pattern, key, admission) => {
  expect(new KeyFilter({ include: [pattern] }).admit(key)).toBe(admission);
});

test('exclude wins over an exact name, and its patterns reach protected keys', () => {
  const filter = new KeyFilter({ include: ['helm.sh/chart'], exclude: ['*.sh/*'] });
  expect(filter.admit('helm.sh/chart')).toBe('excluded');
});
