import { fieldsAt, itemsOf, textOf, type Fields } from '../fields.ts';
import { argumentsOf } from '../pod.ts';
import { baseNameOf } from './shell.ts';

/** A container that may run a script from a ConfigMap that it mounts. */
export interface ScriptUse {
  readonly configMap: string;
  /** The keys of the ConfigMap whose files its command may name. */
  readonly keys: readonly string[];
  readonly environment: ReadonlyMap<string, string>;
}

const FILE = /[\w.-]+/;
const MOST_FILES = 64;

/** Whether a text is worth reading as a command that waits. */
export function mayAwaitJob(text: string): boolean {
  return /job/i.test(text);
}

/** The entries of a ConfigMap that may be scripts which wait for a Job. */
export function scriptsIn(configMap: Fields): Map<string, string> {
  const scripts = new Map<string, string>();
  for (const [key, text] of Object.entries(fieldsAt(configMap, 'data'))) {
    if (typeof text === 'string' && text.includes('wait') && mayAwaitJob(text))
      scripts.set(key, text);
  }
  return scripts;
}

/** The variables that a container is given as plain values. */
export function environmentOf({ env }: Fields): Map<string, string> {
  const environment = new Map<string, string>();
  for (const variable of itemsOf(env)) {
    const [name, value] = [textOf(variable.name), textOf(variable.value)];
    if (name && value !== undefined) environment.set(name, value);
  }
  return environment;
}

/** The ConfigMap behind each volume of a pod that has one, by the volume's name. */
export function configMapVolumesOf(podSpec: Fields): Map<unknown, Fields> {
  const volumes = itemsOf(podSpec.volumes).filter(({ configMap }) => configMap != null);
  return new Map(volumes.map((volume) => [volume.name, fieldsAt(volume, 'configMap')]));
}

export function scriptUsesOf(
  container: Fields,
  volumes: ReadonlyMap<unknown, Fields>,
): ScriptUse[] {
  const mounts = itemsOf(container.volumeMounts).filter(({ name }) => volumes.has(name));
  if (mounts.length === 0) return [];
  const command = argumentsOf(container).join(' ');
  let environment: Map<string, string> | undefined;
  const pathOf = (mount: Fields) => textOf(mount.mountPath) ?? '';
  const named = mounts.filter((mount) => command.includes(pathOf(mount)));
  return named.map((mount) => {
    const source = volumes.get(mount.name) ?? {};
    const subPath = textOf(mount.subPath);
    const files = subPath ? [baseNameOf(subPath)] : filesIn(command, pathOf(mount));
    const items = itemsOf(source.items);
    const keyOf = (file: string) =>
      textOf(items.find((item) => baseNameOf(textOf(item.path) ?? '') === file)?.key) ?? file;
    environment ??= environmentOf(container);
    return { configMap: textOf(source.name) ?? '', keys: files.map(keyOf), environment };
  });
}

/** The names that follow a folder's path in a command. */
function filesIn(command: string, folder: string): string[] {
  const after = command.split(folder, MOST_FILES).slice(1);
  return after.flatMap((text) => FILE.exec(text)?.[0] ?? []);
}
