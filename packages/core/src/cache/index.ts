export { describeState } from './informer.ts';
export { Informers, type InformersOptions } from './informers.ts';
export { KeyIndex } from './key-index.ts';
export type { Derivation } from './projection.ts';
export type { SyncState } from './reflector.ts';
export type { ChangeListener } from './store.ts';
export type { Match, View } from './view.ts';
export type { Lookup, Watch } from './watch.ts';
