import { SHORT_YEAR_PIVOT } from '../../core/types/datetime-fields.ts';
import {
  BIGINT,
  BOOLEAN,
  DATE,
  DOUBLE,
  JSONB,
  MAX_DECIMAL_DIGITS,
  NULL,
  NUMERIC,
  type SqlType,
  TEXT,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
} from '../../core/types/sql-type.ts';
import { quoteText } from '../../core/types/value-errors.ts';
import type { DateOrder } from '../csv/options.ts';
import { inferredDecimal } from '../widen.ts';
import { impliesDecimalPoint } from './amounts.ts';
import { areAddresses, commaMeaningOf, mayBeIds } from './comma-lists.ts';
import type { Conventions } from './conventions.ts';
import { type Evidence, FAMILY, familyOf } from './evidence.ts';
import { EXACT_DIGITS, type NumberStyle } from './numbers.ts';
import { hasUnevenMinors, holdsVersions, mayMergeVersions } from './versions.ts';

/** How to turn a column's cells into values. */
export interface Reading {
  readonly type: SqlType;
  /** The user gave the type, so anything that SQL reads as that type will do. */
  readonly isDeclared: boolean;
  readonly style?: NumberStyle;
  readonly order?: DateOrder;
  /** The sign that may stand beside its numbers. */
  readonly currency?: string;
  /** A DOUBLE that would give way to a DECIMAL if it changed a number's last digit. */
  readonly keepsLastDigit?: boolean;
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
  readonly name: string;
  readonly declared?: SqlType;
  /** The type that an earlier load inferred, if the column is being appended to. */
  readonly inferred?: SqlType;
  evidence: Evidence;
}

/** What the columns that leave no doubt say about a file, for the columns that do. */
export interface Precedent {
  readonly decimal?: string;
  readonly order?: DateOrder;
  /** Fields are separated by semicolons, as they are where the comma is the decimal mark. */
  readonly suspectsComma: boolean;
}

const ORDER_NAMES: Readonly<Record<DateOrder, string>> = { dmy: 'day first', mdy: 'month first', ymd: 'year first' };

function familyIn({ declared, evidence }: JudgedColumn): number {
  if (declared) return familyOf(declared);
  const { families, styles, orders, hasValue } = evidence;
  if (!hasValue) return 0;
  if (families & FAMILY.date && orders !== 0 && evidence.hasFiniteDate) return FAMILY.date;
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
    const signs = evidence.listSigns;
    const mayBeLists = commaMeaningOf(signs) !== 'decimal' || mayBeIds(signs) || areAddresses(signs);
    if (styles.length === 1 && !mayBeLists) marks.add(conventions.numberStyles[styles[0]].decimal);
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
  if (!evidence.hasValue) return plainly(evidence.hasBlank ? (column.inferred ?? TEXT) : NULL, [], evidence.hasBlank);
  // The word infinity is text, unless a date turns up beside it.
  if (evidence.families === FAMILY.date && !evidence.hasFiniteDate) return plainly(TEXT, [], true);
  if (evidence.seenFamilies === 0 && evidence.typedLead <= 0) return plainly(TEXT);
  const example = evidence.misfit === undefined ? '' : ` such as ${quoteText(evidence.misfit)}`;
  return plainly(TEXT, [
    `is TEXT, because of values${example || ' of several types'}, although some look like numbers, dates or booleans.`,
  ]);
}

function numberVerdict(column: JudgedColumn, conventions: Conventions, precedent: Precedent): Verdict {
  const { name, declared, inferred, evidence } = column;
  const { numberStyles } = conventions;
  const styles = stylesOf(evidence, conventions);
  const { markedNumber, currency } = evidence;
  const custom = precedent.decimal ?? (impliesDecimalPoint(currency) && !precedent.suspectsComma ? '.' : undefined);
  const isDisputed = styles.length === 2 && markedNumber !== undefined;
  const chosen = (isDisputed && custom === ',' ? styles[1] : styles[0]) ?? 0;
  const style = numberStyles[chosen];
  const example = quoteText(markedNumber ?? '');

  const expectsCommas =
    precedent.suspectsComma || custom === ',' || numberStyles.every(({ decimal }) => decimal === ',');
  const hasLoneCommas = style.decimal === ',' && style.thousands === '';
  const commas = hasLoneCommas && !declared && !expectsCommas ? commaMeaningOf(evidence.listSigns) : 'decimal';
  if (commas === 'list' || (commas === 'either' && custom === '.')) {
    return textVerdict(`values such as ${example} seem to be lists. If they are numbers, set csv.decimal to ","`, true);
  }
  const isGuessing = !declared && numberStyles.some(({ thousands }) => thousands === '');
  if (isGuessing && areAddresses(evidence.listSigns))
    return textVerdict(`values such as ${example} seem to be addresses`, true);
  const hasCodes = !declared && conventions.hasCodes;
  const suspectsVersions = hasCodes && !inferred && holdsVersions(name, evidence.versionSigns);
  if (suspectsVersions && hasUnevenMinors(evidence.versionSigns))
    return textVerdict(
      `values such as ${example} seem to be versions. If they are numbers, give it a type in \`schema\``,
      false,
    );
  const type = declared ?? numberType(evidence, chosen, conventions);
  if (!type)
    return textVerdict(
      `no type of number holds all its values, such as ${quoteText(evidence.longNumber ?? '')}`,
      false,
    );

  const isPlain = style.decimal === '.' && style.thousands === '';
  let doubt: string | undefined;
  if (commas === 'either') {
    doubt = `has values such as ${example}, which may be numbers or lists. Set csv.decimal to "," for numbers, or "." for text`;
  } else if (isDisputed && !custom && (!isPlain || precedent.suspectsComma)) {
    doubt = `has numbers such as ${example}, whose mark may be decimal or between thousands. Set csv.decimal to "." or ","`;
  } else if (isGuessing && !custom && style.thousands === ',' && mayBeIds(evidence.listSigns)) {
    doubt = `has values such as ${example}, which may be numbers or lists. Set csv.thousands to "," for numbers, or "" for text`;
  }
  const notes: string[] = [];
  if (!isPlain && numberStyles.length > 1) {
    const marks = `"${style.decimal}" as the decimal mark${style.thousands && ` and "${style.thousands}" between thousands`}`;
    notes.push(`has ${marks}${isDisputed && precedent.decimal ? ', going by the other columns' : ''}.`);
  }
  if (hasCodes && mayMergeVersions(evidence.versionSigns))
    notes.push('is read as numbers, so 1.1 and 1.10 would be the same. If it has versions, make it TEXT in `schema`.');
  if (currency) notes.push(`has amounts in ${currency}, read as numbers.`);
  if (!declared && evidence.hasExponent && type.kind !== 'double') {
    notes.push('has long numbers, and some with an exponent, which a spreadsheet may have rounded.');
  }
  const keepsLastDigit =
    !declared && type.kind === 'double' && !conventions.prefersDecimals && !evidence.losesLastDigit;
  const awaitsMark = declared !== undefined && precedent.suspectsComma && !markedNumber && styles.length === 2;
  return {
    reading: { type, isDeclared: declared !== undefined, style, currency, keepsLastDigit },
    isOpen: doubt !== undefined || awaitsMark || suspectsVersions,
    doubt,
    notes,
  };
}

function textVerdict(reason: string, isOpen: boolean): Verdict {
  return { reading: { type: TEXT, isDeclared: false }, isOpen, notes: [`is TEXT, because ${reason}.`] };
}

/** Undefined if each type would lose digits of some number. */
function numberType(evidence: Evidence, style: number, { prefersDecimals }: Conventions): SqlType | undefined {
  const whole = evidence.wholeDigits[style];
  const scale = evidence.scales[style];
  const double = evidence.longNumber === undefined ? DOUBLE : undefined;
  if (evidence.hasNotFinite || Math.max(whole, scale) > MAX_DECIMAL_DIGITS) return double;
  if (whole + scale > MAX_DECIMAL_DIGITS) return double ?? NUMERIC;
  const prefersDouble = !prefersDecimals && scale > 0 && whole <= EXACT_DIGITS && !evidence.losesLastDigit;
  if (double && (evidence.hasExponent || prefersDouble)) return double;
  return scale === 0 && !evidence.exceedsBigint ? BIGINT : inferredDecimal(whole, scale);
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
