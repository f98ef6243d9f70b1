/*
 * `4,10` is a number with a decimal comma, or a list of two ids. `101,102,103` has thousands, or is a list of three, and
 * `192.168.100.200` is more likely an address. This is what tells a column of numbers from one of the others.
 */

/** What a column's cells have shown, as bits. */
const SIGN = {
  /** Such as `-4,1`, `0,5`, `4,05` or `4,0`, which no list of ids has. */
  onlyNumber: 1,
  whole: 2,
  /** Such as `4,10`. */
  paddedFraction: 4,
  /** It has a mark, and is not such as `101,102,103`. */
  unlikeIds: 8,
  unlikeAddress: 16,
  /** The first of the bits for the lengths of fractions. */
  fractionLength: 32,
} as const;
const LONGEST_ID = 20;
const IDS = /^[1-9]\d\d(?:,[1-9]\d\d)*$/;
const ADDRESS = /^\d{1,3}(?:\.(?:1\d\d|2[0-4]\d|25[0-5])){3}$/;

/** The signs in one cell that reads as a number. */
export function listSignsOf(text: string): number {
  const isUnlikeIds = /\D/.test(text) && !IDS.test(text);
  return commaSignsOf(text) | (isUnlikeIds ? SIGN.unlikeIds : 0) | (ADDRESS.test(text) ? 0 : SIGN.unlikeAddress);
}

export function mayBeIds(signs: number): boolean {
  return (signs & SIGN.unlikeIds) === 0;
}

export function areAddresses(signs: number): boolean {
  return signs !== 0 && (signs & SIGN.unlikeAddress) === 0;
}

function commaSignsOf(text: string): number {
  const comma = text.indexOf(',');
  if (comma < 0) return SIGN.whole;
  if (!/^[1-9]\d*,[1-9]\d*$/.test(text)) return SIGN.onlyNumber;
  const length = Math.min(text.length - comma - 1, LONGEST_ID);
  return (text.endsWith('0') ? SIGN.paddedFraction : 0) | (SIGN.fractionLength << (length - 1));
}

/** Programs write all of a column's numbers with one count of decimals, or else pad none of them with zeros. */
export function commaMeaningOf(signs: number): 'decimal' | 'list' | 'either' {
  const lengths = Math.floor(signs / SIGN.fractionLength);
  if (signs & SIGN.onlyNumber || lengths === 0) return 'decimal';
  if (signs & SIGN.paddedFraction && (lengths & (lengths - 1)) !== 0) return 'list';
  return signs & SIGN.whole ? 'either' : 'decimal';
}
