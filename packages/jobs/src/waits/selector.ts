import type { LabelSelector } from '@trueup/core/schema';

type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

const TERM = /(?:[^,(]|\([^()]*\))+/g;
const EXISTENCE = /^(!?)\s*([\w./-]+)$/;
const EQUALITY = /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/;
const SET = /^([\w./-]+)\s+(in|notin)\s*\(([\w\s.,-]*)\)$/;
const LONGEST_SELECTOR = 4096;

/** Reads the value of kubectl's `--selector`. Gives undefined for one that kubectl would refuse. */
export function parseSelector(text: string): LabelSelector | undefined {
  if (text.length > LONGEST_SELECTOR) return undefined;
  const terms = (text.match(TERM) ?? []).map((term) => requirementOf(term.trim()));
  return terms.every((term) => term !== undefined) ? { matchExpressions: terms } : undefined;
}

/** The labels that a selector wants with one value each. */
export function equalitiesOf(selector: LabelSelector): [string, string][] {
  const single = (selector.matchExpressions ?? []).flatMap(
    ({ key, operator, values = [] }): [string, string][] =>
      operator === 'In' && values.length === 1 ? [[key, values.join()]] : [],
  );
  return [...Object.entries(selector.matchLabels ?? {}), ...single];
}

function requirementOf(term: string): Requirement | undefined {
  const [, negated, name] = EXISTENCE.exec(term) ?? [];
  if (name) return { key: name, operator: negated ? 'DoesNotExist' : 'Exists' };
  const [, key, sign, list = ''] = EQUALITY.exec(term) ?? SET.exec(term) ?? [];
  if (!key) return undefined;
  const values = list.split(',').map((value) => value.trim());
  return { key, operator: sign === '!=' || sign === 'notin' ? 'NotIn' : 'In', values };
}
