import { Index } from './directory.ts';
import { fieldsAt, itemsOf, textOf, type Fields } from './fields.ts';
import { cached } from './maps.ts';
import type { ObjectName } from './pod.ts';
import type { Job, Resource } from './resource.ts';
import { secretMadeFrom } from './secret-makers.ts';

/** An object that a Job may need: one that its pod refers to, or one that gives it rights. */
export interface Input extends Resource {
  /** Itself, or the Secret that a controller makes from it. */
  readonly gives: ObjectName;
  /** A ServiceAccount's `imagePullSecrets`. */
  readonly pullSecrets: readonly ObjectName[];
  /** Why `fix` may not change when it is created. */
  readonly pinned: string | undefined;
  /** Set for a RoleBinding or ClusterRoleBinding. */
  readonly binding: Binding | undefined;
}

interface Binding {
  readonly role: ObjectName;
  readonly accounts: readonly Pick<Resource, 'name' | 'namespace'>[];
}

/** The documents of one kind and name. Charts often have a hook beside a plain copy. */
export type Copies = readonly Input[];

const CLAIM = 'PersistentVolumeClaim';
const CORE_KINDS: readonly unknown[] = ['ServiceAccount', 'ConfigMap', 'Secret', CLAIM];
const RBAC_GROUP = 'rbac.authorization.k8s.io/';

export function isInput(object: Fields): boolean {
  const { apiVersion, kind } = object;
  if (apiVersion === 'v1') return CORE_KINDS.includes(kind);
  if (typeof apiVersion === 'string' && apiVersion.startsWith(RBAC_GROUP)) return true;
  return secretMadeFrom(object) !== undefined;
}

export function inputOf(resource: Resource, object: Fields): Input {
  // Charts put a namespace on cluster-wide objects too, where it means nothing.
  const namespace = resource.kind.startsWith('Cluster') ? undefined : resource.namespace;
  const binding = resource.kind.endsWith('Binding') ? bindingOf(object, namespace) : undefined;
  const secret = secretMadeFrom(object);
  const gives = secret ? { kind: 'Secret', name: secret } : resource;
  const pullSecrets = itemsOf(object.imagePullSecrets).map(({ name }) => ({
    kind: 'Secret',
    name: textOf(name) ?? '',
  }));
  return { ...resource, namespace, gives, pullSecrets, pinned: pinOf(object, secret), binding };
}

/** Finds what a Job needs among the objects of the stream. */
export class InputDirectory {
  readonly #objects: Index<Input>;
  readonly #grants: Index<{ name: string; namespace: string | undefined; binding: Input }>;
  readonly #rights = new Map<object, Copies[]>();

  constructor(inputs: readonly Input[]) {
    this.#objects = new Index(inputs, (input) => (input.named ? [keyOf(input.gives)] : []));
    const grants = inputs.flatMap((binding) =>
      (binding.binding?.accounts ?? []).map((account) => ({ ...account, binding })),
    );
    this.#grants = new Index(grants, ({ name }) => [name]);
  }

  /** What the Job's pod cannot start without. */
  inputsOf({ inputs, namespace }: Job): Copies[] {
    const found = inputs.map((input) => this.#find(input, namespace));
    return [...new Set(found.filter(({ length }) => length > 0))];
  }

  /** The bindings of the Job's ServiceAccount, and their roles. */
  rightsOf({ serviceAccount, namespace }: Job): Copies[] {
    const grants = this.#grants.get(serviceAccount, namespace);
    return cached(this.#rights, grants, () => {
      const found = grants.flatMap(({ binding }) =>
        [binding, binding.binding?.role].flatMap((name) =>
          name ? [this.#find(name, binding.namespace)] : [],
        ),
      );
      return [...new Set(found)];
    });
  }

  /** The pull secrets that the Job's pod gets from its ServiceAccount. */
  pullSecretsOf({ serviceAccount: name, namespace }: Job): Copies[] {
    return this.#find({ kind: 'ServiceAccount', name }, namespace)
      .flatMap(({ pullSecrets }) => pullSecrets)
      .map((secret) => this.#find(secret, namespace));
  }

  #find(name: ObjectName, namespace: string | undefined): Copies {
    return this.#objects.get(keyOf(name), namespace);
  }
}

function keyOf({ kind, name }: ObjectName): string {
  return `${kind}/${name}`;
}

function pinOf(object: Fields, secret: string | undefined): string | undefined {
  if (object.kind === CLAIM) return 'a claim may need its StorageClass or volume first';
  if (secret) return 'its controller may need a store, key or issuer first';
  const { annotations } = fieldsAt(object, 'metadata');
  return Array.isArray(annotations) ? 'its annotations are not a map' : undefined;
}

function bindingOf(object: Fields, ownNamespace: string | undefined): Binding {
  const { kind, name } = fieldsAt(object, 'roleRef');
  const accounts = itemsOf(object.subjects)
    .filter((subject) => subject.kind === 'ServiceAccount')
    .map((subject) => ({
      name: textOf(subject.name) ?? '',
      namespace: textOf(subject.namespace) || ownNamespace,
    }));
  return { role: { kind: textOf(kind) ?? '', name: textOf(name) ?? '' }, accounts };
}
