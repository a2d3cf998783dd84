import type { Client } from './client.ts';
import { refOf, type KubeObject } from '../objects/object.ts';

/**
 * Adds or removes one finalizer, and writes nothing if that is done. The list is replaced whole,
 * so the write names the version that it was read from.
 */
export async function setFinalizer(
  client: Client,
  object: KubeObject,
  name: string,
  wanted: boolean,
): Promise<KubeObject> {
  const { finalizers: before = [], resourceVersion } = object.metadata;
  if (before.includes(name) === wanted) return object;
  const finalizers = wanted ? [...before, name] : before.filter((one) => one !== name);
  return client.patch(refOf(object), { metadata: { finalizers } }, { resourceVersion });
}
