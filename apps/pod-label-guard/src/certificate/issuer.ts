// A library that is loaded stays in memory for good, so certificates are made in a short-lived child.
import { fork } from 'node:child_process';
import { messageOf, type Logger } from '@trueup/core';
import { issue } from './issue.ts';
import type { Pair } from './ring.ts';

const ISSUER_ARGUMENT = '--as-certificate-issuer';
const ISSUER_TIMEOUT_MS = 30_000;

interface Order {
  readonly host: string;
  /** In epoch milliseconds. */
  readonly now: number;
  readonly lifetimeMs: number;
}

/** Where no child can run, a certificate is worth more than the memory. */
export async function issueApart(order: Order, { log }: { readonly log: Logger }): Promise<Pair> {
  try {
    const pair = await askChild(order);
    log.info({ host: order.host }, 'made a certificate in a child process');
    return pair;
  } catch (error) {
    log.warn(
      { cause: messageOf(error) },
      'no child process can make the certificate; making it here',
    );
    return fill(order);
  }
}

/** Whether this process is such a child. A command line has no channel, so it never is. */
export function isIssuer(): boolean {
  return process.send !== undefined && process.argv[2] === ISSUER_ARGUMENT;
}

export async function runIssuer(): Promise<void> {
  process.send?.(await fill(JSON.parse(process.argv[3] ?? '') as Order));
}

function fill({ host, now, lifetimeMs }: Order): Promise<Pair> {
  return issue(host, new Date(now), lifetimeMs);
}

/** The child runs the same program as this process. The key comes back over a private channel. */
function askChild(order: Order): Promise<Pair> {
  return new Promise((resolve, reject) => {
    fork(process.argv[1] ?? '', [ISSUER_ARGUMENT, JSON.stringify(order)], {
      execArgv: [],
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      timeout: ISSUER_TIMEOUT_MS,
    })
      .on('message', (pair: Pair) => resolve(pair))
      .on('error', reject)
      .on('close', (code, signal) => reject(new Error(`it ended with ${signal ?? code}`)));
  });
}
