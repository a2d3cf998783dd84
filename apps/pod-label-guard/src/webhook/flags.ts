import { bindAddressOption } from '@trueup/core/cli';
import { podNamespace } from '@trueup/core/client';
import type { BindAddress, Flags } from '@trueup/core/policy';
import { durationSchema, isNamespaceName, parseDuration } from '@trueup/core/schema';
import { InvalidArgumentError, Option } from 'commander';

const DEFAULT_BIND_ADDRESS = '127.0.0.1:9443';
const DEFAULT_SERVICE = 'pod-label-guard';
const DEFAULT_LIFETIME = '8760h';
const SHORTEST_LIFETIME_MS = 30_000;

export interface GuardFlags extends Flags {
  readonly webhookBindAddress: BindAddress;
  /** Scheme, host and port, with no slash after them. */
  readonly webhookUrl?: string | undefined;
  readonly webhookService?: string | undefined;
  readonly webhookCertificateLifetime: number;
}

export function guardOptions(): Option[] {
  return [
    bindAddressOption('--webhook-bind-address', 'where the webhook listens', DEFAULT_BIND_ADDRESS),
    new Option(
      '--webhook-url <https://host:port>',
      'how the API server reaches the webhook, outside a cluster',
    ).argParser(parseUrl),
    new Option(
      '--webhook-service <name>',
      'the Service in the system namespace whose port 443 leads to the webhook',
    )
      .argParser(parseService)
      .default(podNamespace() && DEFAULT_SERVICE, `${DEFAULT_SERVICE} in a pod, else none`),
    new Option(
      '--webhook-certificate-lifetime <duration>',
      'how long a certificate is valid; it is replaced after two thirds of that',
    )
      .argParser(parseLifetime)
      .default(parseLifetime(DEFAULT_LIFETIME), DEFAULT_LIFETIME),
  ];
}

function parseUrl(text: string): string {
  const url = URL.parse(text);
  if (url?.protocol === 'https:' && url.href === `${url.origin}/`) return url.origin;
  throw new InvalidArgumentError('Give https://HOST:PORT, with no path.');
}

function parseService(text: string): string {
  if (isNamespaceName(text)) return text;
  throw new InvalidArgumentError('Give the name of a Service.');
}

function parseLifetime(text: string): number {
  const ms = durationSchema.safeParse(text).success ? parseDuration(text) : undefined;
  if (ms !== undefined && ms >= SHORTEST_LIFETIME_MS) return ms;
  throw new InvalidArgumentError('Give a duration of 30s or more, such as 720h.');
}
