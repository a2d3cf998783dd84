import { randomUUID } from 'node:crypto';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../eventually.ts';
import type { Child } from '../process/child.ts';
import { LOOPBACK, freePort, retryOnTakenPort } from '../process/ports.ts';
import type { Scratch } from '../process/scratch.ts';
import { untilServing } from '../process/serve.ts';
import { spawnServer } from './programs.ts';

/** An etcd of one member that keeps its ports across restores. */
export class Etcd implements AsyncDisposable {
  url = '';
  readonly #scratch: Scratch;
  readonly #binDir: string | undefined;
  readonly #dataDir: string;
  #peerUrl = '';
  #child: Child | undefined;

  constructor(scratch: Scratch, binDir: string | undefined) {
    this.#scratch = scratch;
    this.#binDir = binDir;
    this.#dataDir = join(scratch.path, 'etcd');
  }

  start(): Promise<void> {
    return retryOnTakenPort(async () => {
      this.url = `http://${LOOPBACK}:${await freePort()}`;
      this.#peerUrl = `http://${LOOPBACK}:${await freePort()}`;
      rmSync(this.#dataDir, { recursive: true, force: true });
      await this.#launch();
    });
  }

  /** Copies the data of the paused process, which needs no etcdctl. Gives the copy's path. */
  snapshot(): string {
    const path = join(this.#scratch.path, `etcd-snapshot-${randomUUID().slice(0, 8)}`);
    this.#child?.signal('SIGSTOP');
    try {
      cpSync(this.#dataDir, path, { recursive: true });
    } finally {
      this.#child?.signal('SIGCONT');
    }
    return path;
  }

  /** Starts again from a snapshot, at the revision that it had then. */
  async restore(snapshot: string): Promise<void> {
    await this.#child?.kill();
    rmSync(this.#dataDir, { recursive: true });
    cpSync(snapshot, this.#dataDir, { recursive: true });
    await this.#launch();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#child?.kill();
  }

  async #launch(): Promise<void> {
    const flags = [
      `--data-dir=${this.#dataDir}`,
      `--listen-client-urls=${this.url}`,
      `--advertise-client-urls=${this.url}`,
      `--listen-peer-urls=${this.#peerUrl}`,
      `--initial-advertise-peer-urls=${this.#peerUrl}`,
      `--initial-cluster=default=${this.#peerUrl}`,
      '--unsafe-no-fsync',
      // Without it, etcd 3.4 fails a watch that names no resourceVersion.
      '--experimental-watch-progress-notify-interval=1s',
    ];
    const child = (this.#child = spawnServer('etcd', flags, this.#scratch, this.#binDir));
    // Its own word, because an answer on the port could come from whoever won a race for it.
    const serving = () => /ready to serve client requests/.test(child.output);
    await untilServing(child, () => until('etcd serves', serving, { timeoutMs: 0 }));
  }
}
