// The stored form of what is remembered of one policy, cluster and namespace.
import { hash } from 'node:crypto';
import { fieldAt, type KubeObject, type NewObject } from '@trueup/core';
import type { View } from '@trueup/core/cache';
import type { Flags } from '@trueup/core/policy';
import { defineStoredKind, POLICY_LABEL, readVersioned } from '@trueup/core/state';
import { STATE_KIND, type Brake } from '../policy.ts';
import * as z from 'zod';

const FORMAT_VERSION = 1;
const MARK_LENGTH = 10;
/** With this many in a hold and in an approval, the object still fits into etcd. */
export const MOST_MARKS = 50_000;

/** Where the brake works. The cluster is its Secret's name. Either may be empty. */
export interface Place {
  readonly namespace: string;
  readonly cluster: string;
}

/** Stands for all places of a policy together. No namespace has this name. */
export const WHOLE_POLICY: Place = { namespace: '*', cluster: '' };

/** A record count that has since fallen. Times are milliseconds of the wall clock. */
export interface Peak {
  readonly count: number;
  readonly until: number;
}

export interface Hold {
  readonly since: number;
  readonly brake: Brake;
  /** Zero once an approval has released a part of the hold. */
  readonly peak: number;
  /** What had been lost and deleted when the hold began. */
  readonly drained: number;
  /** How many of the marks, from the first, tripped the brake. It is stored as `founders`. */
  readonly initialOrphans: number;
  /** Those, then each record that has been orphaned since and not rescued. */
  readonly marks: readonly string[];
}

export interface BrakeState {
  /** The UID of the remote cluster's `kube-system`. */
  readonly pin?: string | undefined;
  readonly count: number;
  readonly peaks: readonly Peak[];
  readonly hold?: Hold | undefined;
  /** The marks of released records that have yet to go. */
  readonly approved: readonly string[];
  /** The digest that was last approved. */
  readonly approval?: string | undefined;
}

export type StoredState =
  | { readonly type: 'sound'; readonly state: BrakeState }
  | { readonly type: 'damaged'; readonly cause: string };

export const BLANK: BrakeState = { count: 0, peaks: [], approved: [] };

/** Stands for a record in stored state: 60 bits of a hash of its UID. */
export function markOf(uid: string): string {
  return hash('sha256', uid, 'base64url').slice(0, MARK_LENGTH);
}

const whole = z.int().min(0);
const time = z.iso.datetime().transform((text) => Date.parse(text));
const marks = z
  .string()
  .transform((text) => (text === '' ? [] : text.split(' ')))
  .refine((all) => all.every((mark) => mark.length === MARK_LENGTH));

const stateSchema = z.strictObject({
  version: z.literal(FORMAT_VERSION),
  pin: z.string().min(1).optional(),
  count: whole,
  peaks: z.array(z.strictObject({ count: whole, until: time })).max(1000),
  hold: z
    .strictObject({
      since: time,
      brake: z.strictObject({ count: whole, percent: whole }),
      peak: whole,
      drained: whole,
      founders: whole,
      marks: marks.refine((all) => all.length > 0),
    })
    .transform(({ founders, ...hold }) => ({ ...hold, initialOrphans: founders }))
    .optional(),
  approved: marks,
  approval: z.string().optional(),
});

/** By the policy's name and not its UID, so that replacing a policy drops no pin and no hold. */
export function stateName(policy: string, { namespace, cluster }: Place): string {
  return `${policy}-${hash('sha256', `${policy}/${namespace}/${cluster}`).slice(0, 16)}`;
}

export function stateView({ systemNamespace }: Flags): View {
  return { ...STATE_KIND, namespace: systemNamespace, fields: [['spec'], ['state']] };
}

export function policyOfState(object: KubeObject): string | undefined {
  return z.string().safeParse(fieldAt(object, ['spec', 'policy'])).data;
}

export function placeOf({ spec }: KubeObject): Place | undefined {
  return z.object({ namespace: z.string(), cluster: z.string() }).safeParse(spec).data;
}

export function readState(object: KubeObject, { cluster }: Place): StoredState {
  const damaged = (why: string): StoredState => ({
    type: 'damaged',
    cause: `${STATE_KIND.kind} ${object.metadata.name} ${why}`,
  });
  const stored = readVersioned(
    { version: FORMAT_VERSION, schema: stateSchema, field: 'state' },
    object.state,
  );
  if (stored.type !== 'valid') return damaged(stored.cause);
  const { version: _version, ...state } = stored.value;
  if (cluster !== '' && state.pin === undefined) return damaged('is damaged at state.pin');
  return { type: 'sound', state };
}

export function toStateObject(
  home: { readonly namespace: string; readonly policy: string },
  { namespace, cluster }: Place,
  state: BrakeState,
): NewObject {
  const { policy } = home;
  return {
    ...STATE_KIND,
    metadata: {
      name: stateName(policy, { namespace, cluster }),
      namespace: home.namespace,
      labels: { [POLICY_LABEL]: policy },
    },
    spec: { policy, namespace, cluster },
    state: encode(state),
  };
}

export function encode({ peaks, hold, approved, ...rest }: BrakeState): object {
  const iso = (ms: number): string => new Date(ms).toISOString();
  const encodeHold = ({ initialOrphans: founders, ...held }: Hold): object => ({
    ...held,
    founders,
    since: iso(held.since),
    marks: held.marks.join(' '),
  });
  return {
    version: FORMAT_VERSION,
    ...rest,
    peaks: peaks.map(({ count, until }) => ({ count, until: iso(until) })),
    hold: hold && encodeHold(hold),
    approved: approved.join(' '),
  };
}

export const STATES = defineStoredKind(STATE_KIND, {
  plural: 'snapshotgcstates',
  description:
    'What snapshot-gc remembers of one policy, cluster and namespace. Only the app writes it.',
  schema: z.object({
    spec: z
      .object({
        policy: z.string().describe('The SnapshotGC.'),
        namespace: z
          .string()
          .describe("The records' namespace. Empty if they have none, and * for the whole policy."),
        cluster: z.string().describe('The kubeconfig Secret. Empty for the local cluster.'),
      })
      .describe('What this state is about.'),
    state: z
      .looseObject({})
      .optional()
      .describe('The pin, the peak, the hold and the approval, in a versioned format.'),
  }),
  columns: [
    { name: 'Policy', type: 'string', jsonPath: '.spec.policy' },
    { name: 'Records in', type: 'string', jsonPath: '.spec.namespace' },
    { name: 'Cluster', type: 'string', jsonPath: '.spec.cluster' },
    { name: 'Held since', type: 'date', jsonPath: '.state.hold.since' },
  ],
});
