import type * as z from 'zod';
import { fieldAt } from '../objects/fields.ts';

/** Stored state as it was found. The cause follows the name of what holds it. */
export type Stored<T> =
  | { readonly type: 'valid'; readonly value: T }
  | { readonly type: 'unreadable'; readonly cause: string };

/** A stored format. Its data has the field `version`. */
export interface Format<T> {
  readonly version: number;
  readonly schema: z.ZodType<T>;
  /** The field of its object that holds the data, for messages. Default: the object itself. */
  readonly field?: string;
}

/** Data of another version is never guessed at, since its fields may mean something else. */
export function readVersioned<T>({ version, schema, field }: Format<T>, data: unknown): Stored<T> {
  const found = fieldAt(data, ['version']);
  if (typeof found === 'number' && found > version)
    return { type: 'unreadable', cause: `has format version ${found}, from a newer release` };
  const parsed = schema.safeParse(data);
  if (parsed.success && found === version) return { type: 'valid', value: parsed.data };
  const path = [field ?? [], parsed.error?.issues[0]?.path ?? 'version'].flat();
  return { type: 'unreadable', cause: `is damaged at ${path.join('.')}` };
}

/** The same for JSON in an annotation. Undefined if it is absent or cannot be read. */
export function parseVersioned<T>(format: Format<T>, text: string | undefined): T | undefined {
  try {
    const stored = readVersioned(format, JSON.parse(text ?? ''));
    return stored.type === 'valid' ? stored.value : undefined;
  } catch {
    return undefined;
  }
}
