import { once } from 'node:events';
import type { Server } from 'node:net';
import { Failure, messageOf } from '../errors.ts';
import type { BindAddress } from '../policy/flags.ts';

/** Reads `host:port`, `[::1]:port` or `:port`. */
export function parseBindAddress(text: string): BindAddress | undefined {
  const match = /^(?:\[([\da-f:.]+)\]|([^\s:[\]]*)):(\d{1,5})$/i.exec(text);
  const port = Number(match?.[3]);
  return match && port <= 65_535 ? { host: match[1] ?? (match[2] || undefined), port } : undefined;
}

/** Starts a server. A failure names the flag that chose the address. */
export async function listen(
  server: Server,
  { host, port }: BindAddress,
  flag: string,
): Promise<void> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const isTaken = error instanceof Error && 'code' in error && error.code === 'EADDRINUSE';
    const cause = isTaken ? 'the port is already in use' : messageOf(error);
    throw new Failure(
      `cannot listen on ${host ?? ''}:${port}: ${cause}; choose another address with ${flag}`,
    );
  }
}
