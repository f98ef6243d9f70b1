import { QuoinError } from '../errors.ts';
import { daysFromCivil, isRealDate, MONTH_NAMES, roundHalfEven, WEEKDAY_NAMES } from './calendar.ts';
import { infiniteMoment, spelledInfinity } from './infinity.ts';
import type { SqlType } from './sql-type.ts';
import { findTimeZone, fromLocalTime, offsetSeconds, type TimeZone } from './time-zone.ts';
import { MICROS_PER_DAY } from './value.ts';
import { invalidText, quoteText, withinType } from './value-errors.ts';

/** What a text says, before it is checked. */
interface Fields {
  /** The numbers of the date, as written. */
  readonly numbers: string[];
  namedMonth?: number;
  /** Microseconds since midnight. */
  time?: number;
  meridiem?: string;
  era?: string;
  zone?: TimeZone;
}

const HOUR = 3_600_000_000;
const LONGEST_TEXT = 200;
const PLAIN_DATE = /^(\d{4})-(\d\d)-(\d\d)$/;
const CLOCK = /(\d+):(\d+)(?::(\d+)(\.\d*)?|(\.\d*))?/y;
const COMPACT_CLOCK = /(\d\d)(\d\d)(\d\d)?(\.\d*)?(?!\d)/y;
const OFFSET = /([+-])\s*(\d\d?)(?::?(\d\d))?(?::(\d\d))?(?!\d)/y;
const WORD = /[a-z]+\/[a-z][\w/+-]*|(?:utc|gmt)[+-][\d:]+|[a-z]+/y;
const DIGITS = /\d+/y;
const SEPARATOR = /[\s,./-]/y;
const MOVING_VALUES = /^(?:now|today|tomorrow|yesterday)$/;

/** Reads a DATE, TIME, TIMESTAMP or TIMESTAMPTZ: ISO 8601, month names, or month/day/year. */
export function parseDatetime(text: string, type: SqlType): bigint {
  const infinity = type.kind !== 'time' && spelledInfinity(text);
  if (infinity) return infiniteMoment(infinity, type);
  const plain = PLAIN_DATE.exec(text);
  const fields = plain ? { numbers: plain.slice(1) } : readFields(text, type);
  const time = timeOf(fields);
  const days = type.kind === 'time' && fields.numbers.length === 0 ? 0 : daysOf(fields);
  if (time === undefined || days === undefined || (type.kind === 'time' && fields.time === undefined)) {
    const example = type.kind === 'date' ? '2024-02-29' : type.kind === 'time' ? '13:05:00' : '2024-02-29 13:05:00';
    throw invalidText(text, type, `check its fields, and write it like ${example}`);
  }
  if (type.kind === 'time') return BigInt(time);
  if (type.kind === 'date') return withinType(BigInt(days), type, text);
  const local = BigInt(days) * MICROS_PER_DAY + BigInt(time);
  return withinType(type.kind === 'timestamptz' && fields.zone ? fromLocalTime(local, fields.zone) : local, type, text);
}

function readFields(text: string, type: SqlType): Fields {
  const lower = text.trim().toLowerCase();
  if (MOVING_VALUES.test(lower)) {
    throw new QuoinError('UNSUPPORTED', `The value ${quoteText(text)} is not supported. Use now() or a fixed date.`);
  }
  if (lower === 'epoch' && type.kind !== 'time') return { numbers: ['1970', '01', '01'] };
  if (lower.length > LONGEST_TEXT) throw invalidText(text, type);
  const fields: Fields = { numbers: [] };
  let position = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position;
    const match = pattern.exec(lower);
    if (match) position = pattern.lastIndex;
    return match;
  };
  const readField = (): boolean => {
    const hasDate = fields.numbers.length + (fields.namedMonth ? 1 : 0) === 3;
    const clock =
      take(CLOCK) ?? (hasDate || (type.kind === 'time' && !lower.includes(':')) ? take(COMPACT_CLOCK) : null);
    if (clock) return readClock(clock, fields);
    const offset = (hasDate || fields.time !== undefined) && !fields.zone ? take(OFFSET) : null;
    if (offset) {
      fields.zone = () => offsetSeconds(offset);
      return Number(offset[2]) < 16 && Number(offset[3] ?? 0) < 60;
    }
    const digits = take(DIGITS)?.[0];
    if (digits !== undefined) {
      const isCompact = fields.numbers.length === 0 && /^(?:\d{6}|\d{8})$/.test(digits) && lower[position] !== '-';
      fields.numbers.push(...(isCompact ? splitCompactDate(digits) : [digits]));
      return true;
    }
    const word = take(WORD)?.[0];
    return word === undefined ? position > 0 && take(SEPARATOR) !== null : readWord(word, fields);
  };
  while (position < lower.length) if (!readField()) throw invalidText(text, type);
  return fields;
}

function splitCompactDate(digits: string): string[] {
  const year = digits.slice(0, -4);
  return [year.length > 2 ? year : String(fullYear(year)), digits.slice(-4, -2), digits.slice(-2)];
}

function readClock([, first, second, third, fraction, shortFraction]: RegExpExecArray, fields: Fields): boolean {
  // Two fields with a fraction are minutes and seconds.
  const parts = shortFraction ? [0, first, second] : [first, second, third ?? 0];
  const [hours = 0, minutes = 0, seconds = 0] = parts.map(Number);
  if (fields.time !== undefined || minutes > 59 || seconds > 60) return false;
  const micros = roundHalfEven(Number(`0${fraction ?? shortFraction ?? ''}`) * 1e6);
  fields.time = hours * HOUR + (minutes * 60 + seconds) * 1e6 + micros;
  return true;
}

function readWord(word: string, fields: Fields): boolean {
  const abbreviates = (name: string): boolean => word.length >= 3 && name.toLowerCase().startsWith(word);
  const month = MONTH_NAMES.findIndex(abbreviates) + 1;
  if (month > 0 && !fields.namedMonth) fields.namedMonth = month;
  else if (word === 'am' || word === 'pm') fields.meridiem = word;
  else if (word === 'bc' || word === 'ad') fields.era = word;
  else if (word !== 't' && word !== 'at' && word !== 'on' && !WEEKDAY_NAMES.some(abbreviates)) {
    if (fields.zone) return false;
    fields.zone = findTimeZone(word);
    return fields.zone !== undefined;
  }
  return true;
}

function timeOf({ time = 0, meridiem }: Fields): number | undefined {
  if (!meridiem) return time <= 24 * HOUR ? time : undefined;
  return time < 13 * HOUR ? (time % (12 * HOUR)) + (meridiem === 'pm' ? 12 * HOUR : 0) : undefined;
}

function daysOf({ numbers, namedMonth, era }: Fields): number | undefined {
  if (numbers.length !== (namedMonth ? 2 : 3)) return undefined;
  const yearLeads = (numbers[0]?.length ?? 0) > 2;
  const written = (yearLeads ? numbers[0] : numbers.at(-1)) ?? '';
  const month = namedMonth ?? Number(numbers[yearLeads ? 1 : 0]);
  const day = Number(numbers.at(yearLeads ? -1 : -2));
  const count = era === 'bc' ? Number(written) : fullYear(written);
  const year = era === 'bc' ? 1 - count : count;
  return count > 0 && count < 1e9 && isRealDate(year, month, day) ? daysFromCivil(year, month, day) : undefined;
}

/** One or two digits mean a year from 1970 to 2069. */
function fullYear(written: string): number {
  const year = Number(written);
  return written.length > 2 ? year : year + (year < 70 ? 2000 : 1900);
}
