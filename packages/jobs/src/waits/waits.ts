import { fieldsAt, itemsOf, textOf, type Fields } from '../fields.ts';
import { argumentsOf, containersOf, imagesOf, templatesOf } from '../pod.ts';
import { kubectlReads, kubectlWaits, waitForWaits } from './commands.ts';
import { annotationOf, declaredWaits } from './declared.ts';
import { seemsToAwaitMigration } from './migrations.ts';
import type { JobReference } from './reference.ts';
import {
  configMapVolumesOf,
  environmentOf,
  mayAwaitJob,
  scriptUsesOf,
  type ScriptUse,
} from './scripts.ts';
import { commandsOf, type Command } from './shell.ts';

/** An init container that seems to wait for a Job. */
export interface SuspectedWait {
  readonly container: string;
  /** The Jobs that it reads. With none, it seems to wait for a migration. */
  readonly reads: readonly JobReference[];
  readonly images: readonly string[];
}

export interface Waits {
  readonly references: JobReference[];
  /** Why some of what the object waits for is not known. */
  readonly unreadable: string[];
  readonly suspected: SuspectedWait[];
  readonly scripts: ScriptUse[];
}

/** What an object of any kind waits for, itself or through its Job and pod templates. */
export function waitsOf(object: Fields): Waits {
  const waits: Waits = { references: [], unreadable: [], suspected: [], scripts: [] };
  const templates = templatesOf(object);
  // An author who has listed the waits needs no guesses.
  const listed = templates.some((template) => annotationOf(template) !== undefined);
  for (const template of templates) {
    for (const found of declaredWaits(template)) {
      if (typeof found === 'string') waits.unreadable.push(found);
      else waits.references.push(found);
    }
    addContainers(waits, fieldsAt(template, 'spec'), !listed);
  }
  return waits;
}

export function waitsOfScript(script: string, { environment }: ScriptUse): JobReference[] {
  return commandsOf([script], environment).flatMap((command) => waitsOfCommand(command, false));
}

function addContainers(waits: Waits, podSpec: Fields, guess: boolean): void {
  const containers = containersOf(podSpec);
  if (containers.length === 0) return;
  const initContainers = new Set(itemsOf(podSpec.initContainers));
  const volumes = configMapVolumesOf(podSpec);
  let images: string[] | undefined;
  for (const container of containers) {
    const name = textOf(container.name) ?? '';
    const isInit = initContainers.has(container);
    const argv = argumentsOf(container);
    const relevant = argv.some((word) => mayAwaitJob(word) || word === 'wait');
    const commands = relevant ? commandsOf(argv, environmentOf(container)) : [];
    const likely = isInit || `${name} ${textOf(container.image)}`.includes('wait');
    const references = commands.flatMap((command) => waitsOfCommand(command, likely));
    for (const reference of references) waits.references.push(reference);
    for (const use of scriptUsesOf(container, volumes)) waits.scripts.push(use);
    if (!guess || !isInit || references.length > 0) continue;
    const reads = commands.flatMap(kubectlReads);
    if (reads.length > 0 || seemsToAwaitMigration(container)) {
      waits.suspected.push({ container: name, reads, images: (images ??= imagesOf(podSpec)) });
    }
  }
}

function waitsOfCommand(command: Command, likely: boolean): JobReference[] {
  return [...kubectlWaits(command), ...waitForWaits(command, likely)];
}
