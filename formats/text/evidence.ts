import { required } from '../../core/errors.ts';
import { magnitudeOf, readExactNumber, rescale } from '../../core/types/decimal.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import { fitsDouble } from '../convert.ts';
import { NULL_MARKER } from '../csv/fields.ts';
import { readAmount } from './amounts.ts';
import { ABSENT, type Cells, skipBlanks, trimBlanks } from './cells.ts';
import { listSignsOf } from './comma-lists.ts';
import { type Conventions, csvConventions } from './conventions.ts';
import { INFINITE_MOMENT, readClock, readMoment } from './dates.ts';
import { EXACT_DIGITS, NOT_A_NUMBER, NOT_FINITE, NumberScanner } from './numbers.ts';
import { versionSignsOf } from './versions.ts';

/** The families of types that text can spell, as bits. */
export const FAMILY = { boolean: 1, number: 2, date: 4, time: 8 } as const;
export const ANY_FAMILY = 15;

const LONGEST_TYPED_CELL = 400;
const LONGEST_EXAMPLE = 80;
/** BIGINT holds every whole number of so many digits. */
const BIGINT_DIGITS = 18;
/** How many cells of a column of text are looked at, to tell whether most of them are something else. */
const SURVEYED_CELLS = 50;
const ANY_SPELLING = csvConventions({});
/** A number with a sign, brackets or a short unit beside it, or in the digits of another script. */
const NEARLY_A_NUMBER =
  /^(?:[<>~≈≤≥(]\s?-?[\d.,]+\)?|-?\d[\d.,]*(?:\s?[%‰°-]| \p{L}{1,3})|\d+e\d+|[-－]?(?!\d)\p{Nd}[\p{Nd}.,．，٫٬]*)$/iu;

export function familyOf(type: SqlType): number {
  switch (type.kind) {
    case 'boolean':
      return FAMILY.boolean;
    case 'smallint':
    case 'integer':
    case 'bigint':
    case 'decimal':
    case 'numeric':
    case 'real':
    case 'double':
      return FAMILY.number;
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return FAMILY.date;
    default:
      return type.kind === 'time' ? FAMILY.time : 0;
  }
}

/** What the values seen so far say about a column. More values only ever rule readings out, or widen them. */
export interface Evidence {
  /** The families that fit every value. */
  families: number;
  /** The families that some value has fitted. */
  seenFamilies: number;
  hasValue: boolean;
  /** Some cell is blank or a word such as `NA`, which is NULL only if the column is not text. */
  hasBlank: boolean;
  isNested: boolean;
  /** A value that fitted none of the families of those before it. */
  misfit?: string;
  /** Of some cells of a text column, how many more look like numbers, dates or booleans than do not. */
  typedLead: number;
  /** The number styles that fit every value, as bits by their place in the conventions. */
  styles: number;
  /** For each number style, the most digits before and after the decimal mark. */
  wholeDigits: number[];
  scales: number[];
  hasExponent: boolean;
  hasNotFinite: boolean;
  /** A number that a double would round. */
  longNumber?: string;
  /** A double would change the last digit of some number that is no longer than a printed double. */
  losesLastDigit: boolean;
  currency?: string;
  /** What `listSignsOf` has found. */
  listSigns: number;
  /** What `versionSignsOf` has found. */
  versionSigns: number;
  exceedsBigint: boolean;
  /** A number with a point or a comma in it. */
  markedNumber?: string;
  /** The date orders that fit every value, as bits. */
  orders: number;
  /** A date whose day and month are told apart only by an order, and one that two orders read differently. */
  orderedDate?: string;
  disputedDate?: string;
  hasFiniteDate: boolean;
  hasClock: boolean;
  hasZone: boolean;
  hasShortYear: boolean;
}

export function noEvidence({ numberStyles, dateOrders }: Conventions): Evidence {
  return {
    families: ANY_FAMILY,
    seenFamilies: 0,
    hasValue: false,
    hasBlank: false,
    isNested: false,
    styles: 2 ** numberStyles.length - 1,
    wholeDigits: numberStyles.map(() => 0),
    scales: numberStyles.map(() => 0),
    typedLead: 0,
    hasExponent: false,
    hasNotFinite: false,
    losesLastDigit: false,
    listSigns: 0,
    versionSigns: 0,
    exceedsBigint: false,
    orders: 2 ** dateOrders.length - 1,
    hasFiniteDate: false,
    hasClock: false,
    hasZone: false,
    hasShortYear: false,
  };
}

export function mergeEvidence(a: Evidence, b: Evidence): Evidence {
  const greatest = (ours: number[], theirs: number[]): number[] => ours.map((n, style) => Math.max(n, theirs[style]));
  const mixesCurrencies = a.currency !== undefined && b.currency !== undefined && a.currency !== b.currency;
  return {
    families: a.families & b.families & (mixesCurrencies ? 0 : ANY_FAMILY),
    seenFamilies: a.seenFamilies | b.seenFamilies,
    hasValue: a.hasValue || b.hasValue,
    hasBlank: a.hasBlank || b.hasBlank,
    isNested: a.isNested || b.isNested,
    misfit: a.misfit ?? b.misfit,
    styles: a.styles & b.styles,
    wholeDigits: greatest(a.wholeDigits, b.wholeDigits),
    scales: greatest(a.scales, b.scales),
    typedLead: a.typedLead + b.typedLead,
    hasExponent: a.hasExponent || b.hasExponent,
    hasNotFinite: a.hasNotFinite || b.hasNotFinite,
    longNumber: a.longNumber ?? b.longNumber,
    losesLastDigit: a.losesLastDigit || b.losesLastDigit,
    currency: a.currency ?? b.currency,
    listSigns: a.listSigns | b.listSigns,
    versionSigns: a.versionSigns | b.versionSigns,
    exceedsBigint: a.exceedsBigint || b.exceedsBigint,
    markedNumber: a.markedNumber ?? b.markedNumber,
    orders: a.orders & b.orders,
    orderedDate: a.orderedDate ?? b.orderedDate,
    disputedDate: a.disputedDate ?? b.disputedDate,
    hasFiniteDate: a.hasFiniteDate || b.hasFiniteDate,
    hasClock: a.hasClock || b.hasClock,
    hasZone: a.hasZone || b.hasZone,
    hasShortYear: a.hasShortYear || b.hasShortYear,
  };
}

/** Gathers evidence from cells. Where the type is declared, cells of other families are left for its own parser. */
export class Judge {
  readonly evidence: Evidence;
  private readonly conventions: Conventions;
  private readonly isDeclared: boolean;
  private readonly scanners: readonly NumberScanner[];

  constructor(conventions: Conventions, families = ANY_FAMILY, isDeclared = false) {
    this.conventions = conventions;
    this.isDeclared = isDeclared;
    this.evidence = { ...noEvidence(conventions), families };
    this.scanners = conventions.numberStyles.map((style) => new NumberScanner(style));
  }

  seeAll(cells: Cells): void {
    const { bytes, bounds, count, textQuote } = cells;
    const { evidence } = this;
    for (let row = 0; row < count && (evidence.families !== 0 || !evidence.hasValue); row++) {
      const start = bounds[2 * row];
      if (start !== ABSENT) this.see(bytes, start, bounds[2 * row + 1], start > 0 && bytes[start - 1] === textQuote);
    }
    if (evidence.families === 0 && !this.isDeclared) this.survey(cells);
  }

  /** Judges some cells each on its own, since a column's first value may be its only text. */
  private survey({ bytes, bounds, count }: Cells): void {
    const { evidence } = this;
    let misfit: string | undefined;
    const step = Math.max(1, Math.floor(count / SURVEYED_CELLS));
    for (let next = 0; next < count; next += step) {
      let row = next;
      while (bounds[2 * row] === ABSENT && row < next + step - 1) row++;
      if (row >= count || bounds[2 * row] === ABSENT) continue;
      const judge = new Judge(ANY_SPELLING);
      const fits = judge.see(bytes, bounds[2 * row], bounds[2 * row + 1]);
      if (judge.evidence.hasBlank) continue;
      misfit ??= judge.evidence.misfit;
      evidence.typedLead += fits !== 0 || NEARLY_A_NUMBER.test(judge.evidence.misfit ?? '') ? 1 : -1;
    }
    if (evidence.seenFamilies === 0) evidence.misfit = misfit ?? evidence.misfit;
  }

  /** Returns the families, among those still open, that the cell fits. */
  see(bytes: Buffer, cellStart: number, cellEnd: number, isQuotedAsText = false): number {
    const { evidence } = this;
    const { trims } = this.conventions;
    const start = trims ? skipBlanks(bytes, cellStart, cellEnd) : cellStart;
    const end = trims ? trimBlanks(bytes, start, cellEnd) : cellEnd;
    const text = bytes.toString('utf8', start, Math.min(end, start + LONGEST_TYPED_CELL));
    if (trims && (start === end || (!isQuotedAsText && NULL_MARKER.test(text)))) {
      evidence.hasBlank = true;
      return 0;
    }
    const open = end - start > LONGEST_TYPED_CELL || start === end ? 0 : evidence.families;
    let fits = trims && !isQuotedAsText && NOT_A_NUMBER.test(text) ? open & ~FAMILY.number : 0;
    if (open & FAMILY.boolean && /^(?:true|false)$/i.test(text)) fits |= FAMILY.boolean;
    if (open & FAMILY.number && (this.seeNumber(bytes, start, end, text) || this.seeAmount(text)))
      fits |= FAMILY.number;
    if (open & FAMILY.date && this.seeDate(text)) fits |= FAMILY.date;
    if (open & FAMILY.time && readClock(text)?.hasZone === false) fits |= FAMILY.time;
    if (fits === 0) evidence.misfit ??= text.slice(0, LONGEST_EXAMPLE);
    if (!this.isDeclared) evidence.families = fits;
    evidence.seenFamilies |= fits;
    evidence.hasValue = true;
    return fits;
  }

  private seeNumber(bytes: Buffer, start: number, end: number, text: string): boolean {
    const { evidence } = this;
    if (NOT_FINITE.test(text)) {
      evidence.hasNotFinite = true;
      return true;
    }
    let styles = 0;
    this.scanners.forEach((scanner, style) => {
      if (!(evidence.styles & (1 << style)) || !scanner.scan(bytes, start, end)) return;
      if (scanner.isCode && this.conventions.hasCodes && !this.isDeclared) return;
      styles |= 1 << style;
      const isShort = !scanner.hasExponent && scanner.wholeDigits <= BIGINT_DIGITS;
      if (isShort) this.seeDigits(style, scanner.wholeDigits, scanner.scale);
      else this.seeLongNumber(style, scanner.plainText(bytes, start, end));
      evidence.hasExponent ||= scanner.hasExponent;
      if (evidence.longNumber === undefined && !scanner.isKeptByDouble(bytes, start, end)) evidence.longNumber = text;
      const isLong = scanner.wholeDigits + scanner.scale > EXACT_DIGITS;
      if (isLong && !this.conventions.prefersDecimals) evidence.losesLastDigit ||= !fitsDouble(text);
    });
    if (styles === 0) return false;
    evidence.styles = styles;
    evidence.listSigns |= listSignsOf(text);
    evidence.versionSigns |= versionSignsOf(text);
    if (/[.,]/.test(text)) evidence.markedNumber ??= text;
    return true;
  }

  private seeDigits(style: number, wholeDigits: number, scale: number): void {
    const { evidence } = this;
    evidence.wholeDigits[style] = Math.max(evidence.wholeDigits[style], wholeDigits);
    evidence.scales[style] = Math.max(evidence.scales[style], scale);
  }

  private seeLongNumber(style: number, text: string): void {
    const { evidence } = this;
    const { unscaled, scale } = required(readExactNumber(text), 'a number that was scanned');
    this.seeDigits(style, String(magnitudeOf(unscaled)).length - scale, scale);
    if (scale > 0) return;
    const value = rescale(unscaled, scale, 0);
    evidence.exceedsBigint ||= BigInt.asIntN(64, value) !== value;
  }

  /** All of a column's amounts must be in one currency. */
  private seeAmount(text: string): boolean {
    const { evidence } = this;
    const amount = this.conventions.trims ? readAmount(text) : undefined;
    if (!amount || (amount.currency && amount.currency !== (evidence.currency ?? amount.currency))) return false;
    if (!this.seeNumber(amount.digits, 0, amount.digits.length, text)) return false;
    evidence.currency ??= amount.currency;
    return true;
  }

  private seeDate(text: string): boolean {
    if (INFINITE_MOMENT.test(text)) return true;
    const { evidence } = this;
    const { dateOrders, dateStyle } = this.conventions;
    let orders = 0;
    let days: number | undefined;
    dateOrders.forEach((order, index) => {
      const moment = evidence.orders & (1 << index) ? readMoment(text, { ...dateStyle, order }) : undefined;
      if (!moment) return;
      orders |= 1 << index;
      if (moment.orderedBy !== undefined) evidence.orderedDate ??= text;
      if (days !== undefined && days !== moment.days) evidence.disputedDate ??= text;
      days = moment.days;
      evidence.hasFiniteDate = true;
      evidence.hasClock ||= moment.clock !== undefined;
      evidence.hasZone ||= moment.clock?.hasZone ?? false;
      evidence.hasShortYear ||= moment.hasShortYear;
    });
    if (orders !== 0) evidence.orders = orders;
    return orders !== 0;
  }
}
