// An operator that keeps a ConfigMap for each page of a Site, and lists them in the Site's status.
//
//   kubectl apply -f related-objects.yaml
//   node related-objects.ts      (in a clone of trueup, add --conditions=trueup-source)
import { createLogger, isSameKind, refOf, toKey, type KubeObject } from '@trueup/core';
import { Informers } from '@trueup/core/cache';
import { Client, loadEndpoint } from '@trueup/core/client';
import { RelatedObjects, type ObjectReference } from '@trueup/core/policy';
import { Controller } from '@trueup/core/queue';

const SITE = { apiVersion: 'example.trueup.dev/v1', kind: 'Site' };
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };

interface Site extends KubeObject {
  readonly spec?: { readonly pages?: Record<string, string> };
  readonly status?: { readonly relatedObjects?: ObjectReference[] };
}

const log = createLogger();
const client = Client.connect(loadEndpoint({}), { fieldManager: 'site-operator' });
const informers = new Informers({ reader: client, log });
const { signal } = new AbortController();
const sites = informers.watch<Site>({ ...SITE, fields: [['spec'], ['status']] }, signal);
const pages = informers.watch({ ...CONFIG_MAP, fields: [['metadata', 'ownerReferences']] }, signal);

/** Gives the server's response, whose resourceVersion is the one that was applied. */
async function applyPage(site: Site, name: string, text: string): Promise<KubeObject> {
  const { namespace, ...owner } = refOf(site);
  const found = await client.find({ ...CONFIG_MAP, namespace, name });
  const metadata = { name, namespace, ownerReferences: [{ ...owner, controller: true }] };
  if (!found) return client.create({ ...CONFIG_MAP, metadata, data: { text } });
  if (!found.metadata.ownerReferences?.some(({ uid }) => uid === owner.uid))
    throw new Error(`the ConfigMap ${name} does not belong to this Site`);
  return client.update({ ...found, data: { text } });
}

async function reconcile(site: Site): Promise<void> {
  const related = new RelatedObjects(site.status?.relatedObjects);
  const wanted = new Map(
    Object.entries(site.spec?.pages ?? {}).map(([page, text]) => [
      `${site.metadata.name}-${page}`,
      text,
    ]),
  );
  for (const [name, text] of wanted) related.record(await applyPage(site, name, text));
  for (const entry of related.list.filter(({ name }) => !wanted.has(name))) {
    await client.delete(entry);
    related.forget(entry);
  }
  if (!related.hasChanged) return;
  const { resourceVersion } = site.metadata;
  const status = { relatedObjects: related.list };
  sites.accept(
    await client.patch(refOf(site), { status }, { subresource: 'status', resourceVersion }),
  );
}

const controller = new Controller({
  log,
  async reconcile(key) {
    const site = sites.get(key);
    if (site) await reconcile(site);
    return { type: 'done' };
  },
});
sites.onChange((key) => controller.enqueue(key));
pages.onChange((_key, before, after) => {
  const { namespace, ownerReferences = [] } = (after ?? before)?.metadata ?? {};
  for (const owner of ownerReferences)
    if (isSameKind(owner, SITE)) controller.enqueue(toKey(namespace, owner.name));
});
controller.start();
