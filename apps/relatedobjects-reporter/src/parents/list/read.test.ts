import { expect, test } from 'vitest';
import { readList } from './read.ts';

const listed = (apiVersion, kind, plural, more = {}) => ({
  apiVersion,
  kind,
  resource: { plural, namespaced: true, shortNames: [], ...more },
});
const KINDS = [
  listed('v1', 'ConfigMap', 'configmaps'),
  listed('apps/v1', 'Deployment', 'deployments', { shortNames: ['deploy'] }),
  listed('serving.knative.dev/v1', 'Service', 'services'),
  listed('scheduling.k8s.io/v1', 'PriorityClass', 'priorityclasses', { namespaced: false }),
];

/** The identity of the object that an entry names, or why there is none. */
function read(entry, metadata = { namespace: 'home' }) {
  const parent = { metadata, status: { list: [{ namespace: 'ns', name: 'a', ...entry }] } };
  const settings = { mode: 'Audit', shape: 'ObjectReference', field: 'status.list' };
  const result = readList(parent, settings, KINDS);
  return result.message ?? result.entries[0].target?.id ?? 'not judged';
}

test.for([
  { apiVersion: 'apps/v1beta2', kind: 'Deployment' },
  { group: 'apps', version: 'v1', kind: 'Deployment' },
  { group: 'apps', apiVersion: 'v1', kind: 'Deployment' },
  { apiGroup: 'apps', kind: 'deployment' },
  { group: 'apps', resource: 'deployments' },
  { group: 'apps', resource: 'deployment' },
  { group: 'apps', resource: 'Deployment' },
  { group: 'apps/v1', resource: 'deploy' },
  { group: '', resource: 'deployments.apps' },
  { resource: 'deployments.v1.apps' },
  { apiGroup: 'apps', resource: 'deployments' },
  { apiVersion: 'apps/v1', resource: 'deployments' },
  { apiVersion: 'apps/v1', kind: 'Deployment', version: 3 },
  {
    object: { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { namespace: 'ns', name: 'a' } },
  },
])('%j names the Deployment', (entry) => {
  expect(read(entry)).toBe('apps Deployment ns a');
});

test.for([
  [{ kind: 'ConfigMap' }, ' ConfigMap ns a'],
  [{ group: 'core', resource: 'configmaps' }, ' ConfigMap ns a'],
  [{ kind: 'ConfigMap', namespace: null }, ' ConfigMap home a'],
  [{ group: 'scheduling.k8s.io', kind: 'PriorityClass' }, 'scheduling.k8s.io PriorityClass  a'],
  [{ group: 'zoo.io', kind: 'Deployment' }, 'not judged'],
  [{ version: 'v1', kind: 'Service' }, 'not judged'],
  [{ resource: 'services' }, 'not judged'],
  [{ resource: 'configmaps.v1.' }, ' ConfigMap ns a'],
  [{ apiGroup: 'zoo.io', resource: 'configmaps' }, 'not judged'],
  [{ apiVersion: 'zoo.io/v1', resource: 'configmaps' }, 'not judged'],
  [{ kind: 'Zebra' }, 'not judged'],
])('%j is "%s"', ([entry, identity]) => {
  expect(read(entry)).toBe(identity);
});

test.for([
  [{ kind: 'Service' }, 'may or may not mean Service of serving.knative.dev/v1'],
  [{ apiVersion: 'apps', kind: 'Deployment' }, 'has no API group'],
  [{ group: '', resource: 'deployments' }, 'has no API group'],
  [{ id: 'ns_a_apps_Deployment' }, 'has no kind or resource or object.kind'],
  [{ object: { kind: 'ConfigMap' } }, 'has no object.metadata.name'],
  [{ kind: 'Deployment', group: ['apps'] }, 'has a group that is not a string'],
])('%j cannot be read', ([entry, cause]) => {
  expect(read(entry)).toContain(cause);
});

test('a parent with no namespace lends none to an entry', () => {
  expect(read({ kind: 'ConfigMap', namespace: '' }, {})).toContain('has no namespace');
});
