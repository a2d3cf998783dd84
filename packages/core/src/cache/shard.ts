import type { Reflector } from './reflector.ts';
import type { Store } from './store.ts';

/** One list and watch: of the whole cluster, or of one namespace. */
export interface Shard {
  readonly store: Store;
  readonly reflector: Reflector;
}
