// Loaded into each app with --import. On SIGUSR2 it prints what the process holds, and on SIGHUP
// where it has written a heap snapshot.
import { createHook } from 'node:async_hooks';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { getHeapSpaceStatistics, writeHeapSnapshot } from 'node:v8';

/** Lets finalizers and destroy hooks run between two collections. */
const SETTLE_MS = 50;

/** By async id. Unlike `process.getActiveResourcesInfo`, this also sees what is unreferenced. */
const timers = new Set<number>();
const sockets = new Set<number>();

createHook({
  init(id, type) {
    if (type === 'Timeout') timers.add(id);
    else if (type === 'TCPWRAP') sockets.add(id);
  },
  destroy(id) {
    if (!timers.delete(id)) sockets.delete(id);
  },
}).enable();

async function report(): Promise<void> {
  globalThis.gc?.();
  await sleep(SETTLE_MS);
  globalThis.gc?.();
  await new Promise((resolve) => setImmediate(resolve));
  // Compiled code comes and goes as the engine sees fit.
  const heapBytes = getHeapSpaceStatistics()
    .filter((space) => !/code|trusted/.test(space.space_name))
    .reduce((sum, space) => sum + space.space_used_size, 0);
  const holdings = { heapBytes, sockets: sockets.size, timers: timers.size };
  process.stderr.write(`${JSON.stringify({ holdings })}\n`);
}

process.on('SIGUSR2', () => void report());
process.on('SIGHUP', () => {
  const heapSnapshot = writeHeapSnapshot(join(tmpdir(), `trueup-${process.pid}.heapsnapshot`));
  process.stderr.write(`${JSON.stringify({ heapSnapshot })}\n`);
});
