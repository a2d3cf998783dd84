// Pure: the certificates that the replicas share, and their form in a Secret.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { fieldAt } from '@trueup/core';

export const CLOCK_SKEW_MS = 5 * 60_000;
const FORMAT_VERSION = '1';

export interface Pair {
  readonly cert: string;
  readonly key: string;
}

/** All three are trusted. */
export interface Ring {
  readonly serving: Pair;
  readonly next?: Pair | undefined;
  readonly previous?: string | undefined;
}

export function isUsable(pair: Pair, host: string, now: number): boolean {
  const certificate = new X509Certificate(pair.cert);
  const named = isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host);
  return named !== undefined && now < expiryOf(pair);
}

export function expiryOf({ cert }: Pair): number {
  return new X509Certificate(cert).validToDate.getTime();
}

/** In base64, as a registration and a Secret both hold it. */
export function caBundleOf({ serving, next, previous }: Ring): string {
  return encode([serving.cert, next?.cert, previous].join(''));
}

export function toSecretData(ring: Ring): Record<string, string> {
  const { serving, next, previous } = ring;
  return {
    version: encode(FORMAT_VERSION),
    'ca.crt': caBundleOf(ring),
    'tls.crt': encode(serving.cert),
    'tls.key': encode(serving.key),
    ...(next && { 'next.crt': encode(next.cert), 'next.key': encode(next.key) }),
    ...(previous && { 'previous.crt': encode(previous) }),
  };
}

/** Undefined if it holds no certificate with its key. */
export function fromSecret(secret: unknown): Ring | undefined {
  const read = (name: string): string => {
    const value = fieldAt(secret, ['data', name]);
    return typeof value === 'string' ? Buffer.from(value, 'base64').toString() : '';
  };
  const pair = (name: string): Pair | undefined => {
    const [certificate, key] = [parseCertificate(read(`${name}.crt`)), read(`${name}.key`)];
    return certificate && fits(certificate, key)
      ? { cert: certificate.toString(), key }
      : undefined;
  };
  const serving = pair('tls');
  const previous = parseCertificate(read('previous.crt'))?.toString();
  return serving && { serving, next: pair('next'), previous };
}

function parseCertificate(pem: string): X509Certificate | undefined {
  try {
    return new X509Certificate(pem);
  } catch {
    return undefined;
  }
}

function fits(certificate: X509Certificate, key: string): boolean {
  try {
    return certificate.checkPrivateKey(createPrivateKey(key));
  } catch {
    return false;
  }
}

function encode(text: string): string {
  return Buffer.from(text).toString('base64');
}
