// A floor for the collect work: snapshot-gc's three requests a record and its receipts. It has none
// of the app's rules, and so makes none of its few other requests for each batch.
import { caller, ownArguments, watch, type Meta } from './wire.ts';

const BATCH_SIZE = 200;
const RECEIPTS = '/apis/trueup.dev/v1alpha1/namespaces/default/deletionreceipts';

const [namespace = '', workers = ''] = ownArguments;
const home = `/api/v1/namespaces/${namespace}`;
const call = caller(Number(workers));
const orphans: string[] = [];
let isBusy = false;

async function prove(name: string) {
  await call('GET', `${home}/secrets/${name}`, { status: 404 });
  const text = await call('GET', `${home}/configmaps/${name}?resourceVersion=0`, { isWhole: true });
  const whole = JSON.parse(text) as { metadata: Meta };
  const now = new Date().toISOString();
  return {
    record: { apiVersion: 'v1', kind: 'ConfigMap', namespace, name, uid: whole.metadata.uid },
    backing: [{ apiVersion: 'v1', kind: 'Secret', namespace, name }],
    absentSince: now,
    notFoundAt: now,
    approved: false,
    manifest: { ...whole, metadata: { ...whole.metadata, managedFields: undefined } },
  };
}

async function collect(names: readonly string[]): Promise<void> {
  const records = await Promise.all(names.map(prove));
  const metadata = { name: crypto.randomUUID() };
  const spec = { version: 1, policy: 'bare', policyGeneration: 1, gracePeriod: '0s', records };
  const receipt = { apiVersion: 'trueup.dev/v1alpha1', kind: 'DeletionReceipt', metadata, spec };
  await call('POST', RECEIPTS, { body: receipt, status: 201 });
  await Promise.all(
    records.map(({ manifest }) => {
      const { name, uid, resourceVersion } = manifest.metadata;
      const body = { preconditions: { uid, resourceVersion }, propagationPolicy: 'Background' };
      return call('DELETE', `${home}/configmaps/${name}`, { body });
    }),
  );
  const outcomes = Object.fromEntries(records.map(({ record }) => [record.uid, 'Deleted']));
  const status = { deleted: records.length, outcomes };
  void call('PATCH', `${RECEIPTS}/${metadata.name}`, { body: { status } });
}

async function drain(): Promise<void> {
  isBusy = true;
  while (orphans.length > 0) await collect(orphans.splice(0, BATCH_SIZE));
  isBusy = false;
}

await watch(`${home}/configmaps`, '', () => undefined);
await watch(`${home}/secrets`, '', (type, { name }) => {
  if (type === 'DELETED') orphans.push(name);
  if (!isBusy) void drain();
});
console.log('ready');
