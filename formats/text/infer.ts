import {
  BIGINT,
  BOOLEAN,
  DATE,
  DOUBLE,
  decimal,
  JSONB,
  MAX_DECIMAL_DIGITS,
  NULL,
  type SqlType,
  TEXT,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
} from '../../core/types/sql-type.ts';
import { quoteText } from '../../core/types/value-errors.ts';
import type { DateOrder } from '../csv/options.ts';
import type { Conventions } from './conventions.ts';
import { SHORT_YEAR_PIVOT } from './dates.ts';
import { type Evidence, FAMILY, familyOf } from './evidence.ts';
import { EXACT_DIGITS, type NumberStyle } from './numbers.ts';

/** How to turn a column's cells into values. */
export interface Reading {
  readonly type: SqlType;
  /** The user gave the type, so anything that SQL reads as that type will do. */
  readonly isDeclared: boolean;
  readonly style?: NumberStyle;
  readonly order?: DateOrder;
  /** A DOUBLE that a long whole number would turn into a DECIMAL. */
  readonly keepsIntegers?: boolean;
}

export interface Verdict {
  readonly reading: Reading;
  /** Cells that this reading accepts could still change it, so they must all be judged. */
  readonly isOpen: boolean;
  /** Why the column cannot be loaded unless more cells settle it. */
  readonly doubt?: string;
  readonly notes: readonly string[];
}

export interface JudgedColumn {
  readonly declared?: SqlType;
  evidence: Evidence;
}

/** What the columns that leave no doubt say about a file, for the columns that do. */
export interface Precedent {
  readonly decimal?: string;
  readonly order?: DateOrder;
  /** Fields are separated by semicolons, as they are where the comma is the decimal mark. */
  readonly suspectsComma: boolean;
}

const NARROW_DECIMAL_DIGITS = 18;
const ORDER_NAMES: Readonly<Record<DateOrder, string>> = { dmy: 'day first', mdy: 'month first', ymd: 'year first' };

function familyIn({ declared, evidence }: JudgedColumn): number {
  if (declared) return familyOf(declared);
  const { families, styles, orders, hasValue } = evidence;
  if (!hasValue) return 0;
  if (families & FAMILY.date && orders !== 0) return FAMILY.date;
  if (families & FAMILY.number && styles !== 0) return FAMILY.number;
  return families & (FAMILY.boolean | FAMILY.time);
}

/** The places of the preferred styles that fit, one for each decimal mark. */
function stylesOf({ styles }: Evidence, { numberStyles }: Conventions): number[] {
  return ['.', ',']
    .map((mark) => numberStyles.findIndex((style, index) => styles & (1 << index) && style.decimal === mark))
    .filter((index) => index >= 0);
}

function ordersOf({ orders }: Evidence, { dateOrders }: Conventions): (DateOrder | undefined)[] {
  return dateOrders.filter((_, index) => orders & (1 << index));
}

export function precedentOf(
  columns: Iterable<JudgedColumn>,
  conventions: Conventions,
  suspectsComma: boolean,
): Precedent {
  const marks = new Set<string>();
  const orders = new Set<DateOrder | undefined>();
  for (const column of columns) {
    const { evidence } = column;
    const family = familyIn(column);
    const styles = family === FAMILY.number && evidence.markedNumber ? stylesOf(evidence, conventions) : [];
    if (styles.length === 1) marks.add(conventions.numberStyles[styles[0]].decimal);
    const fitting = family === FAMILY.date && evidence.orderedDate ? ordersOf(evidence, conventions) : [];
    if (fitting.length === 1) orders.add(fitting[0]);
  }
  const only = <T>(set: Set<T>): T | undefined => (set.size === 1 ? [...set][0] : undefined);
  return { decimal: only(marks), order: only(orders), suspectsComma };
}

/** The narrowest reading that fits all the evidence. Its notes and doubt each continue `Column "name" …`. */
export function verdictOn(column: JudgedColumn, conventions: Conventions, precedent: Precedent): Verdict {
  const { declared, evidence } = column;
  const plainly = (type: SqlType, notes: string[] = [], isOpen = false): Verdict => ({
    reading: { type, isDeclared: declared !== undefined },
    isOpen,
    notes,
  });
  if (!declared && evidence.isNested) return plainly(JSONB);
  const family = familyIn(column);
  if (family === FAMILY.number) return numberVerdict(column, conventions, precedent);
  if (family === FAMILY.date) return dateVerdict(column, conventions, precedent);
  if (declared) return plainly(declared);
  if (family !== 0) return plainly(family === FAMILY.boolean ? BOOLEAN : TIME);
  if (!evidence.hasValue) return plainly(evidence.hasBlank ? TEXT : NULL, [], evidence.hasBlank);
  if (evidence.seenFamilies === 0) return plainly(TEXT);
  const example = evidence.misfit === undefined ? '' : `, such as ${quoteText(evidence.misfit)}`;
  return plainly(TEXT, [`is TEXT, because some values are unlike the rest${example}.`]);
}

function numberVerdict({ declared, evidence }: JudgedColumn, conventions: Conventions, precedent: Precedent): Verdict {
  const { numberStyles } = conventions;
  const styles = stylesOf(evidence, conventions);
  const { markedNumber } = evidence;
  const isDisputed = styles.length === 2 && markedNumber !== undefined;
  const chosen = (isDisputed && precedent.decimal === ',' ? styles[1] : styles[0]) ?? 0;
  const style = numberStyles[chosen];
  const isPlain = style.decimal === '.' && style.thousands === '';
  const isInDoubt = isDisputed && !precedent.decimal && (!isPlain || precedent.suspectsComma);
  const type = declared ?? numberType(evidence, chosen, conventions);
  const marks = `"${style.decimal}" as the decimal mark${style.thousands && ` and "${style.thousands}" between thousands`}`;
  const keepsIntegers = !declared && type.kind === 'double' && evidence.wholeDigits[chosen] <= EXACT_DIGITS;
  const isGuessed = !isPlain && numberStyles.length > 1 && type.kind !== 'text';
  return {
    reading: { type, isDeclared: declared !== undefined, style, keepsIntegers },
    isOpen: isInDoubt || (declared !== undefined && precedent.suspectsComma && !markedNumber && styles.length === 2),
    doubt: isInDoubt
      ? `has numbers such as ${quoteText(markedNumber)}, whose mark may be decimal or between thousands. Set csv.decimal to "." or ","`
      : undefined,
    notes: isGuessed ? [`has ${marks}${isDisputed ? ', going by the other columns' : ''}.`] : [],
  };
}

function numberType(evidence: Evidence, style: number, { prefersDecimals }: Conventions): SqlType {
  const whole = evidence.wholeDigits[style];
  const scale = evidence.scales[style];
  if (evidence.isInexact) return DOUBLE;
  if (scale === 0 && !evidence.exceedsBigint) return BIGINT;
  if (whole + scale > MAX_DECIMAL_DIGITS) return scale === 0 ? TEXT : DOUBLE;
  if (!prefersDecimals && whole <= EXACT_DIGITS) return DOUBLE;
  return decimal(whole + scale > NARROW_DECIMAL_DIGITS ? MAX_DECIMAL_DIGITS : NARROW_DECIMAL_DIGITS, scale);
}

function dateVerdict({ declared, evidence }: JudgedColumn, conventions: Conventions, precedent: Precedent): Verdict {
  const { orderedDate, disputedDate, hasClock, hasZone } = evidence;
  const orders = ordersOf(evidence, conventions);
  // Nobody puts the month first between dots.
  const custom = /^\d+\./.test(orderedDate ?? '') ? 'dmy' : precedent.order;
  const isDisputed = orders.length === 2 && disputedDate !== undefined;
  const order = orders.length === 2 ? (custom ?? orders[0]) : orders[0];
  const notes: string[] = [];
  if (orderedDate && order && conventions.dateOrders.length > 1) {
    notes.push(`has dates such as ${quoteText(orderedDate)}, read with the ${ORDER_NAMES[order]}.`);
  }
  if (evidence.hasShortYear) {
    notes.push(`has two-digit years, read as ${1900 + SHORT_YEAR_PIVOT} to ${1999 + SHORT_YEAR_PIVOT}.`);
  }
  // Until a date needs an order, none is assumed: the first such date then fails to read, and is judged.
  const isUnordered = orders.length === 2 && orderedDate === undefined;
  return {
    reading: {
      type: declared ?? (hasZone ? TIMESTAMPTZ : hasClock ? TIMESTAMP : DATE),
      isDeclared: declared !== undefined,
      order: isUnordered ? undefined : order,
    },
    isOpen: orders.length === 2 && !isUnordered && !custom,
    doubt:
      isDisputed && !custom
        ? `has dates such as ${quoteText(disputedDate)}, whose day or month may come first. Set csv.dateFormat to "DD/MM/YYYY" or "MM/DD/YYYY"`
        : undefined,
    notes,
  };
}
