import { QuoinError } from '../../../core/errors.ts';
import {
  civilFromDays,
  daysFromCivil,
  isRealDate,
  JULIAN_DAY_OF_1970,
  MONTH_NAMES,
  WEEKDAY_NAMES,
  weekdayOf,
} from '../../../core/types/calendar.ts';
import { DATE, TIMESTAMPTZ } from '../../../core/types/sql-type.ts';
import { atResolution, MICROSECOND_DIGITS } from '../../../core/types/time-resolution.ts';
import { abbreviatedZone, fromLocalTime, isoOffsetZone, type TimeZone } from '../../../core/types/time-zone.ts';
import { MICROS_PER_DAY } from '../../../core/types/value.ts';
import { quoteText } from '../../../core/types/value-errors.ts';
import { hosted, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { ROMAN_MONTHS, readTemplate, type TemplateField, type TemplatePiece } from './template.ts';

type Slot =
  | 'year'
  | 'century'
  | 'month'
  | 'day'
  | 'dayOfYear'
  | 'weekOfYear'
  | 'weekOfMonth'
  | 'weekday'
  | 'quarter'
  | 'julian'
  | 'isoYear'
  | 'isoWeek'
  | 'isoDay'
  | 'isoDayOfYear'
  | 'hour'
  | 'hourOfTwelve'
  | 'minute'
  | 'second'
  | 'secondOfDay'
  | 'micro'
  | 'isAfternoon'
  | 'isBeforeChrist'
  | 'zoneHour'
  | 'zoneMinute';

/** Where each numeric field goes, and how many digits it takes when another number follows at once. */
const NUMBERS: Readonly<Record<string, readonly [Slot, number]>> = {
  ...Object.fromEntries(['Y', 'YY', 'YYY', 'YYYY'].map((name) => [name, ['year', name.length]])),
  ...Object.fromEntries(['I', 'IY', 'IYY', 'IYYY'].map((name) => [name, ['isoYear', name.length]])),
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((width) => [`FF${width}`, ['micro', width]])),
  CC: ['century', 2],
  Q: ['quarter', 1],
  MM: ['month', 2],
  WW: ['weekOfYear', 2],
  W: ['weekOfMonth', 1],
  IW: ['isoWeek', 2],
  DDD: ['dayOfYear', 3],
  IDDD: ['isoDayOfYear', 3],
  DD: ['day', 2],
  D: ['weekday', 1],
  ID: ['isoDay', 1],
  J: ['julian', 1],
  HH24: ['hour', 2],
  HH12: ['hourOfTwelve', 2],
  HH: ['hourOfTwelve', 2],
  MI: ['minute', 2],
  SS: ['second', 2],
  SSSS: ['secondOfDay', 4],
  SSSSS: ['secondOfDay', 4],
  MS: ['micro', 3],
  US: ['micro', 6],
  TZM: ['zoneMinute', 2],
};

const abbreviated = (names: readonly string[]): string[] => names.map((name) => name.slice(0, 3));

/** Where each named field goes, its words, and the number of the first word. */
const WORDS: Readonly<Record<string, readonly [Slot, readonly string[], number]>> = {
  MONTH: ['month', MONTH_NAMES, 1],
  MON: ['month', abbreviated(MONTH_NAMES), 1],
  RM: ['month', ROMAN_MONTHS, 1],
  DAY: ['weekday', WEEKDAY_NAMES, 1],
  DY: ['weekday', abbreviated(WEEKDAY_NAMES), 1],
  ...Object.fromEntries(
    [
      ['AM', 'PM'],
      ['A.M.', 'P.M.'],
      ['AD', 'BC'],
      ['A.D.', 'B.C.'],
    ].flatMap((words) =>
      words.map((name) => [name, [name.includes('M') ? 'isAfternoon' : 'isBeforeChrist', words, 0]]),
    ),
  ),
};

const SEPARATOR = /^[^\p{L}\p{N}]$/u;

/** Reads text against a template, as leniently as PostgreSQL: separators need not match, and the text may end early. */
export class TemplateReader {
  private readonly text: string;
  private readonly template: string;
  private readonly slots: Partial<Record<Slot, number>> = {};
  private position = 0;
  /** How many more spaces and separators the text has had than the template, since the last field. */
  private surplus = 0;
  private zone: TimeZone | undefined;
  private secondDigits = MICROSECOND_DIGITS;

  /** With `isExact`, as in a JSON path, the text must follow the whole template, character for character. */
  constructor(
    text: string,
    template: string,
    private readonly isExact = false,
  ) {
    this.text = text;
    this.template = template;
    if (isExact) this.readExactly(readTemplate(template));
    else this.readLeniently(readTemplate(template));
  }

  private readExactly(pieces: readonly TemplatePiece[]): void {
    for (const [index, piece] of pieces.entries()) {
      if (piece.kind === 'field') {
        if (NUMBERS[piece.name]) this.take(/\s*/y);
        if (piece.name !== 'FX') this.readField(piece, pieces.at(index + 1));
      } else if (this.text.startsWith(piece.text, this.position)) this.position += piece.text.length;
      else this.refuse(`expected ${quoteText(piece.text)} at character ${this.position + 1}`);
    }
    this.require(/\s*$/y, 'the end');
  }

  private readLeniently(pieces: readonly TemplatePiece[]): void {
    const { text } = this;
    // After FX, each character of the template stands for just one of the text.
    let isFixed = false;
    for (const [index, piece] of pieces.entries()) {
      if (piece.kind === 'field' && piece.name === 'FX') {
        isFixed = true;
        continue;
      }
      if (isFixed ? piece.kind === 'field' && NUMBERS[piece.name] : piece.kind === 'field' || index === 0)
        this.skip(/\s*/y);
      if (this.position >= text.length) break;
      if (piece.kind === 'field') {
        this.readField(piece, pieces.at(index + 1));
        this.surplus = 0;
        if (!isFixed) this.skip(/\s*/y);
      } else if (isFixed) {
        for (const _ of piece.text) this.take(/./suy);
      } else if (SEPARATOR.test(piece.text)) {
        this.surplus--;
        this.skip(/[^\p{L}\p{N}]?/uy);
      } else {
        // Spaces that were skipped may stand for the template's own characters.
        const skipped = Math.min(Math.max(this.surplus, 0), piece.text.length);
        this.surplus -= skipped;
        this.position += piece.text.length - skipped;
      }
    }
  }

  /** Days since 1970. */
  days(): number {
    const { weekOfMonth, weekOfYear, julian, isoWeek, isoDayOfYear } = this.slots;
    const hasAny = (...slots: Slot[]): boolean => slots.some((slot) => this.slots[slot] !== undefined);
    if (weekOfMonth && hasAny('day')) this.refuse('a week of the month does not mix with a day');
    if (julian !== undefined) {
      const isMixed = hasAny('year', 'century', 'month', 'day', 'weekOfMonth', 'isoWeek', 'isoDayOfYear');
      return isMixed ? this.refuse('a Julian day does not mix with other date fields') : julian - JULIAN_DAY_OF_1970;
    }
    if (
      hasAny('isoYear', 'isoWeek', 'isoDay', 'isoDayOfYear') &&
      hasAny('year', 'month', 'day', 'dayOfYear', 'weekOfYear')
    ) {
      this.refuse('ISO week fields do not mix with calendar fields');
    }
    const year = this.year();
    if (isoWeek !== undefined || isoDayOfYear !== undefined) {
      const fourth = daysFromCivil(year, 1, 4);
      const isoDay = this.slots.isoDay ?? (this.slots.weekday === undefined ? 1 : ((this.slots.weekday + 5) % 7) + 1);
      return fourth - weekdayOf(fourth - 1) + (isoDayOfYear ?? 7 * ((isoWeek ?? 1) - 1) + Math.min(isoDay, 7)) - 1;
    }
    const dayOfYear = this.slots.dayOfYear ?? (weekOfYear && 7 * weekOfYear - 6);
    let day = this.slots.day || (weekOfMonth ? 7 * weekOfMonth - 6 : 1);
    let month = this.slots.month || 1;
    // The day of the year supplies whichever of the month and the day is still 1, even if the text gave it.
    if (dayOfYear && (month === 1 || day === 1)) {
      if (!hasAny('year', 'century')) this.refuse('a day of the year needs a year');
      const counted = civilFromDays(daysFromCivil(year, 1, dayOfYear));
      if (counted.year !== year) this.refuse('the year has no such day');
      if (month === 1) month = counted.month;
      if (day === 1) day = counted.day;
    }
    return isRealDate(year, month, day) ? daysFromCivil(year, month, day) : this.refuse('there is no such date');
  }

  /** Microseconds since midnight. */
  time(): number {
    const { isAfternoon, micro = 0, secondOfDay = 0 } = this.slots;
    const minute = this.slots.minute || Math.floor(secondOfDay / 60) % 60;
    const second = this.slots.second || secondOfDay % 60;
    const isOfTwelve = this.slots.hourOfTwelve !== undefined || isAfternoon !== undefined;
    const written = this.slots.hourOfTwelve || this.slots.hour || Math.floor(secondOfDay / 3600);
    const hour = isOfTwelve ? (written % 12) + 12 * (isAfternoon ?? 0) : written;
    const isBelow = (value: number, limit: number): boolean => value >= 0 && value < limit;
    const isValid = isBelow(minute, 60) && isBelow(second, 60) && isBelow(micro, 1e6) && isBelow(secondOfDay, 86_400);
    if (!isValid || !(isOfTwelve ? isBelow(written - 1, 12) : isBelow(written, 24)))
      this.refuse('there is no such time');
    return ((hour * 60 + minute) * 60 + second) * 1e6 + micro;
  }

  instant(): bigint {
    const { zoneHour = 0, zoneMinute = 0 } = this.slots;
    if (Math.abs(zoneHour) > 15 || zoneMinute < 0 || zoneMinute > 59) this.refuse('there is no such time zone');
    if (this.zone && (zoneHour || zoneMinute)) this.refuse('it gives two time zones');
    const offset = zoneHour * 3600 + zoneMinute * (zoneHour < 0 || Object.is(zoneHour, -0) ? -60 : 60);
    const exact = fromLocalTime(
      BigInt(this.days()) * MICROS_PER_DAY + BigInt(this.time()),
      this.zone ?? (() => offset),
    );
    return atResolution(exact, TIMESTAMPTZ, { digits: this.secondDigits, lastField: 'second' }) as bigint;
  }

  /** Year 0 is 1 BC. A century alone means its earliest year. */
  private year(): number {
    const { century, isBeforeChrist, isoYear, year = isoYear } = this.slots;
    if (century && century < 0) this.refuse('a century before Christ needs BC, not a minus');
    const inCentury = century && (!year || !this.template.toUpperCase().includes('YYY'));
    const written = inCentury ? 100 * (century - 1) + ((year || (isBeforeChrist ? 0 : 1)) % 100 || 100) : (year ?? 0);
    const signed = isBeforeChrist ? -written : written;
    return signed < 0 ? signed + 1 : signed;
  }

  private skip(pattern: RegExp): void {
    const start = this.position;
    this.take(pattern);
    this.surplus += this.position - start;
  }

  /** An offset with its sign. A minus before it is that sign unless the template needs it as a separator. */
  private readOffset(pattern: RegExp, name: string): string {
    if (this.isExact) this.take(/ \s*(?=[+\d])/y);
    const sign = this.surplus > 0 && this.text[this.position - 1] === '-' ? '-' : '+';
    const [offset] = this.require(pattern, name);
    return /^\d/.test(offset) ? sign + offset : offset;
  }

  private readField(field: TemplateField, next: TemplatePiece | undefined): void {
    const { name } = field;
    if (NUMBERS[name]) this.readNumber(field, next);
    else if (WORDS[name]) this.readWord(name);
    else if (name === 'TZH') this.slots.zoneHour = Number(this.readOffset(/[+-]?\d\d?/y, name));
    else if (name === 'Y,YYY') {
      this.slots.year = Number(this.require(/\d{1,6},\d{3}/y, name)[0].replace(',', ''));
      if (field.ordinal) this.position += 2;
    } else if (name === 'TZ' || name === 'OF') {
      let zone = this.readOffset(/[+-]?\d\d?(?::\d\d?)?|[a-z]{1,10}/iy, name);
      // Other letters may follow an abbreviation at once.
      for (; /^[a-z]{2}/i.test(zone) && !abbreviatedZone(zone.toLowerCase()); this.position--) zone = zone.slice(0, -1);
      this.zone =
        (/^[+-]/.test(zone) ? isoOffsetZone(zone) : abbreviatedZone(zone.toLowerCase())) ??
        this.refuse('its time zone is not known');
    } else throw new QuoinError('UNSUPPORTED', `The template field ${name} is not supported for reading.`);
  }

  private readNumber({ name, isPadded, ordinal }: TemplateField, next: TemplatePiece | undefined): void {
    const [slot, width] = NUMBERS[name];
    const touchesNumber = next && (next.kind === 'field' ? NUMBERS[next.name] : /^\d/.test(next.text));
    const isFixed = touchesNumber && isPadded && !ordinal;
    const [digits] = this.require(isFixed ? new RegExp(`\\d{${width}}`, 'y') : /[+-]?\d{1,9}(?!\d)/y, name);
    if (ordinal) this.position += 2;
    const isShortYear = (slot === 'year' || slot === 'isoYear') && width < 4 && digits.length < 4;
    // Digits after a point: 12 is 120 milliseconds. More than the field has are left to be refused as too large.
    const places = name === 'MS' ? 3 : 6;
    const value = slot === 'micro' ? Number(digits.padEnd(places, '0')) * 10 ** (6 - places) : Number(digits);
    if (name.startsWith('FF') && !this.isExact) this.secondDigits = width;
    this.fill(slot, isShortYear ? nearestYear(value) : value, name);
  }

  private readWord(name: string): void {
    const [slot, words, first] = WORDS[name];
    const starts = (word: string): boolean =>
      this.text.slice(this.position, this.position + word.length).toUpperCase() === word.toUpperCase();
    const [word] = words.filter(starts).sort((a, b) => b.length - a.length);
    if (!word) this.refuse(`expected ${name} at character ${this.position + 1}`);
    this.position += word.length;
    this.fill(slot, first + words.indexOf(word), name);
  }

  private fill(slot: Slot, value: number, name: string): void {
    if (this.slots[slot] && this.slots[slot] !== value) this.refuse(`it gives two values for ${name}`);
    this.slots[slot] = value;
  }

  private take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.position;
    const match = pattern.exec(this.text);
    if (match) this.position = pattern.lastIndex;
    return match;
  }

  private require(pattern: RegExp, name: string): RegExpExecArray {
    return this.take(pattern) ?? this.refuse(`expected ${name} at character ${this.position + 1}`);
  }

  private refuse(reason: string): never {
    throw new QuoinError(
      'invalid_datetime_format',
      `${quoteText(this.text)} does not fit the template ${quoteText(this.template)}: ${reason}.`,
    );
  }
}

/** The year nearest to 2020 that ends in these digits. */
function nearestYear(digits: number): number {
  return digits + (digits < 70 ? 2000 : digits < 100 ? 1900 : digits < 520 ? 2000 : 1000);
}

function toDate(text: string, template: string): bigint {
  const reader = new TemplateReader(text, template);
  // A time that does not exist is an error, although it is dropped.
  reader.time();
  return BigInt(reader.days());
}

const toTimestamp = (text: string, template: string): bigint => new TemplateReader(text, template).instant();

export const DATETIME_READING: readonly ScalarFunction[] = [
  scalar('to_date', ['text', 'text'], DATE, hosted(toDate)),
  scalar('to_timestamp', ['text', 'text'], TIMESTAMPTZ, hosted(toTimestamp)),
];
