import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readsAllSecrets, toRoles } from './roles.ts';

const SECRETS = { group: '', plural: 'secrets', namespaced: true };
const RESOURCES = [
  SECRETS,
  { ...SECRETS, group: 'example.com' },
  { group: '', plural: 'nodes', namespaced: false },
];
const VERBS = ['get', 'create', 'patch'] as const;
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const right = fc.record({
  on: fc.constantFrom(...RESOURCES),
  verbs: fc.subarray([...VERBS]),
  subresource: optional(fc.constant('status')),
  names: optional(fc.subarray(['x', 'y'])),
  namespace: optional(fc.constantFrom('a', 'b')),
});

const REQUESTS = RESOURCES.flatMap((on) =>
  VERBS.flatMap((verb) =>
    [undefined, 'status'].flatMap((subresource) =>
      (on.namespaced ? ['a', 'b', 'other'] : [undefined]).flatMap((namespace) =>
        ['x', 'y', 'other'].map((name) => ({ on, verb, subresource, namespace, name })),
      ),
    ),
  ),
);

const isWanted = (rights, watched) => (request) =>
  rights.some(
    ({ on, verbs, subresource, names, namespace }) =>
      on === request.on &&
      verbs.includes(request.verb) &&
      subresource === request.subresource &&
      (!names || request.verb === 'create' || names.includes(request.name)) &&
      (!on.namespaced ||
        ((namespace ? [namespace] : watched)?.includes(request.namespace) ?? true)),
  );

const isAllowed =
  (roles) =>
  ({ on, verb, subresource, namespace, name }) =>
    roles
      .filter(({ kind, metadata }) => kind === 'ClusterRole' || metadata.namespace === namespace)
      .flatMap(({ rules }) => rules)
      .some(
        ({ apiGroups, resources, verbs, resourceNames }) =>
          apiGroups.includes(on.group) &&
          resources.includes(subresource ? `${on.plural}/${subresource}` : on.plural) &&
          verbs.includes(verb) &&
          (!resourceNames?.length || (verb !== 'create' && resourceNames.includes(name))),
      );

test('roles allow exactly what was asked for, in whatever order it was asked', async () => {
  await fc.assert(
    fc.property(fc.array(right), optional(fc.constant(['a'])), (rights: any, watched: any) => {
      const roles = toRoles('app', rights, watched);
      expect(REQUESTS.map(isAllowed(roles))).toEqual(REQUESTS.map(isWanted(rights, watched)));
      expect(toRoles('app', [...rights.toReversed(), ...rights], watched)).toEqual(roles);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('a right that a wider one covers is left out', () => {
  const rights = [
    { on: SECRETS, verbs: ['get'], namespace: 'a', names: ['x'] },
    { on: SECRETS, verbs: ['get'] },
  ] as const;
  expect(toRoles('app', rights, undefined)).toMatchObject([
    { kind: 'ClusterRole', rules: [{ resourceNames: undefined }] },
  ]);
});

test.for([
  [{ verbs: ['list'] }, true],
  [{ verbs: ['patch'] }, true],
  [{ verbs: ['create'] }, false],
  [{ verbs: ['get'], names: ['x'] }, false],
  [{ verbs: ['list'], namespace: 'a' }, false],
] as const)('%j reads all Secrets: %s', ([access, expected]) => {
  expect(readsAllSecrets(toRoles('app', [{ on: SECRETS, ...access }], undefined))).toBe(expected);
});
