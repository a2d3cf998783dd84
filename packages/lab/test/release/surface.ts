// The names that programs can rely on, read from a checkout and its built apps.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { APP_NAMES, installApp, outputOf, parseManifests, runApp, startApp } from '@trueup/testkit';

/** Values and types alike, through `export *`. */
function exportsOf(file) {
  const source = readFileSync(file, 'utf8').replaceAll(/\/\*[\s\S]*?\*\//g, '');
  const all = (pattern) => [...source.matchAll(pattern)].map(([, found]) => found);
  return [
    ...all(/^export (?:async )?(?:function\*?|class|const|interface|type) (\w+)/gm),
    ...all(/^export (?:type )?\{([^}]*)\}/gm).flatMap((names) => names.match(/\w+(?=\s*(,|$))/g)),
    ...all(/^export (?:type )?\* from '(\.[^']*)'/gm).flatMap((path) =>
      exportsOf(join(dirname(file), path)),
    ),
  ];
}

/** Each command, and each of its flags. */
async function flagsOf(app, bundle, command = []) {
  const help = outputOf('--help', await runApp(app, [...command, '--help'], { bundle }));
  const section = (title) => new RegExp(`^${title}:\\n((?: .*\\n)+)`, 'm').exec(help)?.[1] ?? '';
  const flags = section('Options').match(/(?<=^ {2}(?:-\w, )?)--?[\w-]+/gm) ?? [];
  const inner = (section('Commands').match(/(?<=^ {2})[a-z][\w-]*/gm) ?? []).filter(
    (name) => name !== 'help',
  );
  const below = await Promise.all(inner.map((name) => flagsOf(app, bundle, [...command, name])));
  return [...flags.map((flag) => [app, ...command, flag].join(' ')), ...below.flat()];
}

/** Each field of a schema, with the values of an enum. */
function fieldsOf(path, schema) {
  const inner = Object.entries(schema.properties ?? {});
  return [
    path,
    ...(schema.enum ?? []).map((value) => `${path}=${value}`),
    ...(schema.items ? fieldsOf(`${path}[]`, schema.items) : []),
    ...inner.flatMap(([name, field]) => fieldsOf(`${path}.${name}`, field)),
  ];
}

async function crdFieldsOf(app, bundle) {
  const crds = parseManifests(outputOf('crd', await runApp(app, ['crd'], { bundle })));
  return crds.flatMap(({ spec }) =>
    spec.versions.flatMap(({ name, schema }) =>
      fieldsOf(`${name} ${spec.names.kind}`, schema.openAPIV3Schema),
    ),
  );
}

async function metricsOf(app, bundle, cluster) {
  await installApp(app, { cluster, bundle });
  await using running = await startApp(app, { cluster, bundle });
  const text = await running.expectOk('/metrics');
  return [...text.matchAll(/^# TYPE (?!nodejs_|process_)(.*)$/gm)].map(
    ([, metric]) => `${app} ${metric}`,
  );
}

export async function surfaceOf(root, cluster) {
  const ofApps = async (read) => {
    const found = APP_NAMES.map((app) =>
      read(app, join(root, 'apps', app, 'dist/main.js'), cluster),
    );
    return (await Promise.all(found)).flat();
  };
  const values = JSON.parse(readFileSync(join(root, 'deploy/chart/values.schema.json'), 'utf8'));
  return {
    exports: exportsOf(join(root, 'packages/core/src/index.ts')).toSorted(),
    flags: await ofApps((app, bundle) => flagsOf(app, bundle)),
    fields: await ofApps(crdFieldsOf),
    metrics: await ofApps(metricsOf),
    chartValues: fieldsOf('values', values),
  };
}
