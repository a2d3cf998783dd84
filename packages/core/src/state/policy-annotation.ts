import { entryOf } from '../objects/fields.ts';
import type { PolicyContext } from '../policy/contract.ts';
import { policyRef } from '../policy/policy.ts';
import { createMutex } from '../queue/parallel.ts';
import { parseVersioned, type Format } from './versioned.ts';

/** State that is small enough to live in an annotation of the policy itself. */
export class PolicyAnnotation<T extends object> {
  readonly #context: PolicyContext<unknown>;
  readonly #key: string;
  readonly #format: Format<T>;
  readonly #mutex = createMutex();
  #stored: string | undefined;

  constructor(context: PolicyContext<unknown>, key: string, format: Format<T>) {
    this.#context = context;
    this.#key = key;
    this.#format = format;
  }

  /** Reads it live, since another replica may have written it. Undefined if it is absent or damaged. */
  async read(): Promise<T | undefined> {
    const { client, policy, log } = this.#context;
    const live = await client.find(policy, { metadataOnly: true });
    this.#stored = entryOf(live?.metadata.annotations, this.#key);
    const value = parseVersioned(this.#format, this.#stored);
    if (this.#stored !== undefined && !value)
      log.warn(`the annotation ${this.#key} cannot be read and is ignored`);
    return value;
  }

  /** Writes only a change. Saves run one at a time, and each asks for the value when its turn comes. */
  save(latest: () => T | undefined): Promise<void> {
    const { client, policy } = this.#context;
    return this.#mutex(async () => {
      const value = latest();
      const text = value && JSON.stringify({ version: this.#format.version, ...value });
      if (text === this.#stored) return;
      const patch = { metadata: { annotations: { [this.#key]: text ?? null } } };
      await client.patch(policyRef(policy), patch, { metadataOnly: true });
      this.#stored = text;
    });
  }
}
