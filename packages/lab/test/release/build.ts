import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { APP_NAMES, outputOf, run } from '@trueup/testkit';
import { ROOT } from '../../src/deploy/paths.ts';
import { git } from '../deploy/checkout.ts';

/** The latest release. */
export const RELEASE = '744280e';

/** For `describe.skipIf`. A shallow clone or a source archive lacks the commit. */
export async function lacksRelease() {
  try {
    await git(ROOT, 'cat-file', '-e', `${RELEASE}^{commit}`);
    return false;
  } catch {
    process.stderr.write(
      `Skipping tests: commit ${RELEASE} is missing (run git fetch --unshallow)\n`,
    );
    return true;
  }
}

/** Builds the release's apps in a folder, with today's libraries. Gives the path of an app's bundle. */
export async function buildRelease(folder) {
  const archive = join(folder, 'release.tar');
  await git(ROOT, 'archive', `--output=${archive}`, RELEASE);
  outputOf('tar', await run('tar', ['-xf', archive], { cwd: folder }));
  const modules = join(folder, 'node_modules');
  mkdirSync(join(modules, '@trueup'), { recursive: true });
  symlinkSync(join(folder, 'packages/core'), join(modules, '@trueup/core'));
  for (const name of readdirSync(join(ROOT, 'node_modules')))
    if (name !== '@trueup') symlinkSync(join(ROOT, 'node_modules', name), join(modules, name));
  for (const app of APP_NAMES) {
    const cwd = join(folder, 'apps', app);
    outputOf(`bundling ${app}`, await run(process.execPath, ['../../scripts/bundle.mjs'], { cwd }));
  }
  return (app) => join(folder, 'apps', app, 'dist/main.js');
}
