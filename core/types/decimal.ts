// Exact decimal numbers, as a bigint and a scale.

/** The number `unscaled / 10^scale`. The scale may be negative. */
export interface ExactNumber {
  readonly unscaled: bigint;
  readonly scale: number;
}

const POWERS_OF_TEN: readonly bigint[] = Array.from({ length: 77 }, (_, exponent) => 10n ** BigInt(exponent));
const NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;
/** As in PostgreSQL. It keeps a short text from asking for a huge power of ten. */
const MAX_EXPONENT = 131_072;

export function powerOfTen(exponent: number): bigint {
  return POWERS_OF_TEN[exponent] ?? 10n ** BigInt(exponent);
}

export function magnitudeOf(value: bigint): bigint {
  return value < 0n ? -value : value;
}

/** Moves a number to another scale, rounding halves away from zero. */
export function rescale(unscaled: bigint, from: number, to: number): bigint {
  if (to >= from) return unscaled * powerOfTen(to - from);
  // Text such as 1e-99999 is short, but its divisor would take long to make.
  if (from - to > POWERS_OF_TEN.length && magnitudeOf(unscaled) < powerOfTen(POWERS_OF_TEN.length - 1)) return 0n;
  const divisor = powerOfTen(from - to);
  return (unscaled + (unscaled < 0n ? -divisor : divisor) / 2n) / divisor;
}

/** SQL allows spaces around a number, and an underscore between two of its digits. */
export function withoutSeparators(text: string): string {
  return text.trim().replace(/(?<=\d)_(?=\d)/g, '');
}

/** Reads digits with an optional sign, point and exponent. */
export function readExactNumber(text: string): ExactNumber | undefined {
  const [, sign, whole = '', fraction = '', exponent = '0'] = NUMBER.exec(text) ?? [];
  if (whole + fraction === '' || Math.abs(Number(exponent)) > MAX_EXPONENT) return undefined;
  return { unscaled: BigInt(sign + whole + fraction), scale: fraction.length - Number(exponent) };
}

/** A finite float, read at so many significant digits. */
export function exactNumberOf(value: number, digits: number): ExactNumber {
  const [mantissa = '', exponent] = value.toExponential(digits - 1).split('e');
  let unscaled = BigInt(mantissa.replace('.', ''));
  // JS rounds an exact half away from zero, and C's printf to the even digit.
  const isHalf = unscaled % 2n !== 0n && value.toExponential(digits).includes('5e');
  if (isHalf && value.toExponential(digits + 40).includes(`5${'0'.repeat(40)}e`)) unscaled -= unscaled < 0n ? -1n : 1n;
  return { unscaled, scale: digits - 1 - Number(exponent) };
}

/** The REAL nearest to a number, given the double nearest to it. Rounding that again errs where it is halfway. */
export function nearestReal(double: number, exact: () => ExactNumber | undefined): number {
  const [below, above] = [1 - 2 ** -52, 1 + 2 ** -52].map((nudge) => Math.fround(double * nudge));
  const number = below === above || Number.isNaN(double) ? undefined : exact();
  if (!number) return Math.fround(double);
  const halfway = (below + (Number.isFinite(above) ? above : Math.sign(above) * 2 ** 128)) / 2;
  // Halfway between two REALs is a whole number of 2^-150ths.
  const scale = Math.max(number.scale, 0);
  const excess =
    (magnitudeOf(rescale(number.unscaled, number.scale, scale)) << 150n) -
    BigInt(Math.abs(halfway) * 2 ** 150) * powerOfTen(scale);
  return excess === 0n ? Math.fround(halfway) : excess > 0n ? above : below;
}

export function formatDecimal(unscaled: bigint, scale: number): string {
  if (scale <= 0) return String(unscaled * powerOfTen(-scale));
  const digits = String(magnitudeOf(unscaled)).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}
