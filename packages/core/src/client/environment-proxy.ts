// The rules are those of Go's HTTP client. undici's own lack address ranges and proxy loopback.
import { BlockList, isIP } from 'node:net';

const LOOPBACK = ['127.0.0.0/8', '::1'];

/** The proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` choose for a URL, if any. */
export function environmentProxy(url: URL, env: NodeJS.ProcessEnv): string | undefined {
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const isTls = url.protocol === 'https:';
  const proxy = read(isTls ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const host = withoutBrackets(url.hostname);
  if (proxy === '' || host === 'localhost') return undefined;
  const port = url.port || (isTls ? '443' : '80');
  const exempt = [...LOOPBACK, ...read('NO_PROXY').toLowerCase().split(',')];
  if (exempt.some((entry) => exempts(entry.trim(), host, port))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

export function withoutBrackets(hostname: string): string {
  return hostname.replace(/^\[(.*)\]$/, '$1');
}

function exempts(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isInRange(host, network, Number(bits));
  const [, named = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d*)$/.exec(entry) ?? [];
  if (named === '' || (onlyPort && onlyPort !== port)) return false;
  const name = withoutBrackets(named);
  if (isIP(name) || isIP(host)) return isInRange(host, name);
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}

/** Without `bits`, the range is the one address. */
function isInRange(host: string, network: string, bits?: number): boolean {
  const version = isIP(network);
  const [family, width] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (version === 0 || isIP(host) !== version || (bits ?? width) > width) return false;
  const range = new BlockList();
  range.addSubnet(network, bits ?? width, family);
  return range.check(host, family);
}
