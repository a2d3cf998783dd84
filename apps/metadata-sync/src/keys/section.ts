/** The two maps of a metadata block. */
export const SECTIONS = ['labels', 'annotations'] as const;

export type Section = (typeof SECTIONS)[number];

export type BySection<T> = Readonly<Record<Section, T>>;

/** One label or annotation. */
export interface Key {
  readonly section: Section;
  readonly key: string;
}

/** "label team", as messages name a key. */
export function describeKey({ section, key }: Key): string {
  return `${section === 'labels' ? 'label' : 'annotation'} ${key}`;
}

export function isSameKey(a: Key, b: Key): boolean {
  return a.section === b.section && a.key === b.key;
}
