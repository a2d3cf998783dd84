export { editSource, type EditedSource, type ManifestEdit } from './edit.ts';
export { decodeText, encodeText } from './encoding.ts';
export { MANIFEST_LIMITS } from './limits.ts';
export { openManifests, readManifests, type Manifest, type ManifestStream } from './read.ts';
export type { ManifestSource } from './sources.ts';
export { joinStreams } from './split.ts';
export { entryOf, isMap, setEntry } from './maps.ts';
export { UsageError } from './usage-error.ts';
