// Reads the metadata of a Deployment or of its ReplicaSet, where a ledger may be a copy of the other's.
import {
  fieldAt,
  isSameKind,
  type KindRef,
  type KubeObject,
  type ManagedFieldsEntry,
} from '@trueup/core';
import { APP_NAME } from '../policy.ts';
import { DEPLOYMENT, REPLICA_SET } from './workloads.ts';
import { readBlock, withOwnership, type Block } from './block.ts';
import { ledgerKey, NO_KEYS, type Ledger, type OwnedKeys } from './ledger.ts';
import { markedKeys, policyOfMarker } from './markers.ts';
import type { Section } from './section.ts';

/** It stays on a ReplicaSet whose Deployment has gone, as do the copies. */
const REVISION = 'deployment.kubernetes.io/revision';

export function hasCopiedAnnotations(kind: KindRef): boolean {
  return isSameKind(kind, DEPLOYMENT) || isSameKind(kind, REPLICA_SET);
}

/**
 * As `readBlock` for `metadata`, but each ledger lists what is truly its policy's. Markers say
 * that, and so do the managedFields.
 */
export function readCopiedMetadata(
  kind: KindRef,
  object: KubeObject,
  keepsAnnotation: (key: string) => boolean,
): Block {
  const {
    name,
    labels = {},
    annotations = {},
    ownerReferences,
    managedFields = [],
  } = object.metadata;
  const isReplicaSet = isSameKind(kind, REPLICA_SET);
  const hasHadDeployment =
    ownerReferences?.some(({ controller }) => controller) || Object.hasOwn(annotations, REVISION);
  if (isReplicaSet && !hasHadDeployment) return readBlock(object, ['metadata'], keepsAnnotation);

  const writersOf = (section: Section, key: string): string[] =>
    managersOf(managedFields, section, key);
  const isOurs = (section: Section, key: string): boolean =>
    writersOf(section, key).includes(APP_NAME);
  const markers = Object.entries(annotations).filter(([key]) => policyOfMarker(key) !== undefined);
  const marking = new Set(markers.flatMap(([key]) => policyOfMarker(key) ?? []));
  const marked = new Map(
    marking.values().map((policy) => [policy, markedKeys(policy, { name, labels, annotations })]),
  );
  const isMarked = (key: string): boolean =>
    marked.values().some((keys) => keys.some((one) => one.key === key));
  const block = readBlock(object, ['metadata'], (key) => keepsAnnotation(key) || isMarked(key));

  const ledgerOf = (policy: string): Ledger => {
    const stored = block.ledgers.find((one) => one.policy === policy);
    const writers = writersOf('annotations', ledgerKey(policy));
    const isCopy = !stored || (writers.length > 0 && !writers.includes(APP_NAME));
    // A copy is right about the keys that came with it. A ReplicaSet's labels never do.
    const isTrue = (section: Section, key: string): boolean =>
      !isCopy ||
      (!(isReplicaSet && section === 'labels') &&
        writersOf(section, key).some((writer) => writers.includes(writer)));
    const keysIn = (section: Section): string[] => [
      ...new Set([
        ...(stored ?? NO_KEYS)[section].filter((key) => isTrue(section, key)),
        ...(marked.get(policy) ?? []).flatMap((one) => (one.section === section ? one.key : [])),
      ]),
    ];
    const owned: OwnedKeys = { labels: keysIn('labels'), annotations: keysIn('annotations') };
    return { policy, text: stored?.text, isDamaged: stored?.isDamaged ?? false, isCopy, ...owned };
  };
  const policies = new Set([...block.ledgers.map(({ policy }) => policy), ...marking]);
  const ledgers = [...policies].map(ledgerOf);
  const isListed = (key: string): boolean =>
    ledgers.some((ledger) => ledger.isDamaged || ledger.labels.includes(key));

  return {
    ...block,
    ledgers,
    copies: {
      name,
      isReplicaSet,
      markers: Object.fromEntries(markers),
      foreignAnnotations: Object.keys(annotations).filter((key) => !isOurs('annotations', key)),
      hiddenLabels: Object.keys(labels).filter((key) => isOurs('labels', key) && !isListed(key)),
    },
  };
}

/** A ReplicaSet's block, with a policy owning none of the annotations that Kubernetes put there. */
export function withoutCopies(block: Block, policy: string): Block {
  const copied = block.copies?.isReplicaSet ? block.copies.foreignAnnotations : [];
  return copied.reduce(
    (sofar, key) => withOwnership(sofar, policy, { section: 'annotations', key }, false),
    block,
  );
}

function managersOf(
  entries: readonly ManagedFieldsEntry[],
  section: Section,
  key: string,
): string[] {
  const path = ['f:metadata', `f:${section}`, `f:${key}`];
  return entries
    .filter(({ fieldsV1 }) => fieldAt(fieldsV1, path) !== undefined)
    .map(({ manager = '' }) => manager);
}
