// Pure: where the API server finds the webhook.
import type { ClientConfig } from '../admission/objects.ts';
import type { GuardFlags } from './flags.ts';

const PATH_PREFIX = '/preserve/';
const SERVICE_PORT = 443;

/** The name that the certificate must carry. Undefined if the webhook has no address. */
export function webhookHost(flags: GuardFlags): string | undefined {
  if (flags.webhookUrl) return new URL(flags.webhookUrl).hostname.replace(/^\[(.*)\]$/, '$1');
  return flags.webhookService && `${flags.webhookService}.${flags.systemNamespace}.svc`;
}

export function clientConfigFor(flags: GuardFlags, policy: string, caBundle: string): ClientConfig {
  const path = PATH_PREFIX + policy;
  if (flags.webhookUrl) return { caBundle, url: flags.webhookUrl + path };
  const { systemNamespace: namespace, webhookService: name = '' } = flags;
  return { caBundle, service: { namespace, name, port: SERVICE_PORT, path } };
}

export function policyOfPath(url: string): string | undefined {
  const [path = ''] = url.split('?', 1);
  return path.startsWith(PATH_PREFIX) ? path.slice(PATH_PREFIX.length) : undefined;
}
