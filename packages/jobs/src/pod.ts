import { fieldsAt, itemsOf, NO_FIELDS, textOf, type Fields } from './fields.ts';

export interface ObjectName {
  readonly kind: string;
  readonly name: string;
}

export interface PodInputs {
  readonly serviceAccount: string;
  /** The objects of its namespace that the pod cannot start without. */
  readonly inputs: readonly ObjectName[];
}

/** The label by which a Job's pods name it. */
export const JOB_NAME_LABEL = /^(?:batch\.kubernetes\.io\/)?job-name$/;

/** Kubernetes makes this one in every namespace. */
const DEFAULT_ACCOUNT = 'default';

/** An object of any kind, and its Job and pod templates. Each may have metadata and a pod spec. */
export function templatesOf(object: Fields): Fields[] {
  const jobTemplate = fieldsAt(object, 'spec', 'jobTemplate');
  return [
    object,
    fieldsAt(object, 'spec', 'template'),
    jobTemplate,
    fieldsAt(jobTemplate, 'spec', 'template'),
  ].filter((template) => template !== NO_FIELDS);
}

export function containersOf(podSpec: Fields): Fields[] {
  return [...itemsOf(podSpec.initContainers), ...itemsOf(podSpec.containers)];
}

/** A container's command, and then its arguments. */
export function argumentsOf({ command, args }: Fields): string[] {
  const words: unknown[] = [];
  return words
    .concat(command, args)
    .map(textOf)
    .filter((word) => word !== undefined);
}

/** The images of a pod, without tags and digests. */
export function imagesOf(podSpec: Fields): string[] {
  return containersOf(podSpec).flatMap(
    ({ image }) => textOf(image)?.replace(/@.*|:[\w.-]*(?:@.*)?$/s, '') ?? [],
  );
}

export function podInputsOf(podSpec: Fields): PodInputs {
  const inputs: ObjectName[] = [];
  const need = (kind: string, reference: Fields, field = 'name') => {
    if (reference === NO_FIELDS) return;
    const name = textOf(reference[field]);
    if (name && reference.optional !== true) inputs.push({ kind, name });
  };
  const serviceAccount =
    textOf(podSpec.serviceAccountName) || textOf(podSpec.serviceAccount) || DEFAULT_ACCOUNT;
  if (serviceAccount !== DEFAULT_ACCOUNT) need('ServiceAccount', { name: serviceAccount });
  for (const secret of itemsOf(podSpec.imagePullSecrets)) need('Secret', secret);
  for (const volume of itemsOf(podSpec.volumes)) {
    need('ConfigMap', fieldsAt(volume, 'configMap'));
    need('Secret', fieldsAt(volume, 'secret'), 'secretName');
    need('Secret', fieldsAt(volume, 'csi', 'nodePublishSecretRef'));
    need('PersistentVolumeClaim', fieldsAt(volume, 'persistentVolumeClaim'), 'claimName');
    for (const source of itemsOf(fieldsAt(volume, 'projected').sources)) {
      need('ConfigMap', fieldsAt(source, 'configMap'));
      need('Secret', fieldsAt(source, 'secret'));
    }
  }
  for (const { env, envFrom } of containersOf(podSpec)) {
    for (const source of itemsOf(envFrom)) {
      need('ConfigMap', fieldsAt(source, 'configMapRef'));
      need('Secret', fieldsAt(source, 'secretRef'));
    }
    for (const { valueFrom } of itemsOf(env)) {
      if (valueFrom == null) continue;
      need('ConfigMap', fieldsAt(valueFrom, 'configMapKeyRef'));
      need('Secret', fieldsAt(valueFrom, 'secretKeyRef'));
    }
  }
  return { serviceAccount, inputs };
}
