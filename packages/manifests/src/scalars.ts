export type Scalar = string | number | boolean | null;

const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const LONGEST_WORD = 'false'.length;
const NUMBER_START = /^(?:[-+]_*)?[\d.]/;
const RADIX_INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[oO]?[0-7]+|0[bB][01]+)$/;
const DECIMAL = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;

/**
 * Reads an unquoted scalar as Kubernetes does, which is nearer to YAML 1.1 than to 1.2:
 * `yes` and `off` are booleans, `0644` is octal and `1_000` is a number, but dates stay text.
 */
export function resolvePlain(text: string): Scalar {
  if (text.length <= LONGEST_WORD) {
    if (TRUE.test(text)) return true;
    if (FALSE.test(text)) return false;
    if (NULL.test(text)) return null;
  }
  return NUMBER_START.test(text) ? (resolveNumber(text) ?? text) : text;
}

/** Reads a scalar that has a tag. A tag that Kubernetes does not know leaves it text. */
export function resolveTagged(tag: string, text: string): Scalar {
  if (tag === '!!binary') return Buffer.from(text, 'base64').toString();
  return /^!!(?:int|float|bool|null)$/.test(tag) ? resolvePlain(text) : text;
}

function resolveNumber(text: string): number | undefined {
  const digits = text.replaceAll('_', '');
  const [, sign, integer] = RADIX_INTEGER.exec(digits) ?? [];
  if (integer === undefined) {
    return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
  }
  const size = Number(integer.replace(/^0(?=\d)/, '0o'));
  return sign === '-' ? 0 - size : size;
}
