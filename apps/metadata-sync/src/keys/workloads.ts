// What is known of Kubernetes' own workload kinds.
import { entryOf, fieldAt, groupOf, isSameKind, type KindRef, type KubeObject } from '@trueup/core';

export const POD_TEMPLATE = 'spec.template.metadata';

const POD: KindRef = { apiVersion: 'v1', kind: 'Pod' };
const REPLICATION_CONTROLLER: KindRef = { apiVersion: 'v1', kind: 'ReplicationController' };
const JOB: KindRef = { apiVersion: 'batch/v1', kind: 'Job' };
const inApps = (kind: string): KindRef => ({ apiVersion: 'apps/v1', kind });
export const DEPLOYMENT = inApps('Deployment');
export const REPLICA_SET = inApps('ReplicaSet');
const STATEFUL_SET = inApps('StatefulSet');
const DAEMON_SET = inApps('DaemonSet');

export const WORKLOADS = [
  DEPLOYMENT,
  STATEFUL_SET,
  DAEMON_SET,
  JOB,
  REPLICA_SET,
  REPLICATION_CONTROLLER,
];
const WORKLOAD_GROUPS = ['', 'apps', 'batch'];

const CONTROLLER_LABELS = ['pod-template-hash', 'controller-revision-hash', 'controller-uid'];

/** The kinds that workloads find by label, each with the workloads that do. */
const SELECTED_BY: readonly (readonly [KindRef, readonly KindRef[]])[] = [
  [POD, [REPLICA_SET, STATEFUL_SET, DAEMON_SET, JOB, REPLICATION_CONTROLLER]],
  [REPLICA_SET, [DEPLOYMENT]],
  [inApps('ControllerRevision'), [STATEFUL_SET, DAEMON_SET]],
];

export function isPod(kind: KindRef): boolean {
  return isSameKind(kind, POD);
}

/** Whether a pod shows that a controller made it, even once its ownerReferences are gone. */
export function wasBornControlled({ metadata }: KubeObject): boolean {
  return (
    fieldAt(metadata, ['generateName']) !== undefined ||
    CONTROLLER_LABELS.some((key) => entryOf(metadata.labels, key) !== undefined)
  );
}

/** The built-in kinds that control objects of a kind by selector. */
export function usualControllersOf(kind: KindRef): readonly KindRef[] {
  return SELECTED_BY.find(([selected]) => isSameKind(selected, kind))?.[1] ?? [];
}

/** False only where it is known that the controller has no selector for such a child, as with a Node. */
export function maySelect(controller: KindRef, child: KindRef): boolean {
  if (!WORKLOAD_GROUPS.includes(groupOf(controller.apiVersion))) return true;
  return isAmong(WORKLOADS, controller) && usualControllersOf(child).length > 0;
}

/** `Deployment.apps`: one name for all versions of a kind. */
export function kindId({ apiVersion, kind }: KindRef): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

function isAmong(kinds: readonly KindRef[], kind: KindRef): boolean {
  return kinds.some((one) => isSameKind(one, kind));
}
