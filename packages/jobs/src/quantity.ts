const QUANTITY = /^([-+]?(?:\d+\.?\d*|\.\d+))(?:[eE]([-+]?\d+)|([numkMGTPE])|([KMGTPE])i)?$/;
const DECIMAL_SUFFIXES = 'num kMGTPE';
const BINARY_SUFFIXES = ' KMGTPE';

/** The number that a Kubernetes quantity stands for, so that `0.5` and `500m` compare equal. */
export function quantityOf(text: string): number | undefined {
  const [, digits, exponent, decimal = ' ', binary = ' '] = QUANTITY.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const power = exponent ?? 3 * (DECIMAL_SUFFIXES.indexOf(decimal) - DECIMAL_SUFFIXES.indexOf(' '));
  return Number(`${digits}e${power}`) * 1024 ** BINARY_SUFFIXES.indexOf(binary);
}
