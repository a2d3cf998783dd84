export {
  ApiError,
  ConnectionError,
  FencedError,
  isRefusal,
  isStale,
  KindNotFoundError,
  missingRight,
  unlessForbidden,
  type StatusCause,
} from './api-error.ts';
export {
  Client,
  type ClientOptions,
  type DeleteOptions,
  type Fence,
  type JsonPatchOperation,
  type MergePatch,
  type WriteOptions,
} from './client.ts';
export type { Discovery, Resource } from './discovery.ts';
export type { Credentials, Endpoint } from './endpoint.ts';
export { setFinalizer } from './finalizers.ts';
export { jsonPointer, keyPatch, pendingEdits, type KeyEdit } from './key-patch.ts';
export {
  loadEndpoint,
  podNamespace,
  type KubeconfigOptions,
  type LoadedEndpoint,
} from './kubeconfig.ts';
export {
  isNotFound,
  type CallOptions,
  type GetOptions,
  type ListOptions,
  type Page,
  type Reader,
} from './reader.ts';
