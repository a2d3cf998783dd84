import type { View } from '../cache/view.ts';
import type { KindRef, KubeObject, UidRef } from '../objects/object.ts';
import type { CommonSpec, PolicyKind } from '../schema/policy-kind.ts';
import { REQUEST_ANNOTATION } from './request-format.ts';
import type { Condition } from './status/conditions.ts';
import type { ListedProblem } from './status/problems.ts';

/** One generation of a valid policy. A policy from a file has an empty UID. */
export interface Policy<Spec> extends UidRef {
  readonly generation: number;
  /** It has been deleted, and only a finalizer keeps it. */
  readonly deleting: boolean;
  readonly spec: Spec;
}

/** A policy that exists, valid or not. */
export type KnownPolicy<Spec> =
  | (Policy<Spec> & { readonly invalid?: undefined })
  | (Policy<undefined> & { readonly invalid: string });

/** All policies of the app's kind. */
export interface PolicyDirectory<Spec> {
  get(name: string): KnownPolicy<Spec> | undefined;
  all(): readonly KnownPolicy<Spec>[];
  /** Hears when a policy comes, goes, gets a new generation or begins to be deleted. */
  onChange(listener: (name: string) => void, signal?: AbortSignal): void;
}

export interface RequestStatus {
  readonly id: string;
  readonly phase: 'Running' | 'Done' | 'Failed';
  readonly message?: string | undefined;
}

export interface PolicyStatus {
  readonly observedGeneration?: number;
  readonly conditions?: readonly Condition[];
  readonly problemCount?: number;
  readonly problems?: readonly ListedProblem[] | undefined;
  readonly lastRequest?: RequestStatus | undefined;
  readonly [field: string]: unknown;
}

/** A policy as the API server stores it. */
export interface PolicyObject extends KubeObject {
  readonly spec?: unknown;
  readonly status?: PolicyStatus;
}

/** What is cached of the policies of a kind. */
export function policiesView({ apiVersion, kind }: KindRef): View {
  const metadata = [['generation'], ['finalizers'], ['annotations', REQUEST_ANNOTATION]];
  const fields = [['spec'], ['status'], ...metadata.map((path) => ['metadata', ...path])];
  return { apiVersion, kind, fields };
}

export function readPolicy<Spec extends CommonSpec>(
  kind: PolicyKind<Spec>,
  object: PolicyObject,
): KnownPolicy<Spec> {
  const { name, uid, generation = 0, deletionTimestamp } = object.metadata;
  const head = {
    apiVersion: kind.apiVersion,
    kind: kind.kind,
    name,
    uid,
    generation,
    deleting: deletionTimestamp !== undefined,
  };
  const parsed = kind.parse(object.spec);
  return parsed.type === 'valid'
    ? { ...head, spec: parsed.spec }
    : { ...head, spec: undefined, invalid: parsed.message };
}

/** The policy's name and UID alone, as an Event or an ownerReference needs them. */
export function policyRef({ apiVersion, kind, name, uid }: UidRef): UidRef {
  return { apiVersion, kind, name, uid };
}
