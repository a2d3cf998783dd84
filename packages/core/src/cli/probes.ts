import { createServer, type Server, type ServerResponse } from 'node:http';
import type { Registry } from 'prom-client';
import { messageOf } from '../errors.ts';

/** Serves `/metrics`, `/healthz` and `/readyz`. Being healthy never depends on the API server. */
export function createProbeServer(registry: Registry, isReady: () => boolean): Server {
  return createServer((request, response) => {
    const path = request.url?.split('?')[0];
    if (path === '/healthz') return reply(response, 200, 'ok\n');
    if (path === '/readyz')
      return isReady() ? reply(response, 200, 'ok\n') : reply(response, 503, 'not ready\n');
    if (path !== '/metrics') return reply(response, 404, 'try /metrics, /healthz or /readyz\n');
    registry.metrics().then(
      (text) => reply(response, 200, text, registry.contentType),
      (error: unknown) => reply(response, 500, `${messageOf(error)}\n`),
    );
  });
}

function reply(
  response: ServerResponse,
  code: number,
  body: string,
  type = 'text/plain; charset=utf-8',
): void {
  response.writeHead(code, { 'content-type': type }).end(body);
}
