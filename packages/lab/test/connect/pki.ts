import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf, run, type Scratch } from '@trueup/testkit';

/** The serving certificate's name. Only the tests' proxies and their own hosts file know it. */
export const SERVER_NAME = 'api.cluster.test';

/** A root, an intermediate under it, a serving certificate under that, a client and a stranger. */
export async function makeCertificates(scratch: Scratch) {
  async function issue(name: string, issuer?: string, ...extensions: string[]) {
    const [certFile, keyFile] = [`${name}.crt`, `${name}.key`].map((file) =>
      join(scratch.path, file),
    ) as [string, string];
    const args = [
      ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'.split(' '),
      ...`-config /dev/null -subj /CN=${name}/O=system:masters`.split(' '),
      ...`-out ${name}.crt -keyout ${name}.key`.split(' '),
      ...(issuer ? ['-CA', `${issuer}.crt`, '-CAkey', `${issuer}.key`] : []),
      ...extensions.flatMap((extension) => ['-addext', extension]),
    ];
    outputOf('openssl', await run('openssl', args, { cwd: scratch.path }));
    const [cert, key] = [readFileSync(certFile, 'utf8'), readFileSync(keyFile, 'utf8')];
    return { certFile, keyFile, cert, key };
  }
  const authority = 'basicConstraints=critical,CA:TRUE';
  const names = `subjectAltName=DNS:${SERVER_NAME},DNS:other.test`;
  return {
    root: await issue('root', undefined, authority),
    stranger: await issue('stranger', undefined, authority),
    intermediate: await issue('intermediate', 'root', authority),
    serving: await issue('serving', 'intermediate', names),
    client: await issue('holder', 'root', 'extendedKeyUsage=clientAuth'),
  };
}
