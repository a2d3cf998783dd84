import { editSource, encodeText, joinStreams, type ManifestSource } from '@trueup/manifests';
import type { Change, Finding } from './finding.ts';
import type { Resource } from './resource.ts';

export interface Mended {
  /** The whole input, with every change that could be made. */
  readonly stream: Buffer;
  readonly mended: readonly Finding[];
  readonly unmended: readonly Finding[];
}

/** Clears the errors and the `immutable` warnings. Other warnings are the author's call. */
export function mend(sources: readonly ManifestSource[], findings: readonly Finding[]): Mended {
  const due = findings.filter(({ severity, rule }) => severity === 'error' || rule === 'immutable');
  const { texts, mended } = edited(
    sources,
    due.filter(({ remedy }) => 'changes' in remedy),
  );
  const done = new Set(mended);
  const only = sources.length === 1 ? sources[0] : undefined;
  return {
    stream: only ? encodeText(texts.join(''), only.encoding) : Buffer.from(joinStreams(texts)),
    mended,
    unmended: due.filter((finding) => !done.has(finding)),
  };
}

/** Moves depend on each other, so if the editor refuses one of them, none is made. */
function edited(
  sources: readonly ManifestSource[],
  findings: readonly Finding[],
): { texts: string[]; mended: readonly Finding[] } {
  const edits = Map.groupBy(editsOf(findings), ({ manifest }) => manifest.document.source);
  const results = sources.map((source) => editSource(source, edits.get(source) ?? []));
  const refused = new Set(results.flatMap((result) => result.refused.map((edit) => edit.finding)));
  const mended = findings.filter((finding) => !refused.has(finding));
  if (![...refused].some(isMove)) return { texts: results.map(({ text }) => text), mended };
  return edited(
    sources,
    mended.filter((finding) => !isMove(finding)),
  );
}

function isMove({ rule }: Finding): boolean {
  return rule === 'deadlock' || rule === 'missing-input';
}

/** An input that several Jobs need is edited once. */
function* editsOf(findings: readonly Finding[]) {
  const moved = new Set<Resource>();
  for (const finding of findings) {
    const { job, remedy } = finding;
    if ('advice' in remedy) continue;
    const on = ({ origin }: Resource, changes: readonly Change[]) =>
      changes.map((change) => ({ ...change, manifest: origin, finding }));
    yield* on(job, remedy.changes);
    for (const { input, changes } of remedy.inputs ?? []) {
      if (!moved.has(input)) yield* on(input, changes);
      moved.add(input);
    }
  }
}
