const HEX_FLOAT = /^([+-]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?(?:p([+-]?\d+))?$/i;

/** The bits of a significand, and the power of two of the least number above zero. */
const FORMATS = { real: { bits: 24, least: -149 }, double: { bits: 53, least: -1074 } } as const;

/** Reads a number such as `0x1.8p3`, as C's `strtod` does. Undefined if the text is not of that form. */
export function readHexFloat(text: string, kind: keyof typeof FORMATS): number | 'out of range' | undefined {
  const match = HEX_FLOAT.exec(text);
  if (!match) return undefined;
  const [, sign, whole, fraction = '', power = '0'] = match;
  const digits = (whole + fraction).replace(/^0+/, '');
  if (digits === '') return sign === '-' ? -0 : 0;

  const { bits, least } = FORMATS[kind];
  const length = 4 * (digits.length - 1) + Number.parseInt(digits[0], 16).toString(2).length;
  const exponent = Number(power) - 4 * fraction.length;
  const dropped = Math.max(0, length - bits, least - exponent);
  if (dropped > length) return 'out of range';
  const exact = Number(shiftedToEven(BigInt(`0x${digits}`), BigInt(dropped))) * 2 ** (exponent + dropped);
  const magnitude = kind === 'real' ? Math.fround(exact) : exact;
  if (magnitude === 0 || !Number.isFinite(magnitude)) return 'out of range';
  return sign === '-' ? -magnitude : magnitude;
}

function shiftedToEven(value: bigint, bits: bigint): bigint {
  if (bits === 0n) return value;
  const isOdd = (value >> bits) & 1n;
  return (value + (1n << (bits - 1n)) - 1n + isOdd) >> bits;
}
