// Finds which of a patch's keys the server refuses, since a refusal need not say.
import type { ApiError } from '@trueup/core/client';

/** With more keys than this, it pays to ask first whether the server takes any write at all. */
const FEW_KEYS = 8;

/**
 * Halves `edits`, which were refused with `refusal`, down to those that are refused on top of all
 * that passed. `tryOut` gives the server's refusal of a set of edits, and must store nothing.
 */
export async function refusedAmong<Edit>(
  edits: readonly Edit[],
  refusal: ApiError,
  tryOut: (edits: readonly Edit[]) => Promise<ApiError | undefined>,
): Promise<Map<Edit, ApiError>> {
  if (edits.length > FEW_KEYS && (await tryOut([])))
    return new Map(edits.map((edit) => [edit, refusal]));
  const passed: Edit[] = [];
  const refused = new Map<Edit, ApiError>();
  const split = async (group: readonly Edit[], error: ApiError): Promise<void> => {
    if (group.length <= 1) {
      for (const edit of group) refused.set(edit, error);
      return;
    }
    const middle = Math.ceil(group.length / 2);
    for (const half of [group.slice(0, middle), group.slice(middle)]) {
      const answer = await tryOut([...passed, ...half]);
      if (answer) await split(half, answer);
      else passed.push(...half);
    }
  };
  await split(edits, refusal);
  return refused;
}
