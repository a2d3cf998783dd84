import { JOB_NAME_LABEL } from '../pod.ts';
import { ANY_NAMESPACE, type JobReference } from './reference.ts';
import { equalitiesOf, parseSelector } from './selector.ts';
import { baseNameOf, OR_TRUE, type Command } from './shell.ts';

/** The arguments of a kubectl command. Flags go by their long names. */
interface Arguments {
  readonly positional: readonly string[];
  readonly flags: ReadonlyMap<string, string>;
}

const KUBECTL = /^(?:kubectl|oc)$/;
const WAIT_FOR = /^(?:k8s-)?wait[_-]for(?:\.sh)?$/;
const WAIT_FOR_MODE = /^(job|pod)(-w[er])?$/;
const JOB_TYPE = /^jobs?(?:\.v1)?(?:\.batch)?$/i;
const POD_TYPE = /^(?:po|pods?)$/i;
const REDIRECTION = /^\d?[<>]/;
const LONG_NAMES: ReadonlyMap<string, string> = new Map([
  ['A', 'all-namespaces'],
  ['f', 'filename'],
  ['l', 'selector'],
  ['n', 'namespace'],
  ['o', 'output'],
  ['s', 'server'],
]);
/** Flags whose value may be the next word. */
const TAKES_VALUE =
  /^(?:as|as-group|cache-dir|certificate-authority|client-certificate|client-key|cluster|context|field-selector|filename|for|kubeconfig|namespace|output|request-timeout|selector|server|template|timeout|token|user|v)$/;

/** The Jobs that `kubectl wait` waits for. The image's entry point may supply the `kubectl`. */
export function kubectlWaits(command: Command): JobReference[] {
  return command.at(-1) === OR_TRUE ? [] : targetsOfWait(command);
}

function targetsOfWait(command: Command): JobReference[] {
  const { positional, flags } = argumentsIn(command);
  const verb = positional.indexOf('wait');
  const condition = flags.get('for')?.toLowerCase();
  const isKubectl = condition !== undefined || KUBECTL.test(baseNameOf(positional[verb - 1] ?? ''));
  if (verb === -1 || !isKubectl || condition === 'delete') return [];
  return referencesIn(positional.slice(verb + 1), flags);
}

/** The Jobs that `kubectl get` asks about, or that a `kubectl wait` which may fail does. */
export function kubectlReads(command: Command): JobReference[] {
  const { positional, flags } = argumentsIn(command);
  const program = positional.findIndex((word) => KUBECTL.test(baseNameOf(word)));
  if (program === -1 || positional[program + 1] !== 'get') return targetsOfWait(command);
  return referencesIn(positional.slice(program + 2), flags);
}

/**
 * The Jobs that k8s-wait-for waits for. Where the entry point supplies the program, a first argument
 * of `job` could mean anything, so it counts only if the container is `likely` to be one that waits.
 */
export function waitForWaits(command: Command, likely: boolean): JobReference[] {
  const start = command.findIndex((word) => WAIT_FOR.test(baseNameOf(word))) + 1;
  const [, type, tolerance] = WAIT_FOR_MODE.exec(command[start] ?? '') ?? [];
  if (!type || (start === 0 && !tolerance && !likely)) return [];
  const { positional, flags } = argumentsIn(command.slice(start + 1));
  return referencesIn([type, ...positional.slice(0, 1)], flags);
}

/** `targets` are `TYPE/NAME ...`, `TYPE NAME ...`, or `TYPE` beside a flag that selects. */
function referencesIn(targets: readonly string[], flags: Arguments['flags']): JobReference[] {
  const namespace = namespaceIn(flags);
  const named = (name: string) => ({ namespace, name });
  const [types = '', ...names] = targets;
  if (types.includes('/')) {
    return targets.flatMap((target) => {
      const [type = '', name] = target.split('/');
      return name && JOB_TYPE.test(type) ? [named(name)] : [];
    });
  }
  const ofJobs = types.split(',').some((type) => JOB_TYPE.test(type));
  if (!ofJobs && !POD_TYPE.test(types)) return [];
  if (names.length > 0) return ofJobs ? names.map(named) : [];
  const [, field] = /metadata\.name==?([^,]+)/.exec(flags.get('field-selector') ?? '') ?? [];
  if (field) return ofJobs ? [named(field)] : [];
  const query = flags.get('selector') ?? (flags.has('all') ? '' : undefined);
  const selector = query === undefined ? undefined : parseSelector(query);
  if (!selector) return [];
  const [, owner] = equalitiesOf(selector).find(([key]) => JOB_NAME_LABEL.test(key)) ?? [];
  if (owner) return [named(owner)];
  return ofJobs ? [{ namespace, selector, existingOnly: true }] : [];
}

/** A namespace from a variable that is not known is nearly always the pod's own. */
function namespaceIn(flags: Arguments['flags']): string | undefined {
  if (flags.has('all-namespaces')) return ANY_NAMESPACE;
  const namespace = flags.get('namespace');
  return namespace && !namespace.includes('$') ? namespace : undefined;
}

function argumentsIn(command: Command): Arguments {
  const positional: string[] = [];
  const flags = new Map<string, string>();
  const words = command.values();
  for (const word of words) {
    if (word === OR_TRUE) break;
    if (REDIRECTION.test(word)) {
      if (/[<>]$/.test(word)) words.next();
      continue;
    }
    const [, name, value] =
      /^--([\w-]+)(?:=(.*))?$/s.exec(word) ?? /^-(\w)=?(.+)?$/s.exec(word) ?? [];
    if (name === undefined) {
      positional.push(word);
      continue;
    }
    const flag = LONG_NAMES.get(name) ?? name;
    flags.set(flag, value ?? (TAKES_VALUE.test(flag) ? words.next().value : undefined) ?? '');
  }
  return { positional, flags };
}
