// Gives every ConfigMap the `team` label of its Namespace. Run it with: node team-labels.ts
import { createLogger, refOf } from '@trueup/core';
import { Informers } from '@trueup/core/cache';
import { Client, keyPatch, loadEndpoint } from '@trueup/core/client';
import { Controller } from '@trueup/core/queue';

const log = createLogger();
const stop = new AbortController();
const client = Client.connect(loadEndpoint(), { fieldManager: 'team-labels' });
const informers = new Informers({ reader: client, log });

// Metadata-only watches, which keep one label of each object.
const fields = [['metadata', 'labels', 'team']];
const namespaces = informers.watch({ apiVersion: 'v1', kind: 'Namespace', fields }, stop.signal);
const configMaps = informers.watch({ apiVersion: 'v1', kind: 'ConfigMap', fields }, stop.signal);
const byNamespace = configMaps.index(({ metadata }) => [metadata.namespace ?? '']);

const controller = new Controller({
  log,
  async reconcile(key, attempt) {
    const configMap = configMaps.get(key);
    const team = namespaces.get(configMap?.metadata.namespace ?? '')?.metadata.labels?.team;
    if (!configMap || team === undefined) return { type: 'done' };
    const patch = keyPatch(configMap, [{ map: ['metadata', 'labels'], key: 'team', value: team }]);
    if (patch) {
      configMaps.accept(await client.patch(refOf(configMap), patch, { metadataOnly: true }));
      attempt.log.info({ team }, 'labelled');
    }
    return { type: 'done' };
  },
});

configMaps.onChange((key) => controller.enqueue(key));
namespaces.onChange((name) => {
  for (const key of byNamespace.get(name)) controller.enqueue(key);
});
controller.start();

await new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
await controller.stop();
informers.close();
await client.close();
