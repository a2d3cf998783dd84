// The app's side of `repin`.
import {
  describeRef,
  isLabelValue,
  keyOf,
  keyPatch,
  pendingEdits,
  refOf,
  type KubeObject,
  type RequestResult,
} from '@trueup/core';
import * as z from 'zod';
import type { Pinned } from './baselines/format.ts';
import type { GuardedPods } from './guarded-pods.ts';
import { describeKey, isSameKey, KEY_MAPS, POD, toEdit, valueOn, type KeyValue } from './pins.ts';
import { describeChange } from './repair.ts';
import type { Services } from './services.ts';
import { sideEffectOf } from './side-effects.ts';

const requestSchema = z.object({
  command: z.literal('repin'),
  namespace: z.string().min(1),
  name: z.string().min(1),
  uid: z.string().min(1),
  change: z
    .object({ in: z.enum(KEY_MAPS), key: z.string(), value: z.string().optional() })
    // The server would replace half a surrogate pair, and so break the checksum of a whole shard.
    .refine(({ in: map, value = '' }) =>
      map === 'labels' ? isLabelValue(value) : value.isWellFormed(),
    ),
});
export type RepinRequest = z.infer<typeof requestSchema>;

interface Holder {
  readonly pods: GuardedPods;
  readonly baseline: Pinned;
}

/** Changes a pinned value under every policy that pins it, or they would fight over the pod. */
export async function repin(
  own: GuardedPods,
  { peers, registry }: Pick<Services, 'peers' | 'registry'>,
  payload: unknown,
): Promise<RequestResult> {
  const request = requestSchema.safeParse(payload).data;
  if (!request) return refuse('the request is not a valid repin');
  const { namespace, name, uid, change } = request;
  const ref = { ...POD, namespace, name };
  const pod = await own.context.client.find(ref, { metadataOnly: true });
  if (pod?.metadata.uid !== uid) return refuse(`${describeRef(ref)} has been deleted or recreated`);
  if (pod.metadata.deletionTimestamp) return refuse(`${describeRef(ref)} is terminating`);
  const holders = peers.all().flatMap((pods) => holderOf(pods, pod, change) ?? []);
  if (!holders.some(({ pods }) => pods === own))
    return refuse(`${describeKey(change)} is not guarded on ${describeRef(ref)}`);
  const harm = await sideEffectOf(own, registry, { pod, changes: [change] });
  if (harm) return refuse(harm);
  peers.repinning.add(uid);
  try {
    return await carryOut(own, holders, pod, change);
  } finally {
    peers.repinning.delete(uid);
    for (const { pods } of holders) pods.context.enqueue(keyOf(pod));
  }
}

function holderOf(pods: GuardedPods, pod: KubeObject, change: KeyValue): Holder | undefined {
  if (pods.context.dryRun || !pods.pins.some((pin) => isSameKey(pin, change))) return undefined;
  if (pods.watch.lookup(keyOf(pod)).type === 'unknown') return undefined;
  const plan = pods.assess(pod);
  return plan.type === 'guarded' ? { pods, baseline: plan.baseline } : undefined;
}

/** Baselines first: after a crash between the two, a repair completes the change. */
async function carryOut(
  { context }: GuardedPods,
  holders: readonly Holder[],
  pod: KubeObject,
  change: KeyValue,
): Promise<RequestResult> {
  const object = refOf(pod);
  const edits = [toEdit(change)];
  let hasLanded = false;
  try {
    for (const { pods, baseline } of holders) {
      const values = baseline.values.map((one) => (isSameKey(one, change) ? change : one));
      pods.record(pod, { origin: 'Repinned', values });
    }
    for (const { pods } of holders) await pods.scribe.save();
    const patch = keyPatch(pod, edits);
    const written = patch ? await context.client.patch(object, patch, { metadataOnly: true }) : pod;
    for (const { pods } of holders) pods.watch.accept(written);
    hasLanded = pendingEdits(written, edits).length === 0;
  } finally {
    if (!hasLanded) for (const { pods, baseline } of holders) pods.record(pod, baseline);
  }
  if (!hasLanded) return refuse('another admission rule undid the change');
  const message = `${describeRef(object)}: repinned ${describeChange(change, valueOn(pod.metadata, change))}`;
  context.event({ type: 'Normal', reason: 'Repinned', message });
  return { ok: true, message };
}

function refuse(cause: string): RequestResult {
  return { ok: false, message: `${cause}; nothing was changed` };
}
