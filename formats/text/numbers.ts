import { fitsDouble } from '../convert.ts';

// Reads numbers from text cells, in the styles that files write them.

export interface NumberStyle {
  readonly decimal: string;
  /** Empty when digits are not grouped. */
  readonly thousands: string;
}

/** In order of preference among those with the same decimal mark. */
export const NUMBER_STYLES: readonly NumberStyle[] = [
  { decimal: '.', thousands: '' },
  { decimal: '.', thousands: ',' },
  { decimal: '.', thousands: ' ' },
  { decimal: '.', thousands: "'" },
  { decimal: ',', thousands: '' },
  { decimal: ',', thousands: '.' },
  { decimal: ',', thousands: ' ' },
  { decimal: ',', thousands: "'" },
];

/** A double holds every whole number of this many digits. */
export const EXACT_DIGITS = 15;
/** No double takes more than 17 digits to print. */
const PRINTED_DOUBLES = 1e17;
export const POWERS_OF_TEN = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, exponent) => 10 ** exponent);
/** pandas' missing value, whatever the column's type. */
export const NOT_A_NUMBER = /^(?:NaN|nan|NAN)$/;
export const NOT_FINITE = /^(?:NaN|nan|NAN|[+-]?(?:[Ii]nfinity|[Ii]nf|INF))$/;

const ZERO = 0x30;
const PLUS = 0x2b;
const MINUS = 0x2d;
const SHORTEST_PHONE_NUMBER = 7;
/** Typeset forms of the space and the apostrophe, as spreadsheets write them between groups. */
const TYPESET_MARKS: Readonly<Record<string, readonly Buffer[]>> = {
  ' ': [Buffer.from('\u00a0'), Buffer.from('\u202f')],
  "'": [Buffer.from('’')],
};

/** Reads numbers in one style straight from bytes. After `scan` succeeds, the fields describe what it read. */
export class NumberScanner {
  /** All the digits as one whole number, with its sign. Exact up to `EXACT_DIGITS` digits. */
  unscaled = 0.5;
  wholeDigits = 0;
  scale = 0;
  hasExponent = false;
  /**
   * It starts as a code does, with a zero or a phone number's plus, which a number would lose. Or it is a hash such as
   * `48210e3`: programs write an exponent after one digit, or with a sign.
   */
  isCode = false;
  private readonly style: NumberStyle;
  private readonly point: number;

  constructor(style: NumberStyle) {
    this.style = style;
    this.point = style.decimal.charCodeAt(0);
  }

  scan(bytes: Buffer, start: number, end: number): boolean {
    const sign = bytes[start];
    const first = sign === MINUS || sign === PLUS ? start + 1 : start;
    let at = first;
    let unscaled = 0;
    for (; at < end && isDigit(bytes[at]); at++) unscaled = unscaled * 10 + (bytes[at] - ZERO);
    this.wholeDigits = at - first;
    if (at < end && bytes[at] !== this.point && this.style.thousands !== '') {
      const groups = at;
      at = this.skipGroups(bytes, first, at, end);
      for (let digit = groups; digit < at; digit++) {
        if (isDigit(bytes[digit])) unscaled = unscaled * 10 + (bytes[digit] - ZERO);
      }
    }
    this.scale = 0;
    if (at < end && bytes[at] === this.point) {
      const fraction = ++at;
      for (; at < end && isDigit(bytes[at]); at++) unscaled = unscaled * 10 + (bytes[at] - ZERO);
      this.scale = at - fraction;
      if (this.scale === 0) return false;
    }
    this.unscaled = sign === MINUS ? -unscaled : unscaled;
    this.hasExponent = at < end;
    this.isCode =
      (this.wholeDigits > 1 && bytes[first] === ZERO) ||
      (sign === PLUS && this.scale === 0 && this.wholeDigits >= SHORTEST_PHONE_NUMBER) ||
      (this.hasExponent &&
        this.scale === 0 &&
        first === start &&
        isDigit(bytes[at + 1]) &&
        isOddMantissa(this.wholeDigits, unscaled, bytes[at + 1]));
    return this.wholeDigits + this.scale > 0 && (at >= end || isExponent(bytes, at, end));
  }

  /** Whether a double keeps the number just scanned: it prints it again, or it is a fraction no longer than a double's. */
  isKeptByDouble(bytes: Buffer, start: number, end: number): boolean {
    const isShort = this.wholeDigits <= EXACT_DIGITS && Math.abs(this.unscaled) < PRINTED_DOUBLES;
    if (isShort && !this.hasExponent) return true;
    const text = this.plainText(bytes, start, end);
    const magnitude = Math.abs(Number(text));
    return (isShort && magnitude > 1e-300 && magnitude < 1e300) || fitsDouble(text);
  }

  /** The text of a number that `scan` accepts, with a decimal point and no grouping. */
  plainText(bytes: Buffer, start: number, end: number): string {
    const text = bytes.toString('latin1', start, end);
    if (this.style.decimal === ',') return text.replace(/[^\d,eE+-]/g, '').replace(',', '.');
    return this.style.thousands === '' ? text : text.replace(/[^\d.eE+-]/g, '');
  }

  /** Passes groups of three digits, or India's groups of two before the last. It stays put if they are malformed. */
  private skipGroups(bytes: Buffer, first: number, start: number, end: number): number {
    if (start === first || start - first > 3 || bytes[first] === ZERO) return start;
    let at = start;
    let digits = 0;
    let size = 0;
    for (let mark = this.markLength(bytes, at); at < end && mark > 0; mark = this.markLength(bytes, at)) {
      const group = at + mark;
      for (at = group; at < end && isDigit(bytes[at]); ) at++;
      const mayBeIndian = this.style.thousands === ',' && size !== 3 && start - first < 3;
      size = at - group;
      if (size !== 3 && !(size === 2 && mayBeIndian)) return start;
      digits += size;
    }
    if (size !== 3) return start;
    this.wholeDigits += digits;
    return at;
  }

  private markLength(bytes: Buffer, at: number): number {
    const { thousands } = this.style;
    if (bytes[at] < 0x80) return bytes[at] === thousands.charCodeAt(0) ? 1 : 0;
    return TYPESET_MARKS[thousands]?.find((mark) => mark.equals(bytes.subarray(at, at + mark.length)))?.length ?? 0;
  }
}

function isOddMantissa(digits: number, mantissa: number, exponentStart: number): boolean {
  return digits > 1 || (mantissa === 0 && exponentStart !== ZERO);
}

export function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9;
}

function isExponent(bytes: Buffer, start: number, end: number): boolean {
  if ((bytes[start] | 0x20) !== 0x65) return false;
  const first = bytes[start + 1] === MINUS || bytes[start + 1] === PLUS ? start + 2 : start + 1;
  for (let at = first; at < end; at++) if (!isDigit(bytes[at])) return false;
  return first < end && end - first <= 3;
}
