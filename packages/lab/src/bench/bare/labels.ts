// The watches and the patches that metadata-sync makes in the labels work, and nothing else.
import { caller, ownArguments, watch, type Meta } from './wire.ts';

const [namespace = '', count = '', workers = ''] = ownArguments;
const home = `/api/v1/namespaces/${namespace}`;
const call = caller(Number(workers));
const endpoints = new Map<string, Meta>();
const listed = Promise.withResolvers<void>();

await watch(`${home}/endpoints`, '', (_type, metadata) => {
  if (endpoints.set(metadata.name, metadata).size === Number(count)) listed.resolve();
});
await listed.promise;
await watch(`${home}/services`, '', (type, { name, labels }) => {
  const target = endpoints.get(name);
  if (type !== 'MODIFIED' || !target) return;
  const { uid, resourceVersion } = target;
  const body = { metadata: { uid, resourceVersion, labels } };
  void call('PATCH', `${home}/endpoints/${name}?fieldManager=metadata-sync`, { body });
});
console.log('ready');
