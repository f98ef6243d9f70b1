import { MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, roundHalfEven } from './calendar.ts';
import { infiniteInterval, infinitySignOf, spelledInfinity } from './infinity.ts';
import { INTERVAL, type TimeResolution } from './sql-type.ts';
import { type TimeUnit, timeUnitNamed } from './time-unit.ts';
import { type Interval, MICROS_PER_DAY } from './value.ts';
import { invalidText, outOfRange } from './value-errors.ts';

const MONTHS_IN: Partial<Record<TimeUnit, number>> = { year: 12, decade: 120, century: 1200, millennium: 12_000 };
const MICROS_IN: Partial<Record<TimeUnit, bigint>> = {
  microsecond: 1n,
  millisecond: 1000n,
  second: MICROS_PER_SECOND,
  minute: MICROS_PER_MINUTE,
  hour: MICROS_PER_HOUR,
};

const LONGEST_TEXT = 256;
const AMOUNT = String.raw`(-?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d\d?)?)`;
const part = (letter: string): string => `(?:${AMOUNT}${letter})?`;
const separated = (mark: string): string => `${AMOUNT}(?:${mark}${AMOUNT}(?:${mark}${AMOUNT})?)?`;
/** Each half has letters, as in `1Y2M`, or only digits, as in `00010200`, or separators, as in `1-2`. */
const ISO_DATE = String.raw`${[...'YMWD'].map(part).join('')}|(\d{4})(\d\d)(\d\d)|${separated('-')}`;
const ISO_TIME = String.raw`${[...'HMS'].map(part).join('')}|(\d\d)(\d\d)(\d\d)|(?!-?\d{6}(?!\d))${separated(':')}`;
const ISO = new RegExp(String.raw`^P(?=.)(?!-\d{8}(?![\dYMWD])|-?\d{8}[.-])(?:${ISO_DATE})(?:T(?:${ISO_TIME}))?$`);
const DATE_UNITS: readonly TimeUnit[] = ['year', 'month', 'day'];
const TIME_UNITS: readonly TimeUnit[] = ['hour', 'minute', 'second'];
/** The unit of each of that pattern's groups. */
const ISO_UNITS: readonly TimeUnit[] = [
  ...DATE_UNITS.toSpliced(2, 0, 'week'),
  ...[DATE_UNITS, DATE_UNITS, TIME_UNITS, TIME_UNITS, TIME_UNITS].flat(),
];
const FIELD = /[\s,]*([+-]?)\s*(?:(\d+):(\d+)(?::(\d+))?(\.\d*)?|(\d+)-(\d+)(?![\d.-])|(\d+\.?\d*|\.\d+)\s*([a-z]*))/y;

/** Builds a finite interval, whose fields must fit their 32, 32 and 64 bits. */
export function checkedInterval(months: number, days: number, micros: bigint, text?: string): Interval {
  const interval = { months: months | 0, days: days | 0, micros };
  const fits = interval.months === months && interval.days === days && BigInt.asIntN(64, micros) === micros;
  if (!fits || infinitySignOf(interval, INTERVAL) !== 0) throw outOfRange(INTERVAL, text);
  return interval;
}

/** Adds up the fields of an interval. A fraction spills into the smaller fields, at 30 days a month. */
class IntervalSum {
  months = 0;
  days = 0;
  micros = 0n;
  private readonly units = new Set<TimeUnit>();

  /** False if the unit is not one of an interval, or comes twice. */
  add(amount: string, unit: TimeUnit | undefined): boolean {
    if (!unit || unit === 'quarter' || this.units.has(unit)) return false;
    this.units.add(unit);
    const [digits = '', decimals = ''] = amount.replace('-', '').split('.');
    const sign = amount.startsWith('-') ? -1 : 1;
    const [whole, fraction] = [BigInt(sign) * BigInt(digits), sign * Number(`0.${decimals}`)];
    // Seconds with a fraction have said all that the finer units could.
    if (unit === 'second' && fraction !== 0 && !(this.add('0', 'millisecond') && this.add('0', 'microsecond')))
      return false;
    const [months, micros] = [MONTHS_IN[unit], MICROS_IN[unit]];
    if (months) this.months += Number(whole) * months + roundHalfEven(fraction * months);
    else if (micros) this.micros += whole * micros + fractionOf(micros, fraction);
    else if (unit === 'month') {
      this.months += Number(whole);
      this.addDays(0, fraction * 30);
    } else this.addDays(Number(whole) * (unit === 'week' ? 7 : 1), fraction * (unit === 'week' ? 7 : 1));
    return true;
  }

  private addDays(whole: number, more: number): void {
    this.days += whole + Math.trunc(more);
    this.micros += fractionOf(MICROS_PER_DAY, more % 1);
  }
}

function withoutExponent(amount: string): string {
  return /e/i.test(amount)
    ? Number(amount).toLocaleString('en-US', { useGrouping: false, maximumFractionDigits: 20 })
    : amount;
}

function fractionOf(micros: bigint, fraction: number): bigint {
  const exact = fraction * Number(micros);
  return BigInt(Math.trunc(exact) + roundHalfEven(exact % 1));
}

/** A type's last field is the unit of a last number that has none. */
type Fields = Omit<TimeResolution, 'digits'>;

/** Reads `1 year 2 days 03:04:05`, `1-2 3 4:05`, `@ 3 hours ago` or ISO 8601's `P1Y2DT3H`. */
export function parseInterval(text: string, fields: Fields = { lastField: 'second' }): Interval {
  const sum = new IntervalSum();
  if (text.length > LONGEST_TEXT) throw invalidText(text, INTERVAL);
  const iso = ISO.exec(text);
  const lower = text.trim().toLowerCase();
  const infinity = spelledInfinity(text);
  if (infinity) return infiniteInterval(infinity);
  if (iso) {
    for (const [index, amount] of iso.slice(1).entries())
      if (amount) sum.add(withoutExponent(amount), ISO_UNITS[index]);
  } else if (!addFields(lower.replace(/^@|\sago$/g, '').trim(), sum, fields)) {
    throw invalidText(text, INTERVAL, "write it like '1 year 2 days 03:04:05'");
  }
  const sign = /\sago$/.test(lower) ? -1 : 1;
  return checkedInterval(sign * sum.months, sign * sum.days, BigInt(sign) * sum.micros, text);
}

function addFields(text: string, sum: IntervalSum, { lastField, startsWithMinutes }: Fields): boolean {
  let microsAfterClock: bigint | undefined;
  FIELD.lastIndex = 0;
  while (FIELD.lastIndex < text.length) {
    const match = FIELD.exec(text);
    if (!match) return false;
    const [, plusOrMinus, first, second, third, fraction = '', years, months, amount, word] = match;
    const add = (size: string, unit: TimeUnit | undefined): boolean =>
      sum.add(plusOrMinus === '-' ? `-${size}` : size, unit);
    if (first && second) {
      // Two fields with a fraction are minutes and seconds.
      const isShort = (fraction || startsWithMinutes) && !third;
      const [hours, minutes, seconds] = isShort ? ['0', first, second] : [first, second, third ?? '0'];
      if (Number(minutes) > 59 || Number(seconds) > 60) return false;
      if (!(add(hours, 'hour') && add(minutes, 'minute') && add(seconds + fraction, 'second'))) return false;
      microsAfterClock = sum.micros;
    } else if (years && months) {
      if (!(Number(months) < 12 && add(years, 'year') && add(months, 'month'))) return false;
    } else {
      const rest = text.slice(FIELD.lastIndex);
      const precedesHours =
        /^[+-]?\s*[\d.]+(?::|\s*h)/.test(rest) || (lastField === 'hour' && /^[+-]?[\d.]+$/.test(rest));
      const implied = rest === '' ? lastField : precedesHours ? 'day' : undefined;
      if (!add(amount ?? '', word ? timeUnitNamed(word) : implied)) return false;
    }
  }
  // PostgreSQL drops the half day of `4:05 1.5 days`. To keep it would differ in silence, so it is refused.
  return text !== '' && (microsAfterClock ?? sum.micros) === sum.micros;
}
