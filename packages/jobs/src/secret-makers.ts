import { fieldsAt, textOf, type Fields } from './fields.ts';

/** The name of the Secret that a well-known controller makes from an object, if one does. */
export function secretMadeFrom(object: Fields): string | undefined {
  const nameAt = (...path: string[]) =>
    textOf(fieldsAt(object, ...path).name) || textOf(fieldsAt(object, 'metadata').name);
  const is = (group: string, kind: string) =>
    object.kind === kind && textOf(object.apiVersion)?.startsWith(`${group}/`);
  if (is('cert-manager.io', 'Certificate')) return textOf(fieldsAt(object, 'spec').secretName);
  if (is('bitnami.com', 'SealedSecret')) return nameAt('metadata');
  if (!is('external-secrets.io', 'ExternalSecret')) return undefined;
  const { creationPolicy } = fieldsAt(object, 'spec', 'target');
  return creationPolicy === 'Merge' || creationPolicy === 'None'
    ? undefined
    : nameAt('spec', 'target');
}
