// All that a bare program knows of Kubernetes. Arguments: the server's URL, a CA file, a token.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';

export interface Meta {
  readonly name: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly labels?: Readonly<Record<string, string>>;
}

const [server = '', caFile = '', token = ''] = process.argv.slice(2);
export const ownArguments = process.argv.slice(5);

const connection = { ca: readFileSync(caFile), keepAlive: true };
const METADATA = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';

interface Call {
  readonly body?: object;
  /** Default: metadata alone. */
  readonly isWhole?: boolean;
  /** Any other status ends the program. Default 200. */
  readonly status?: number;
}

function send(agent: Agent, method: string, path: string, call: Call): Promise<IncomingMessage> {
  const body = call.body ? JSON.stringify(call.body) : '';
  const headers = {
    authorization: `Bearer ${token}`,
    accept: call.isWhole ? 'application/json' : METADATA,
    'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    'content-length': Buffer.byteLength(body),
  };
  return new Promise((resolve) => {
    request(server + path, { agent, method, headers }, (reply) => {
      assert.equal(reply.statusCode, call.status ?? 200, `${method} ${path}`);
      resolve(reply);
    }).end(body);
  });
}

/** Resolves once the watch is open. With no version, every object comes first as `ADDED`. */
export async function watch(
  collection: string,
  version: string,
  onEvent: (type: string, metadata: Meta) => void,
): Promise<void> {
  const path = `${collection}?watch=true&resourceVersion=${version}`;
  createInterface({ input: await send(new Agent(connection), 'GET', path, {}) }).on(
    'line',
    (line) => {
      const { type, object } = JSON.parse(line) as { type: string; object: { metadata: Meta } };
      onEvent(type, object.metadata);
    },
  );
}

/** Makes at most `workers` calls at once. Each gives the text of its reply. */
export function caller(
  workers: number,
): (method: string, path: string, call: Call) => Promise<string> {
  const agent = new Agent({ ...connection, maxSockets: workers });
  return async (method, path, call) => {
    const reply = await send(agent, method, path, call);
    let text = '';
    reply.setEncoding('utf8').on('data', (chunk: string) => (text += chunk));
    return new Promise((resolve) => reply.on('end', () => resolve(text)));
  };
}
