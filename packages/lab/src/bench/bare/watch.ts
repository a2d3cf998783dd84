// The least that any watcher pays: it takes a watch's events and parses them.
import { ownArguments, watch } from './wire.ts';

const [collection = '', version = ''] = ownArguments;
let events = 0;

process.on('SIGTERM', () => {
  console.log(`events ${events}`);
  process.exit();
});
await watch(collection, version, () => events++);
console.log('ready');
