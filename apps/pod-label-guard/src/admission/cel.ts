// Pure: a rule -> the CEL that the API server runs. It mirrors `violations` and `reviewWrite`.
import type { LabelSelector } from '@trueup/core/schema';
import { KEY_MAPS, nounOf, type KeyMap } from '../pods/pins.ts';
import type { Subresource } from './mutators.ts';
import { PROBE_ANNOTATION, type Rule } from './rule.ts';

/** Every escape that JSON makes in a string means the same in CEL. */
const literal = (value: string | readonly string[]): string => JSON.stringify(value);

const oldValue = (map: KeyMap, key: string): string => `oldObject.metadata.?${map}[?${key}]`;
const newValue = (map: KeyMap, key: string): string => `object.metadata.?${map}[?${key}]`;

/** The API server compiles no expression above 100,000 characters. The rest is room to widen it. */
const LONGEST_EXPRESSION = 99_900;

interface MatchCondition {
  readonly name: string;
  readonly expression: string;
}

/**
 * They hold only for a write that breaks the rule, so no other write reaches a mechanism. They are
 * joined where they fit: the server evaluates every condition, but `&&` ends most writes early.
 *
 * Through the `widened` subresources, every write to a guarded pod matches. Another mutator may yet
 * change a pinned key there, and the server calls again only what it called the first time.
 */
export function matchConditions(rule: Rule, widened: readonly Subresource[]): MatchCondition[] {
  const changesPin = pinnedMaps(rule).map((map) => overKeys(rule, map, 'exists'));
  const wasGuarded = ['!has(oldObject.metadata.deletionTimestamp)', ...selects(rule.selector)];
  const probe = `${newValue('annotations', literal(PROBE_ANNOTATION))}.orValue(${literal(rule.id)})`;
  const isProbe = `request.?dryRun.orValue(false) && ${probe} == ${literal(rule.id)}`;
  const isJudged = `request.userInfo.username != ${literal(rule.exempt)} || (${isProbe})`;
  const name = 'changes-a-pinned-key';
  const conditionsWith = (reasons: readonly string[]): MatchCondition[] => [
    { name, expression: reasons.join(' || ') },
    { name: 'pod-was-guarded', expression: wasGuarded.join(' && ') },
    { name: 'not-the-guard-itself', expression: isJudged },
  ];
  const isWidened = `request.?subResource.orValue("") in ${literal(widened)}`;
  const conditions = conditionsWith(widened.length > 0 ? [isWidened, ...changesPin] : changesPin);
  // Their names follow from the rule alone, which is how they are told from those that others add.
  const fits = allOf(conditionsWith(changesPin)).length <= LONGEST_EXPRESSION;
  return fits ? [{ name, expression: allOf(conditions) }] : conditions;
}

/** A JSON patch that puts the old values back, also into a map that the write removed. */
export function restoringPatch(rule: Rule): string {
  return pinnedMaps(rule)
    .flatMap((map) => {
      const path = `"/metadata/${map}/" + jsonpatch.escapeKey(k)`;
      const put = `JSONPatch{op: "add", path: ${path}, value: oldObject.metadata.${map}[k]}`;
      const remove = `JSONPatch{op: "remove", path: ${path}}`;
      return [
        `(has(object.metadata.${map}) ? [] : [JSONPatch{op: "add", path: "/metadata/${map}", value: {}}])`,
        `${overKeys(rule, map, 'filter')}.map(k, ${oldValue(map, 'k')}.hasValue() ? ${put} : ${remove})`,
      ];
    })
    .join(' + ');
}

/** A refusal that names the policy and each key that the write would change. */
export function denial(rule: Rule): { message: string; messageExpression: string } {
  const keys = pinnedMaps(rule)
    .map((map) => `${overKeys(rule, map, 'filter')}.map(k, "${nounOf(map)} " + k)`)
    .join(' + ');
  const start = `LabelGuard ${rule.policy} pins `;
  const end = ' on this pod; to change a pinned value, use pod-label-guard repin';
  return {
    message: `${start}a key that this write changes${end}`,
    messageExpression: `${literal(start)} + (${keys}).join(", ") + ${literal(end)}`,
  };
}

function allOf(conditions: readonly MatchCondition[]): string {
  return conditions.map(({ expression }) => `(${expression})`).join(' && ');
}

function pinnedMaps({ pins }: Rule): KeyMap[] {
  return KEY_MAPS.filter((map) => pins.some((pin) => pin.in === map));
}

/** Runs a macro over the keys of one map, with "this write violates the key" as its test. */
function overKeys({ pins }: Rule, map: KeyMap, macro: 'exists' | 'filter'): string {
  const own = pins.filter((pin) => pin.in === map);
  const late = own.filter((pin) => pin.late).map((pin) => pin.key);
  const changed = `${oldValue(map, 'k')} != ${newValue(map, 'k')}`;
  const held = `(${oldValue(map, 'k')}.hasValue() || !(k in ${literal(late)}))`;
  const test = late.length > 0 ? `${changed} && ${held}` : changed;
  return `${literal(own.map((pin) => pin.key))}.${macro}(k, ${test})`;
}

/** An objectSelector also matches by the new object, so the old one is tested here. */
function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string[] {
  const has = (key: string): string => `${oldValue('labels', literal(key))}.hasValue()`;
  const isIn = (key: string, values: readonly string[]): string =>
    `(${has(key)} && oldObject.metadata.labels[${literal(key)}] in ${literal(values)})`;
  return [
    ...Object.entries(matchLabels).map(([key, value]) => isIn(key, [value])),
    ...matchExpressions.map(({ key, operator, values = [] }) => {
      const test = operator === 'In' || operator === 'NotIn' ? isIn(key, values) : has(key);
      return operator === 'In' || operator === 'Exists' ? test : `!${test}`;
    }),
  ];
}
