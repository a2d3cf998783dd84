import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';
/** Below the ephemeral range, so that no outgoing connection takes a port while its server restarts. */
const PORT_RANGE = [12_000, 32_000] as const;
/** Longer than any server takes to bind the port that it was given. */
const RESERVED_MS = 60_000;
const START_ATTEMPTS = 5;
const PORT_TAKEN = /EADDRINUSE|already in use|is in use|is taken/i;

export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(...PORT_RANGE);
    if ((await reserve(port)) && (await canListen(port))) return port;
  }
}

/**
 * Two servers that start at once could be given one port, and the one that binds it would then
 * answer the other's readiness check. Holding the UDP port of that number tells all tests it is taken.
 */
function reserve(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = createSocket('udp4').unref();
    socket.once('error', () => socket.close(() => resolve(false)));
    socket.bind(port, LOOPBACK, () => {
      setTimeout(() => socket.close(), RESERVED_MS).unref();
      resolve(true);
    });
  });
}

function canListen(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer();
    server.once('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' ? resolve(false) : reject(error),
    );
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}

/** Another process can take a free port before its server binds it. `start` picks new ones. */
export async function retryOnTakenPort<T>(start: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await start();
    } catch (error) {
      if (attempt === START_ATTEMPTS || !PORT_TAKEN.test(String(error))) throw error;
    }
  }
}
