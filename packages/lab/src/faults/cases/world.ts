import { crd, inParallel, pod } from '@trueup/testkit';
import type { Api, Kind, KubeObject, Manifest, Metadata, Ref } from '@trueup/testkit';
import type { WebhookName, Webhooks } from './webhooks.ts';

/** Every object of a world carries this label, with its policy's name. */
export const POLICY_LABEL = 'faults.example/policy';
export const TRUEUP_API = 'trueup.dev/v1alpha1';
export const ADMISSION = 'admissionregistration.k8s.io';

const BUILT_IN = {
  Pod: 'v1',
  ConfigMap: 'v1',
  Secret: 'v1',
  Service: 'v1',
  PodDisruptionBudget: 'policy/v1',
  NetworkPolicy: 'networking.k8s.io/v1',
  Deployment: 'apps/v1',
  ReplicaSet: 'apps/v1',
} as const;

/** Two custom kinds that hold any field. An app only reads an Input, and may write an Output. */
const CUSTOM = ['Input', 'Output'] as const;

export type KindName = keyof typeof BUILT_IN | (typeof CUSTOM)[number];

export interface Fields {
  metadata?: Metadata;
  [field: string]: unknown;
}

export interface Place {
  /** The client of the people and operators that the case plays. */
  api: Api;
  /** A client with the app's own identity, which admission lets through. */
  exempt: Api;
  appUser: string;
  namespace: string;
  /** More namespaces, for a case that needs them. */
  annexes: readonly string[];
  systemNamespace: string;
  policy: Kind & { name: string };
  /** For a case that has one. */
  secondPolicy: string | undefined;
  /** The API group of Input and Output. */
  group: string;
  /** A kubeconfig's text, for an app that reaches a second cluster. */
  downstream: string;
  webhooks: Webhooks;
}

/** The writes for which a webhook is called. */
export interface WebhookMatch {
  operations: readonly string[];
  resources: string;
  /** A match condition, in CEL. */
  when: string;
}

/** The names of what a case has beside its one namespace and policy. */
export const neighboursOf = (
  story: { annexes?: number; secondSpec?: unknown },
  namespace: string,
): Pick<Place, 'annexes' | 'secondPolicy'> => ({
  annexes: Array.from({ length: story.annexes ?? 0 }, (_, index) => `${namespace}-annex-${index}`),
  secondPolicy: story.secondSpec ? `${namespace}-second` : undefined,
});

export const resourceOf = (kind: string): string =>
  kind.toLowerCase().replace(/y$/, 'ie').concat('s');

export const customCrd = (group: string, kind: (typeof CUSTOM)[number]): Manifest =>
  crd({ apiVersion: `${group}/v1`, kind, status: kind === 'Output' });

export const customCrds = (group: string): Manifest[] =>
  CUSTOM.map((kind) => customCrd(group, kind));

/** A namespace and a policy with their neighbours, and the short verbs in which a case is written. */
export class World {
  readonly place: Place;

  constructor(place: Place) {
    this.place = place;
  }

  get namespaces(): string[] {
    return [this.place.namespace, ...this.place.annexes];
  }

  /** The same verbs, in each of the other namespaces. */
  get annexes(): World[] {
    return this.place.annexes.map(
      (namespace) => new World({ ...this.place, namespace, annexes: [] }),
    );
  }

  get policies(): Place['policy'][] {
    const { policy, secondPolicy } = this.place;
    return secondPolicy ? [policy, { ...policy, name: secondPolicy }] : [policy];
  }

  kind(kind: KindName): Kind {
    const builtIn: Partial<Record<KindName, string>> = BUILT_IN;
    return { apiVersion: builtIn[kind] ?? `${this.place.group}/v1`, kind };
  }

  /** A policy's selection of this world's objects of a kind. */
  select(kind: KindName): Kind & { selector: object } {
    const matchLabels = { [POLICY_LABEL]: this.place.policy.name };
    return { ...this.kind(kind), selector: { matchLabels } };
  }

  ref(kind: KindName, name: string): Ref {
    return { ...this.kind(kind), name, namespace: this.place.namespace };
  }

  get(kind: KindName, name: string): Promise<KubeObject> {
    return this.place.api.get(this.ref(kind, name));
  }

  async list(kind: KindName): Promise<KubeObject[]> {
    const { api } = this.place;
    const lists = this.namespaces.map((namespace) => api.list(this.kind(kind), { namespace }));
    return (await Promise.all(lists)).flat();
  }

  create(kind: KindName, name: string, fields: Fields = {}): Promise<KubeObject> {
    const { api, namespace, policy } = this.place;
    const labels = { [POLICY_LABEL]: policy.name, ...fields.metadata?.labels };
    const metadata = { ...fields.metadata, name, namespace, labels };
    const base = kind === 'Pod' ? pod(metadata) : this.kind(kind);
    return api.create({ ...base, ...fields, metadata });
  }

  patch(kind: KindName, name: string, patch: object): Promise<KubeObject> {
    return this.place.api.patch(this.ref(kind, name), patch);
  }

  /** Null removes a label. */
  label(kind: KindName, name: string, labels: Record<string, string | null>): Promise<KubeObject> {
    return this.patch(kind, name, { metadata: { labels } });
  }

  setStatus(kind: KindName, name: string, status: object): Promise<KubeObject> {
    return this.place.api.patchStatus(this.ref(kind, name), status);
  }

  delete(kind: KindName, name: string): Promise<boolean> {
    return this.place.api.delete(this.ref(kind, name));
  }

  async recreate(kind: KindName, name: string, fields?: Fields): Promise<KubeObject> {
    await this.delete(kind, name);
    return this.create(kind, name, fields);
  }

  /** Deletes the objects of a kind, in one request a namespace. */
  async deleteAll(kind: Kind, namespaces: readonly string[] = this.namespaces): Promise<void> {
    const { api } = this.place;
    await inParallel(namespaces, async (namespace) => {
      const path = await api.pathOf({ ...kind, namespace, name: '-' });
      await api.request('DELETE', path.slice(0, -'/-'.length));
    });
  }

  /** Takes a spec for each of `policies`. */
  async createPolicies(...specs: (object | undefined)[]): Promise<void> {
    const labels = { [POLICY_LABEL]: this.place.policy.name };
    for (const [index, { name, ...kind }] of this.policies.entries())
      await this.place.api.create({ ...kind, metadata: { name, labels }, spec: specs[index] });
  }

  /** Someone else's webhook, for writes in this world's namespaces. Its name sorts after trueup's. */
  webhookConfiguration(
    type: 'Mutating' | 'Validating',
    name: WebhookName,
    match: WebhookMatch,
  ): Manifest {
    const { namespace, policy, webhooks } = this.place;
    const { operations, resources, when } = match;
    const inWorld = { key: 'kubernetes.io/metadata.name', operator: 'In', values: this.namespaces };
    return {
      apiVersion: `${ADMISSION}/v1`,
      kind: `${type}WebhookConfiguration`,
      metadata: { name: `webhook-${name}-${namespace}`, labels: { [POLICY_LABEL]: policy.name } },
      webhooks: [
        {
          name: `${name}.faults.example`,
          clientConfig: webhooks(name),
          rules: [
            {
              operations,
              apiGroups: ['*'],
              apiVersions: ['*'],
              resources: [resources],
              scope: 'Namespaced',
            },
          ],
          namespaceSelector: { matchExpressions: [inWorld] },
          matchConditions: [{ name: 'writer', expression: when }],
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
        },
      ],
    };
  }

  async deleteWebhookConfigurations(): Promise<void> {
    const { api, policy } = this.place;
    const kind = { apiVersion: `${ADMISSION}/v1`, kind: 'MutatingWebhookConfiguration' };
    const labelSelector = `${POLICY_LABEL}=${policy.name}`;
    for (const configuration of await api.list(kind, { labelSelector }))
      await api.delete(configuration);
  }
}
