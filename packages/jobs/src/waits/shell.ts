/** The words of one command, with quotes removed. */
export type Command = readonly string[];

/** The last word of a command whose failure the script ignores. */
export const OR_TRUE = '|| true';

const BACKTICKS = /`([^`\n]*)`/g;
/** The start of a command substitution, but not of one of Kubernetes' variables. */
const SUBSTITUTION = /\$\((?!\w+\))/g;
const WORD = String.raw`(?:\\[^]|'[^']*'?|"(?:\\[^]|[^"\\]+)*"?|\$(?:\([^()]*\)|\{[^{}]*\})?|[^\s;&|()\`'"\\$]+)+`;
const TOKEN = new RegExp(
  String.raw`#.*|\\\r?\n|(\|\|\s*(?:true|:)(?![^\s;&|)]))|([\n;&|()\`])|(${WORD})`,
  'g',
);
const QUOTING = /\\\r?\n|\\([^])|'([^']*)'?|"((?:\\[^]|[^"\\]+)*)"?/g;
const VARIABLE = /\$\((\w+)\)|\$\{(\w+)(?::?-([^{}]*))?\}|\$(\w+)/g;
const ASSIGNMENT = /^([A-Za-z_]\w*)=([^]*)$/;
const SCRIPT_FLAG = /^(?:-[a-z]*c[a-z]*|eval)$/;
const PRINTERS = ['echo', 'printf'];
const KEYWORDS = [
  'if',
  'then',
  'elif',
  'else',
  'while',
  'until',
  'do',
  '!',
  '{',
  'export',
  'local',
];
const DEEPEST_SCRIPT = 3;
/** How many characters variables and loops may add to one container's commands. */
const MOST_GROWTH = 64 * 1024;
/** Linux passes no longer argument to a program. */
const LONGEST_SCRIPT = 128 * 1024;

/**
 * The commands that a container runs: its own, and those of the shell scripts among its arguments.
 * This follows quotes, variables and `for` lists, but no conditions or functions.
 */
export function commandsOf(argv: Command, environment: ReadonlyMap<string, string>): Command[] {
  const shell = new Shell(environment);
  const isScript = (word: string) => /\s/.test(word) && !PRINTERS.includes(programOf(argv));
  // Kubernetes fills in the container's own command before any script assigns to a variable.
  const own = new Shell(environment).expanded(argv);
  const scripts = argv.filter(isScript).flatMap((script) => shell.commandsIn(script, 1));
  return [...own, ...scripts].filter((command) => !PRINTERS.includes(programOf(command)));
}

export function baseNameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

function programOf([program = '']: Command): string {
  return baseNameOf(program);
}

class Shell {
  readonly #variables: Map<string, string>;
  /** The variable of the latest `for`, and the values that it takes. */
  #loop: { name: string; values: readonly string[] } | undefined;
  #growth = 0;

  constructor(environment: ReadonlyMap<string, string>) {
    this.#variables = new Map(environment);
  }

  commandsIn(script: string, depth: number): Command[] {
    if (depth > DEEPEST_SCRIPT || script.length > LONGEST_SCRIPT) return [];
    return split(script).flatMap((words) => {
      const command = this.#withoutPrefix(words);
      const inner = words.flatMap((word, at) => {
        if (!/\s/.test(word)) return [];
        if (SCRIPT_FLAG.test(words[at - 1] ?? '')) return word;
        return word.includes('$(') ? word.replaceAll(SUBSTITUTION, '(') : [];
      });
      if (PRINTERS.includes(programOf(command))) return [];
      return [
        ...this.expanded(command),
        ...inner.flatMap((each) => this.commandsIn(each, depth + 1)),
      ];
    });
  }

  /** The command with its known variables filled in, once for each value of a loop that it uses. */
  expanded(command: Command): Command[] {
    const loop = this.#loop;
    const loops = loop && command.some((word) => word.includes('$') && word.includes(loop.name));
    if (!loops || !this.#mayGrow(command.join(' ').length * loop.values.length)) {
      return [command.map((word) => this.#expand(word))];
    }
    return loop.values.map((value) => {
      this.#variables.set(loop.name, value);
      return command.map((word) => this.#expand(word));
    });
  }

  /** Takes in the keywords and assignments before a command, and gives the rest. */
  #withoutPrefix(words: Command): Command {
    for (const [at, word] of words.entries()) {
      const [, name, value = ''] = ASSIGNMENT.exec(word) ?? [];
      if (name) this.#variables.set(name, this.#expand(value));
      else if (word === 'for') return this.#startLoop(words.slice(at + 1));
      else if (!KEYWORDS.includes(word)) return words.slice(at);
    }
    return [];
  }

  #startLoop([name = '', , ...list]: Command): Command {
    const values = list.flatMap((word) => this.#expand(word).split(/\s+/));
    this.#loop = values.length > 0 ? { name, values } : undefined;
    return [];
  }

  #expand(word: string): string {
    return word.replaceAll(
      VARIABLE,
      (written, kubernetes?: string, braced?: string, fallback?: string, bare?: string) => {
        const value = this.#variables.get(kubernetes ?? braced ?? bare ?? '') ?? fallback;
        return value !== undefined && this.#mayGrow(value.length) ? value : written;
      },
    );
  }

  #mayGrow(characters: number): boolean {
    if (this.#growth + characters > MOST_GROWTH) return false;
    this.#growth += characters;
    return true;
  }
}

function split(script: string): Command[] {
  const commands: string[][] = [];
  let words: string[] | undefined;
  for (const [, orTrue, separator, word] of script
    .replaceAll(BACKTICKS, '$$($1)')
    .matchAll(TOKEN)) {
    if (orTrue) words?.push(OR_TRUE);
    if (orTrue ?? separator) words = undefined;
    if (!word) continue;
    if (!words) commands.push((words = []));
    words.push(word.replaceAll(QUOTING, unquoted));
  }
  return commands;
}

function unquoted(_: string, escaped?: string, single?: string, double?: string): string {
  return escaped ?? single ?? double?.replaceAll(/\\\n|\\(["\\$])/g, '$1') ?? '';
}
