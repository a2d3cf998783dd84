const MOST_REMEMBERED = 1000;
const LONGEST_TEXT = 1024;
/** A code, an agent and quoted text. Kubernetes uses the code 299 alone. */
const WARNING = /(\d{3}) \S+ "((?:[^"\\]|\\.)*)"/g;

/** Picks out the texts of `Warning` headers that have not come before. The oldest are forgotten. */
export class Warnings {
  readonly #seen = new Set<string>();

  unseen(header: string | readonly string[]): string[] {
    const texts: string[] = [];
    for (const [, code, quoted] of String(header).matchAll(WARNING)) {
      if (code !== '299' || !quoted) continue;
      // undici gives a header's bytes as Latin-1, and the server sends UTF-8.
      const bytes = Buffer.from(quoted.replace(/\\(.)/g, '$1'), 'latin1');
      const text = bytes.toString('utf8', 0, LONGEST_TEXT);
      if (this.#seen.has(text)) continue;
      this.#seen.add(text);
      texts.push(text);
    }
    for (const oldest of this.#seen) {
      if (this.#seen.size <= MOST_REMEMBERED) break;
      this.#seen.delete(oldest);
    }
    return texts;
  }
}
