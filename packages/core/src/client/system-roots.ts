import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { getCACertificates } from 'node:tls';

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
/** Where Linux distributions keep their roots. Node looks only where its own build was told to. */
const USUAL_FILES = ['/etc/ssl/cert.pem', '/etc/ssl/ca-bundle.pem'];
const USUAL_FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

/** Node's roots, the system's, and those in `SSL_CERT_FILE` and the folders of `SSL_CERT_DIR`. */
export function systemRoots(env: NodeJS.ProcessEnv): string {
  const folders = env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : USUAL_FOLDERS;
  const files = [
    ...(env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : USUAL_FILES),
    ...folders.flatMap((folder) =>
      orNone(() => readdirSync(folder).map((name) => join(folder, name))),
    ),
  ];
  const found = files.flatMap((file) =>
    orNone(() => readFileSync(file, 'utf8').match(CERTIFICATE) ?? []),
  );
  const all = [...getCACertificates('default'), ...getCACertificates('system'), ...found];
  return [...new Set(all.map((pem) => pem.trim()))].join('\n');
}

/** As for kubectl, what cannot be read adds no trust and is no error. */
function orNone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
