// What may stand between a client and the API server. Each leads to one port on loopback alone.
import { once } from 'node:events';
import { createServer as createHttpServer, request as send } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer as createTcpServer } from 'node:net';

/** `seen` has a line for each request or tunnel. */
async function listen(server, seen: string[]) {
  const sockets = new Set<any>();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  return { port: server.address().port as number, seen, close };
}

function splice(socket, port: number) {
  const upstream = connect(port, '127.0.0.1');
  socket.pipe(upstream).pipe(socket);
  upstream.on('error', () => socket.destroy());
  socket.on('error', () => {}).on('close', () => upstream.destroy());
}

/** An HTTP proxy, which also forwards plain requests. `login` is `user:password`. */
export function httpProxy(port: number, { login, tls }: { login?: string; tls?: object } = {}) {
  const seen: string[] = [];
  const server = tls ? createHttpsServer(tls) : createHttpServer();
  server.on('connect', (request, socket) => {
    if (login && request.headers['proxy-authorization'] !== `Basic ${btoa(login)}`)
      return void socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    seen.push(request.url!);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    splice(socket, port);
  });
  server.on('request', (request, response) => {
    const { host, pathname, search } = new URL(request.url!);
    seen.push(host);
    const headers = { ...request.headers, host: 'localhost' };
    const options = { host: '127.0.0.1', port, path: pathname + search, headers };
    const forwarded = send(options, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
    );
    request.pipe(forwarded).on('error', () => response.destroy());
  });
  return listen(server, seen);
}

/** A SOCKS5 proxy, for names and IPv4 addresses. */
export function socksProxy(port: number, login?: string) {
  const seen: string[] = [];
  async function serve(socket) {
    const next = async (): Promise<Buffer> => (await once(socket, 'data'))[0];
    await next();
    socket.write(Buffer.of(5, login ? 2 : 0));
    if (login) {
      const given = await next();
      const end = 2 + given[1];
      if (`${given.subarray(2, end)}:${given.subarray(end + 1)}` !== login)
        return void socket.end(Buffer.of(1, 1));
      socket.write(Buffer.of(1, 0));
    }
    const request = await next();
    const host = request[3] === 3 ? request.subarray(5, -2) : request.subarray(4, 8).join('.');
    seen.push(`${host}:${request.readUInt16BE(request.length - 2)}`);
    socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    splice(socket, port);
  }
  return listen(
    createTcpServer((socket) => void serve(socket).catch(() => socket.destroy())),
    seen,
  );
}

/** Redirects every request to `to`, or to itself. */
export function redirector(tls: object, code: number, to = '') {
  const seen: string[] = [];
  const server = createHttpsServer(tls, (request, response) => {
    seen.push(request.method!);
    request.resume();
    response.writeHead(code, { location: to + request.url }).end();
  });
  return listen(server, seen);
}
