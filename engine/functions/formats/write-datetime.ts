import { QuoinError } from '../../../core/errors.ts';
import {
  civilFromDays,
  clockOf,
  daysFromCivil,
  isoWeekOf,
  JULIAN_DAY_OF_1970,
  MONTH_NAMES,
  splitTimestamp,
  WEEKDAY_NAMES,
  weekdayOf,
} from '../../../core/types/calendar.ts';
import { type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import type { Interval, Value } from '../../../core/types/value.ts';
import { PLAIN_TIMESTAMPS } from '../../../core/types/value-writers.ts';
import { HOSTED, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { withInfinities } from '../time/infinities.ts';
import { momentArgument } from '../time/parts.ts';
import { forUsualRange } from '../usual-range.ts';
import { templateKernel } from './datetime-kernel.ts';
import { ordinalEnding, ROMAN_MONTHS, readTemplate, type TemplateField } from './template.ts';

// `to_char` of dates and times in JavaScript, for any template.

/** A timestamp or an interval, taken apart. Only a timestamp has a `dayNumber`, counted from 1970. */
export interface Fields extends ReturnType<typeof clockOf> {
  readonly year: number;
  readonly month: number;
  readonly day: number;
  readonly dayNumber?: number;
  readonly hasZone?: boolean;
}

function dayNumberOf({ dayNumber }: Fields): number {
  if (dayNumber !== undefined) return dayNumber;
  throw new QuoinError(
    'invalid_datetime_format',
    'An interval or a time has no calendar date, so to_char cannot write this template.',
  );
}

/** There is no year 0: the one before 1 is 1 BC. */
const shownYear = (year: number, { dayNumber }: Fields): number =>
  year > 0 || dayNumber === undefined ? year : 1 - year;
const year = (at: Fields): number => shownYear(at.year, at);
const isoYear = (at: Fields): number => shownYear(isoWeekOf(dayNumberOf(at)).year, at);
const isoWeekday = (at: Fields): number => weekdayOf(dayNumberOf(at) - 1) + 1;
const hourOfTwelve = ({ hour }: Fields): number => hour % 12 || 12;
const secondOfDay = ({ hour, minute, second }: Fields): number => (hour * 60 + minute) * 60 + second;
export const dayOfYear = (at: Fields): number =>
  at.dayNumber === undefined ? (at.year * 12 + at.month) * 30 + at.day : at.dayNumber - daysFromCivil(at.year, 1, 0);

type NumberField = readonly [width: number, read: (at: Fields) => number];
const fraction = (width: number): NumberField => [width, ({ micro }) => Math.trunc(micro / 10 ** (6 - width))];
const lastDigits = (width: number, read: (at: Fields) => number): NumberField => [
  width,
  (at) => read(at) % 10 ** width,
];

const NUMBERS: Readonly<Record<string, NumberField>> = {
  YYYY: [4, year],
  YYY: lastDigits(3, year),
  YY: lastDigits(2, year),
  Y: lastDigits(1, year),
  IYYY: [4, isoYear],
  IYY: lastDigits(3, isoYear),
  IY: lastDigits(2, isoYear),
  I: lastDigits(1, isoYear),
  CC: [
    2,
    (at) =>
      at.dayNumber === undefined ? Math.trunc(at.year / 100) : Math.ceil(year(at) / 100) * (at.year > 0 ? 1 : -1),
  ],
  Q: [1, ({ month }) => Math.trunc((month - 1) / 3) + 1],
  MM: [2, ({ month }) => month],
  WW: [2, (at) => Math.trunc((dayOfYear(at) - 1) / 7) + 1],
  IW: [2, (at) => isoWeekOf(dayNumberOf(at)).week],
  W: [1, ({ day }) => Math.trunc((day - 1) / 7) + 1],
  DDD: [3, dayOfYear],
  IDDD: [3, (at) => (isoWeekOf(dayNumberOf(at)).week - 1) * 7 + isoWeekday(at)],
  DD: [2, ({ day }) => day],
  D: [1, (at) => weekdayOf(dayNumberOf(at)) + 1],
  ID: [1, isoWeekday],
  J: [1, (at) => dayNumberOf(at) + JULIAN_DAY_OF_1970],
  HH24: [2, ({ hour }) => hour],
  HH12: [2, hourOfTwelve],
  HH: [2, hourOfTwelve],
  MI: [2, ({ minute }) => minute],
  SS: [2, ({ second }) => second],
  SSSS: [1, secondOfDay],
  SSSSS: [1, secondOfDay],
  MS: fraction(3),
  US: fraction(6),
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((width) => [`FF${width}`, fraction(width)])),
};

const monthName = (at: Fields): string => MONTH_NAMES[civilFromDays(dayNumberOf(at)).month - 1];
const weekdayName = (at: Fields): string => WEEKDAY_NAMES[weekdayOf(dayNumberOf(at))];

/** A negative interval counts back from December. */
const romanMonth = ({ year, month }: Fields): string =>
  ROMAN_MONTHS.at(month < 0 || (month === 0 && year < 0) ? month : month - 1) ?? '';

function writeWord({ name, isPadded }: TemplateField, at: Fields): string {
  const dotted = (word: string): string => (name.includes('.') ? word.replace(/./g, '$&.') : word);
  switch (name.replaceAll('.', '')) {
    case 'MONTH':
      return monthName(at).padEnd(isPadded ? 9 : 0);
    case 'MON':
      return monthName(at).slice(0, 3);
    case 'DAY':
      return weekdayName(at).padEnd(isPadded ? 9 : 0);
    case 'DY':
      return weekdayName(at).slice(0, 3);
    case 'RM':
      return at.month === 0 && at.year === 0 ? '' : romanMonth(at).padEnd(isPadded ? 4 : 0);
    case 'AM':
    case 'PM':
      return dotted(at.hour % 24 >= 12 ? 'PM' : 'AM');
    case 'AD':
    case 'BC':
      return dotted(civilFromDays(dayNumberOf(at)).year > 0 ? 'AD' : 'BC');
    case 'Y,YYY':
      return `${Math.trunc(year(at) / 1000)},${String(year(at) % 1000).padStart(3, '0')}`;
    case 'TZ':
      return at.hasZone ? 'UTC' : '';
    case 'OF':
      return isPadded ? '+00' : '+0';
    case 'TZH':
      return '+00';
    case 'TZM':
      return '00';
    default:
      return '';
  }
}

export function writeField(field: TemplateField, at: Fields): string {
  const { name, spelling, isPadded, ordinal } = field;
  if (!NUMBERS[name]) {
    const word = writeWord(field, at);
    return spelling === name ? word.toUpperCase() : spelling === name.toLowerCase() ? word.toLowerCase() : word;
  }
  if (name === 'Q' && at.month === 0) return '';
  const [width, read] = NUMBERS[name];
  const value = read(at);
  const isFraction = /^(?:MS|US|FF.)$/.test(name);
  // The sign of a fraction or a day counts toward the width.
  const signWidth = value < 0 && (isFraction || name.startsWith('DD')) ? 1 : 0;
  const digits = String(Math.abs(value)).padStart(isPadded || isFraction ? width - signWidth : 0, '0');
  return (value < 0 ? '-' : '') + digits + (ordinal ? ordinalEnding(digits, ordinal) : '');
}

export function fieldsOf(value: Value, type: SqlType): Fields {
  if (type.kind === 'time' || type.kind === 'interval') {
    const { months, days, micros } =
      typeof value === 'bigint' ? { months: 0, days: 0, micros: value } : (value as Interval);
    return { year: Math.trunc(months / 12), month: months % 12, day: days, ...clockOf(micros) };
  }
  const { days, time } = splitTimestamp(value as bigint);
  return Object.assign(clockOf(time), civilFromDays(days), { dayNumber: days, hasZone: type.kind === 'timestamptz' });
}

const toChar: Implementation = {
  specialize: (domains) => {
    const [{ type }, { constant }] = domains;
    if (!constant || type.kind === 'time' || type.kind === 'interval') return HOSTED;
    const write = (field: TemplateField, timestamp: bigint): string => writeField(field, fieldsOf(timestamp, type));
    return forUsualRange(PLAIN_TIMESTAMPS, domains, 0, TEXT, (plain) =>
      templateKernel(momentArgument(plain, 0), readTemplate(String(constant)), write),
    );
  },
  host: ([value, template], [type]) => {
    if (template === '') return null;
    const at = fieldsOf(value, type);
    const pieces = readTemplate(String(template));
    return pieces.map((piece) => (piece.kind === 'text' ? piece.text : writeField(piece, at))).join('');
  },
};

export const DATETIME_WRITING: readonly ScalarFunction[] = (
  ['timestamptz', 'timestamp', 'interval', 'time'] as const
).map((kind) =>
  scalar(
    'to_char',
    [kind, 'text'],
    TEXT,
    withInfinities(() => null, toChar),
    { makesNulls: true },
  ),
);
