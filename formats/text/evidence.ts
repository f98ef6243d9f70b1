import type { SqlType } from '../../core/types/sql-type.ts';
import { ABSENT, type Cells, skipBlanks, trimBlanks } from './cells.ts';
import type { Conventions } from './conventions.ts';
import { readClock, readMoment } from './dates.ts';
import { EXACT_DIGITS, NOT_FINITE, NumberScanner } from './numbers.ts';

/** The families of types that text can spell, as bits. */
export const FAMILY = { boolean: 1, number: 2, date: 4, time: 8 } as const;
export const ANY_FAMILY = 15;

const LONGEST_TYPED_CELL = 400;
const LONGEST_EXAMPLE = 80;

export function familyOf(type: SqlType): number {
  switch (type.kind) {
    case 'boolean':
      return FAMILY.boolean;
    case 'smallint':
    case 'integer':
    case 'bigint':
    case 'decimal':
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
  hasBlank: boolean;
  isNested: boolean;
  /** A value that fitted none of the families of those before it. */
  misfit?: string;
  /** The number styles that fit every value, as bits by their place in the conventions. */
  styles: number;
  /** For each number style, the most digits before and after the decimal mark. */
  wholeDigits: number[];
  scales: number[];
  isInexact: boolean;
  exceedsBigint: boolean;
  /** A number with a point or a comma in it. */
  markedNumber?: string;
  /** The date orders that fit every value, as bits. */
  orders: number;
  /** A date whose day and month are told apart only by an order, and one that two orders read differently. */
  orderedDate?: string;
  disputedDate?: string;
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
    isInexact: false,
    exceedsBigint: false,
    orders: 2 ** dateOrders.length - 1,
    hasClock: false,
    hasZone: false,
    hasShortYear: false,
  };
}

export function mergeEvidence(a: Evidence, b: Evidence): Evidence {
  const greatest = (ours: number[], theirs: number[]): number[] => ours.map((n, style) => Math.max(n, theirs[style]));
  return {
    families: a.families & b.families,
    seenFamilies: a.seenFamilies | b.seenFamilies,
    hasValue: a.hasValue || b.hasValue,
    hasBlank: a.hasBlank || b.hasBlank,
    isNested: a.isNested || b.isNested,
    misfit: a.misfit ?? b.misfit,
    styles: a.styles & b.styles,
    wholeDigits: greatest(a.wholeDigits, b.wholeDigits),
    scales: greatest(a.scales, b.scales),
    isInexact: a.isInexact || b.isInexact,
    exceedsBigint: a.exceedsBigint || b.exceedsBigint,
    markedNumber: a.markedNumber ?? b.markedNumber,
    orders: a.orders & b.orders,
    orderedDate: a.orderedDate ?? b.orderedDate,
    disputedDate: a.disputedDate ?? b.disputedDate,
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

  seeAll({ bytes, bounds, count }: Cells): void {
    const { evidence } = this;
    for (let row = 0; row < count && (evidence.families !== 0 || !evidence.hasValue); row++) {
      const at = 2 * row;
      if (bounds[at] !== ABSENT) this.see(bytes, bounds[at], bounds[at + 1]);
    }
  }

  /** Returns the families, among those still open, that the cell fits. */
  see(bytes: Buffer, cellStart: number, cellEnd: number): number {
    const { evidence } = this;
    const { trims } = this.conventions;
    const start = trims ? skipBlanks(bytes, cellStart, cellEnd) : cellStart;
    const end = trims ? trimBlanks(bytes, start, cellEnd) : cellEnd;
    if (trims && start === end) {
      evidence.hasBlank = true;
      return 0;
    }
    const text = bytes.toString('utf8', start, Math.min(end, start + LONGEST_TYPED_CELL));
    const open = end - start > LONGEST_TYPED_CELL || start === end ? 0 : evidence.families;
    let fits = 0;
    if (open & FAMILY.boolean && /^(?:true|false)$/i.test(text)) fits |= FAMILY.boolean;
    if (open & FAMILY.number && this.seeNumber(bytes, start, end, text)) fits |= FAMILY.number;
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
      evidence.isInexact = true;
      return true;
    }
    let styles = 0;
    this.scanners.forEach((scanner, style) => {
      if (!(evidence.styles & (1 << style)) || !scanner.scan(bytes, start, end)) return;
      if (scanner.isCode && !this.isDeclared) return;
      styles |= 1 << style;
      evidence.wholeDigits[style] = Math.max(evidence.wholeDigits[style], scanner.wholeDigits);
      evidence.scales[style] = Math.max(evidence.scales[style], scanner.scale);
      evidence.isInexact ||= scanner.hasExponent;
      if (scanner.wholeDigits <= EXACT_DIGITS || scanner.scale > 0 || scanner.hasExponent) return;
      const value = BigInt(scanner.plainText(bytes, start, end));
      evidence.exceedsBigint ||= BigInt.asIntN(64, value) !== value;
    });
    if (styles === 0) return false;
    evidence.styles = styles;
    if (/[.,]/.test(text)) evidence.markedNumber ??= text;
    return true;
  }

  private seeDate(text: string): boolean {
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
      evidence.hasClock ||= moment.clock !== undefined;
      evidence.hasZone ||= moment.clock?.hasZone ?? false;
      evidence.hasShortYear ||= moment.hasShortYear;
    });
    if (orders !== 0) evidence.orders = orders;
    return orders !== 0;
  }
}
