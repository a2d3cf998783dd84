// Bundles the app in the current folder into one self-contained dist/main.js.
// Most of this file keeps memory low: docs/performance.md has the figures.
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { build } from 'esbuild';

/** @type {unknown} */
const manifest = JSON.parse(await readFile('package.json', 'utf8'));
const favoursMemory =
  /** @type {{ bundle?: { favours?: string } }} */ (manifest).bundle?.favours === 'memory';

/** Set by the bundle itself, so that they hold for a plain `node dist/main.js`. */
const V8_FLAGS = [
  // A small young generation, and a heap that grows slowly. V8's own frugal mode costs a busy app
  // a fifth more CPU, so only one that writes little asks for it, in its package.json.
  favoursMemory ? '--optimize-for-size' : '--heap-growing-percent=20',
  '--semi-space-growth-factor=1',
  // The optimising compiler would take tens of MiB for undici's HTTP parser, and keep them.
  '--no-wasm-tier-up',
  '--no-wasm-dynamic-tiering',
];

/** What the kubeconfig library imports for rare kinds of credentials and proxies. */
const LOADED_ON_USE = new Set([
  'hpagent',
  'jsonpath-plus',
  'openid-client',
  'socks',
  'socks-proxy-agent',
]);

/** undici's entry would load fetch, WebSocket, caches and mocks. */
const UNDICI_PARTS = `
const pool = () => require('undici/lib/dispatcher/pool.js');
module.exports = {
  get Pool() { return pool(); },
  get Agent() { return require('undici/lib/dispatcher/agent.js'); },
  get buildConnector() { return require('undici/lib/core/connect.js'); },
  get ProxyAgent() {
    // It opens its tunnels with a method that only the entry adds.
    pool().prototype.connect = require('undici/lib/api/api-connect.js');
    return require('undici/lib/dispatcher/proxy-agent.js');
  },
};`;

/**
 * Gives the source of a CommonJS module that stands in for an import, if one does.
 * @param {import('esbuild').OnResolveArgs} request
 */
function standIn({ path, importer, kind }) {
  const name = JSON.stringify(path);
  // Importing a built-in reads all its lazy exports. node:http alone loads a second undici.
  if (isBuiltin(path) && kind === 'import-statement') return `module.exports = require(${name});`;
  if (path === 'undici') return UNDICI_PARTS;
  if (!importer.replaceAll('\\', '/').includes('/@kubernetes/client-node/')) return undefined;
  // The generated API calls, none of which we make.
  if (path === './gen/index.js') return 'module.exports = {};';
  if (!LOADED_ON_USE.has(path)) return undefined;
  const read = `(_, key) => key === '__esModule' ? undefined : require(${name})[key]`;
  return `module.exports = Object.create(new Proxy({}, { get: ${read} }));`;
}

/** @type {import('esbuild').Plugin} */
const standIns = {
  name: 'stand-ins',
  setup(bundler) {
    const namespace = 'stand-in';
    bundler.onResolve({ filter: /^[^.]|^\.\/gen\// }, (request) => {
      const contents = request.namespace === namespace ? undefined : standIn(request);
      if (contents === undefined) return undefined;
      return {
        path: request.path,
        namespace,
        pluginData: { contents, resolveDir: request.resolveDir },
      };
    });
    bundler.onLoad(
      { filter: /^/, namespace },
      ({ pluginData }) => /** @type {import('esbuild').OnLoadResult} */ (pluginData),
    );
  },
};

const banner = `#!/usr/bin/env node
if (parseInt(process.versions.node) < 24) {
  console.error('trueup needs Node 24 or later, and this is ' + process.version);
  process.exit(1);
}
const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);
for (const flag of ${JSON.stringify(V8_FLAGS)}) require('node:v8').setFlagsFromString(flag);`;

const { outputFiles } = await build({
  entryPoints: ['src/main.ts'],
  write: false,
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node24',
  conditions: ['trueup-source'],
  plugins: [standIns],
  banner: { js: banner },
  // V8 keeps the source in memory. Names stay, so that stack traces can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  logLevel: 'warning',
});

// One character outside ASCII, as in a library's regular expression, doubles the source's memory.
const source = outputFiles
  .map((file) => file.text)
  .join('')
  .replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

// Renamed into place, so that a process starting meanwhile never reads half a file.
const draft = `dist/main.${process.pid}.js`;
await mkdir('dist', { recursive: true });
await writeFile(draft, source, { mode: 0o755 });
await rename(draft, 'dist/main.js');
