// The kinds that pick pods by label, and what a cache keeps of each.
import { fieldAt, isMap, type KindRef, type KubeObject } from '@trueup/core';
import type { Derivation, View } from '@trueup/core/cache';
import type { LabelSelector } from '@trueup/core/schema';
import { readBlock, readSelector, unlistedKeys } from '../keys/block.ts';
import type { OwnedKeys } from '../keys/ledger.ts';
import { POD_TEMPLATE, WORKLOADS } from '../keys/workloads.ts';

/** Stands for a namespace where a selector reaches beyond its own. No namespace has this name. */
export const ANY_NAMESPACE = '*';

/** Pods that a NetworkPolicy's rules let in or out. */
export interface NetworkPeer {
  readonly podSelector: LabelSelector;
  /** Undefined means the NetworkPolicy's own namespace. */
  readonly namespaceSelector: LabelSelector | undefined;
}

export interface Selecting extends KubeObject {
  readonly derived: {
    readonly selector: LabelSelector | undefined;
    readonly peers?: readonly NetworkPeer[];
  };
}

export interface Controller extends KubeObject {
  readonly derived: Selecting['derived'] & { readonly template: OwnedKeys };
}

/** A workload has one cache, whether it is read as a pod's controller or for its selector. */
export const CLAIMS: Derivation = {
  id: 'claims',
  needsBody: true,
  compute: (object): Controller['derived'] => ({
    selector: selectorAt(object, 'selector'),
    template: unlistedKeys(readBlock(object, POD_TEMPLATE.split('.'), () => true)),
  }),
};

const SELECTOR: Derivation = {
  id: 'selector',
  needsBody: true,
  compute: (object): Selecting['derived'] => ({ selector: selectorAt(object, 'selector') }),
};

const NETWORK_SELECTORS: Derivation = {
  id: 'network selectors',
  needsBody: true,
  compute: (object): Selecting['derived'] => ({
    selector: selectorAt(object, 'podSelector'),
    peers: [...peersOf(object, 'ingress', 'from'), ...peersOf(object, 'egress', 'to')],
  }),
};

export const SELECTING_KINDS: readonly (KindRef & Pick<View, 'derive'>)[] = [
  ...WORKLOADS.map((kind) => ({ ...kind, derive: CLAIMS })),
  { apiVersion: 'v1', kind: 'Service', derive: SELECTOR },
  { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', derive: SELECTOR },
  { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', derive: NETWORK_SELECTORS },
];

function selectorAt(object: KubeObject, field: string): LabelSelector | undefined {
  return readSelector(fieldAt(object, ['spec', field]));
}

function peersOf(object: KubeObject, direction: string, side: string): NetworkPeer[] {
  return mapsIn(fieldAt(object, ['spec', direction]))
    .flatMap((rule) => mapsIn(rule[side]))
    .flatMap((peer) => {
      const podSelector = readSelector(peer.podSelector);
      return podSelector
        ? { podSelector, namespaceSelector: readSelector(peer.namespaceSelector) }
        : [];
    });
}

function mapsIn(list: unknown): Readonly<Record<string, unknown>>[] {
  return Array.isArray(list) ? list.filter(isMap) : [];
}
