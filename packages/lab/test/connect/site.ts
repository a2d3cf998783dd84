import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Child, createScratch, freePort, startCluster, until } from '@trueup/testkit';
import { makeCertificates, SERVER_NAME } from './pki.ts';

export const base64 = (text: string) => Buffer.from(text).toString('base64');

/** A cluster that also serves under `SERVER_NAME`, with a `kubectl proxy` before it. */
export async function startSite() {
  const scratch = createScratch();
  const pki = await makeCertificates(scratch);
  const chain = pki.serving.cert + pki.intermediate.cert;
  const cluster = await startCluster({
    apiServerFlags: [
      `--client-ca-file=${pki.root.certFile}`,
      `--tls-sni-cert-key=${scratch.write('chain.crt', chain)},${pki.serving.keyFile}`,
    ],
  });
  const plainPort = await freePort();
  const { kubeconfig } = cluster.user('user-3');
  const plain = new Child('kubectl', [
    'proxy',
    `--kubeconfig=${kubeconfig}`,
    `--port=${plainPort}`,
  ]);
  cluster.onStop(() => plain.kill());
  cluster.onStop(async () => scratch.remove());
  await until('kubectl proxy serves', () => plain.stdout.includes('Starting to serve'));
  const hosts = scratch.write('hosts', `127.0.0.1 localhost ${SERVER_NAME} other.test\n`);
  return {
    cluster,
    pki,
    plainPort,
    port: Number(new URL(cluster.url).port),
    tls: { cert: chain, key: pki.serving.key },
    /** For bwrap. With this hosts file, no test name is looked up outside the machine. */
    sandbox: ['--dev-bind', '/', '/', '--ro-bind', hosts, '/etc/hosts'],
    /** The API server's record of the requests for a namespace, with whole identities. */
    arrivals: (namespace: string) =>
      readFileSync(join(cluster.scratch.path, 'audit.log'), 'utf8')
        .split('\n')
        .slice(0, -1)
        .filter((line) => line.includes(`/namespaces/${namespace}/`))
        .map((line) => JSON.parse(line))
        .filter((event) => event.stage === 'ResponseComplete'),
  };
}
