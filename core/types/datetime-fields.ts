import { civilFromDays, daysFromCivil, isRealDate, JULIAN_DAY_OF_1970, roundHalfEven } from './calendar.ts';
import { MONTH_OF_WORD, type Token, WEEKDAY_WORDS } from './datetime-tokens.ts';
import { findTimeZone, isoOffsetZone, type TimeZone } from './time-zone.ts';
import { HOURS_OF_ABBREVIATION } from './zone-abbreviations.ts';

const SECOND = 1_000_000;
const HOUR = 3600 * SECOND;
/** Two-digit years below this are in the 2000s. */
export const SHORT_YEAR_PIVOT = 70;

const CLOCK = /^(\d+):(\d*)(?::(\d*))?(\.\d*)?$/;
const COMPACT_CLOCK = /^(\d\d)(\d\d)(\d\d)?(\.\d*)?$/;
const DAYS_FROM_TODAY: ReadonlyMap<string, number> = new Map([
  ['yesterday', -1],
  ['today', 0],
  ['tomorrow', 1],
]);

/** The microseconds of a second's decimals, such as `.25`, rounded. */
export const microsOfFraction = (fraction: string): number => roundHalfEven(Number(`0${fraction}`) * SECOND);

interface Fields {
  year?: number;
  month?: number;
  day?: number;
  /** Microseconds since midnight. */
  time?: number;
  zone?: TimeZone;
  meridiem?: string;
  era?: string;
  weekday?: string;
}

/**
 * Works out which token is which field, as PostgreSQL does where the month comes before the day. A method that reads
 * gives false if its text fits no field that is still open.
 */
export class DatetimeFields {
  private readonly fields: Fields = {};
  private hasNamedMonth = false;
  private hasShortYear = false;
  /** The day is counted from January 1, and may lie beyond January. */
  private countsDays = false;
  private followsAbbreviation = false;
  /** The word before was `T`, which a time follows, or `J`, which a Julian day follows. */
  private label: 'time' | 'julian' | undefined;

  /**
   * @param today Gives the present day, counted from 1970.
   * @param isTimeOnly Bare digits are a time, although no date came before them.
   */
  constructor(
    private readonly today: () => number,
    private readonly isTimeOnly: boolean,
  ) {}

  read(tokens: readonly Token[]): boolean {
    return tokens.every((token) => this.readToken(token)) && this.label === undefined;
  }

  get zone(): TimeZone | undefined {
    return this.fields.zone;
  }

  get hasTime(): boolean {
    return this.fields.time !== undefined;
  }

  get hasAnyDate(): boolean {
    const { year, month, day } = this.fields;
    return (year ?? month ?? day) !== undefined;
  }

  /** Microseconds since midnight, up to a whole day. Undefined if there is no such time. */
  time(): number | undefined {
    const { time = 0, meridiem } = this.fields;
    if (!meridiem) return time <= 24 * HOUR ? time : undefined;
    return time < 13 * HOUR ? (time % (12 * HOUR)) + (meridiem === 'pm' ? 12 * HOUR : 0) : undefined;
  }

  /** Days since 1970. Undefined if there is no such date. */
  days(): number | undefined {
    const { year: written, month, day, era } = this.fields;
    if (written === undefined || month === undefined || day === undefined) return undefined;
    const century = this.hasShortYear && era !== 'bc' ? (written < SHORT_YEAR_PIVOT ? 2000 : 1900) : 0;
    const count = written + century;
    const year = era === 'bc' ? 1 - count : count;
    const isReal = count > 0 && count < 1e9 && (this.countsDays || isRealDate(year, month, day));
    return isReal ? daysFromCivil(year, month, day) : undefined;
  }

  private get hasDate(): boolean {
    const { year, month, day } = this.fields;
    return year !== undefined && month !== undefined && day !== undefined;
  }

  private set<Name extends keyof Fields>(name: Name, value: Fields[Name]): boolean {
    if (value === undefined || this.fields[name] !== undefined) return false;
    this.fields[name] = value;
    return true;
  }

  private setDays(days: number): boolean {
    const { year, month, day } = civilFromDays(days);
    const isOpen = this.set('year', year > 0 ? year : 1 - year) && this.set('era', year > 0 ? 'ad' : 'bc');
    return isOpen && this.set('month', month) && this.set('day', day);
  }

  private readJulianDay(text: string): boolean {
    const [, day, fraction, offset] = /^(\d{1,9})(?:(\.\d+)|(-\d+))?$/.exec(text) ?? [];
    if (!day || !this.setDays(Number(day) - JULIAN_DAY_OF_1970)) return false;
    if (offset) return this.set('zone', isoOffsetZone(offset));
    return !fraction || this.set('time', Math.trunc(Number(fraction) * (24 * HOUR)));
  }

  private readToken({ kind, text }: Token): boolean {
    const { label } = this;
    this.label = undefined;
    if (label === 'julian') return this.readJulianDay(text);
    if (label && (kind === 'word' || kind === 'offset')) return false;
    const isTime = label === 'time' || this.isTimeOnly;
    switch (kind) {
      case 'clock':
        return this.readClock(text);
      case 'offset':
        return this.set('zone', isoOffsetZone(text));
      case 'word':
        return this.readWord(text);
      case 'number':
        return isTime ? this.readCompactClock(text) : this.readDigits(text);
      case 'joined': {
        const hasDay = this.fields.month !== undefined && this.fields.day !== undefined;
        if (!isTime && !hasDay) return this.readDate(text);
        if (!/^\d/.test(text)) return !label && this.set('zone', findTimeZone(text));
        const [clock, offset] = text.split(/(?=-)(.*)/);
        return this.readCompactClock(clock) && this.set('zone', isoOffsetZone(offset ?? ''));
      }
    }
  }

  private readClock(text: string): boolean {
    const [, first, second, third, fraction] = CLOCK.exec(text) ?? [];
    if (first === undefined) return false;
    // Two fields with a fraction are minutes and seconds.
    return fraction && third === undefined
      ? this.setTime('0', first, second, fraction)
      : this.setTime(first, second, third, fraction);
  }

  private readCompactClock(text: string): boolean {
    const [, hours, minutes, seconds, fraction] = COMPACT_CLOCK.exec(text) ?? [];
    return hours !== undefined && this.setTime(hours, minutes, seconds, fraction);
  }

  private setTime(hours: string, minutes: string, seconds = '0', fraction = ''): boolean {
    if (Number(minutes) > 59 || Number(seconds) > 60) return false;
    const whole = (Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds);
    return this.set('time', whole * SECOND + microsOfFraction(fraction));
  }

  /** Numbers and perhaps a month's name, which must complete the date. */
  private readDate(text: string): boolean {
    const [words, numbers] = [/[a-z]+/g, /\d+/g].map((pattern) => text.match(pattern) ?? []);
    this.hasNamedMonth ||= words.length > 0;
    return (
      words.every((word) => this.set('month', MONTH_OF_WORD.get(word))) &&
      numbers.every((digits) => !this.hasDate && this.readDateField(digits)) &&
      this.hasDate
    );
  }

  private readDigits(text: string): boolean {
    if (text.includes('.')) return this.hasAnyDate ? this.readCompactClock(text) : this.readDate(text);
    if (this.hasDate) return this.readCompactClock(text);
    if (text.length < 6 || (this.hasAnyDate && this.hasTime)) return this.readDateField(text);
    const [year, month, day] = [text.slice(0, -4), text.slice(-4, -2), text.slice(-2)];
    return this.setYear(year) && this.set('month', Number(month)) && this.set('day', Number(day));
  }

  private setYear(digits: string): boolean {
    this.hasShortYear = digits.length <= 2;
    return this.set('year', Number(digits));
  }

  /** A number of three digits or more can be the year wherever it stands. */
  private readDateField(digits: string): boolean {
    const { year, month, day } = this.fields;
    const [value, isLong] = [Number(digits), digits.length > 2];
    if (month === undefined) {
      if (year === undefined && isLong) return this.setYear(digits);
      this.countsDays = digits.length === 3 && value >= 1 && value <= 366;
      return this.countsDays ? this.set('month', 1) && this.set('day', value) : this.set('month', value);
    }
    const isYear = year === undefined && (day !== undefined || (isLong && this.hasNamedMonth));
    return isYear ? this.setYear(digits) : this.set('day', value);
  }

  private readWord(word: string): boolean {
    const [month, fromToday] = [MONTH_OF_WORD.get(word), DAYS_FROM_TODAY.get(word)];
    if (month !== undefined) return this.readMonthName(month);
    if (fromToday !== undefined) return this.setDays(this.today() + fromToday);
    if (WEEKDAY_WORDS.has(word)) return this.set('weekday', word);
    switch (word) {
      case 'am':
      case 'pm':
        return this.set('meridiem', word);
      case 'ad':
      case 'bc':
        return this.set('era', word);
      case 'at':
      case 'on':
        return true;
      case 'dst': {
        // It moves the zone before it an hour east.
        const { zone } = this.fields;
        if (!zone || !this.followsAbbreviation) return false;
        this.fields.zone = (instant) => zone(instant) + HOUR / SECOND;
        this.followsAbbreviation = false;
        return true;
      }
      case 'allballs':
        return this.set('time', 0) && this.set('zone', () => 0);
      case 't':
        this.label = 'time';
        return this.hasDate || !this.hasAnyDate;
      case 'j':
      case 'jd':
      case 'julian':
        this.label = 'julian';
        return true;
      default:
        this.followsAbbreviation = HOURS_OF_ABBREVIATION.has(word);
        return this.set('zone', findTimeZone(word));
    }
  }

  /** In `8 January`, the number that was taken for the month turns out to be the day. */
  private readMonthName(month: number): boolean {
    const { fields } = this;
    if (!this.hasNamedMonth && fields.day === undefined) [fields.day, fields.month] = [fields.month, undefined];
    this.hasNamedMonth = true;
    return this.set('month', month);
  }
}
