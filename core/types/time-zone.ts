import { QuoinError } from '../errors.ts';
import { DAYS_PER_ERA, floorDivide, MICROS_PER_SECOND } from './calendar.ts';
import { posixZone } from './posix-zone.ts';
import { quoteText } from './value-errors.ts';
import { HOURS_OF_ABBREVIATION, PLACE_OF_ABBREVIATION } from './zone-abbreviations.ts';

export interface TimeZone {
  /** Seconds east of UTC at an instant, which is given in seconds since 1970. */
  (instant: number): number;
  /** A local time that the clocks skipped takes the offset after the change, and not the usual one before it. */
  readonly skipsForward?: boolean;
}

const HOUR = 3600;
const DAY = 86_400;
const ERA = DAYS_PER_ERA * DAY;
const LAST_JS_INSTANT = 8.64e12;
const MAX_CACHED = 20_000;
const LONGEST_NAME = 255;
/** These look like POSIX zones, but have a history in the IANA database. */
const HISTORIC_NAMES = /^(?:est5edt|cst6cdt|mst7mdt|pst8pdt)$/;
const ISO_OFFSET = /^([+-])\s*(?:(\d{1,2})(\d\d)|(\d{1,2})(?::(\d{0,2})(?::(\d{0,2}))?)?)$/;
const INTL_OFFSET = /GMT([-+−])(\d\d):(\d\d)(?::(\d\d))?/;

const zones = new Map<string, TimeZone>();

/** Reads a sign, hours, minutes and seconds from a match's groups. */
function offsetSeconds([, sign, hours, minutes, seconds]: readonly (string | undefined)[]): number {
  const size = Number(hours ?? 0) * HOUR + Number(minutes ?? 0) * 60 + Number(seconds ?? 0);
  return sign === '-' || sign === '−' ? 0 - size : size;
}

/** An offset such as `+05:30` or `-0800`, which counts east of Greenwich. */
export function isoOffsetZone(text: string): TimeZone | undefined {
  const match = ISO_OFFSET.exec(text);
  if (!match) return undefined;
  const [sign, hours, minutes, seconds] = [match[1], match[2] ?? match[4], match[3] ?? match[5], match[6]];
  if (Number(hours) > 15 || Number(minutes) > 59 || Number(seconds) > 59) return undefined;
  const offset = offsetSeconds([text, sign, hours, minutes, seconds]);
  return () => offset;
}

/** Moscow's standard time, in summer too. It lay an hour further east from March 2011 to October 2014. */
const MSK: TimeZone = Object.assign(
  (instant: number) => (instant >= 1_301_180_400 && instant < 1_414_274_400 ? 4 : 3) * HOUR,
  { skipsForward: true },
);

/** Finds a zone by abbreviation, by IANA name, or as POSIX writes it, where `UTC+3` lies west of Greenwich. */
export function findTimeZone(name: string): TimeZone | undefined {
  const known = zones.get(name);
  if (known || name.length > LONGEST_NAME) return known;
  const lower = name.toLowerCase();
  const zone = abbreviatedZone(lower) ?? (HISTORIC_NAMES.test(lower) ? undefined : posixZone(lower)) ?? namedZone(name);
  if (zones.size >= 1000) zones.clear();
  if (zone) zones.set(name, zone);
  return zone;
}

export function abbreviatedZone(lower: string): TimeZone | undefined {
  const [hours, place] = [HOURS_OF_ABBREVIATION.get(lower), PLACE_OF_ABBREVIATION.get(lower)];
  if (place) return findTimeZone(place);
  if (hours === undefined) return lower === 'msk' ? MSK : undefined;
  const offset = Number(hours) * HOUR;
  return () => offset;
}

export function timeZoneNamed(name: string): TimeZone {
  const zone = findTimeZone(name);
  if (zone) return zone;
  throw new QuoinError(
    'invalid_parameter_value',
    `The time zone ${quoteText(name)} is not known. Use a name like 'Europe/Paris'.`,
  );
}

/** The zone whose days and months `date_trunc` goes by. There `MSK` stands for Moscow, with its former summer times. */
export function calendarZoneNamed(name: string): TimeZone {
  const zone = timeZoneNamed(name);
  return zone === MSK ? timeZoneNamed('Europe/Moscow') : zone;
}

function namedZone(timeZone: string): TimeZone | undefined {
  // Intl also knows Java's three-letter names, which differ from PostgreSQL's: its AET is Sydney.
  // Newer versions take offsets too, with the opposite sign.
  if (/^(?!prc|roc|rok)[a-z]{3}$|^[^a-z]/i.test(timeZone)) return undefined;
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
  // Asking Intl takes microseconds, so remember each day's first offset, and search only days on which it changes.
  const remembered = new Map<number, number>();
  const offsetAt = (instant: number): number => {
    let offset = remembered.get(instant);
    if (offset === undefined) {
      // Past the last JS Date, the same day of an earlier 400 years has the same offset.
      const erasPast = Math.max(Math.ceil((instant - LAST_JS_INSTANT) / ERA), 0);
      const withinJs = Math.max(instant - erasPast * ERA, -LAST_JS_INSTANT);
      offset = offsetSeconds(INTL_OFFSET.exec(format.format(withinJs * 1000)) ?? []);
      if (remembered.size >= MAX_CACHED) remembered.clear();
      remembered.set(instant, offset);
    }
    return offset;
  };
  return (instant) => {
    let from = Math.floor(instant / DAY) * DAY;
    let to = from + DAY;
    while (from < instant && offsetAt(from) !== offsetAt(to)) {
      const middle = Math.floor((from + to) / 2);
      if (instant < middle) to = middle;
      else from = middle;
    }
    return offsetAt(from);
  };
}

/** What the zone's clocks show at an instant. */
export function toLocalTime(instant: bigint, zone: TimeZone): bigint {
  return instant + BigInt(zone(Number(floorDivide(instant, MICROS_PER_SECOND)))) * MICROS_PER_SECOND;
}

/** As in PostgreSQL, a skipped local time takes the offset before the change, and a repeated one the offset after. */
export function fromLocalTime(local: bigint, zone: TimeZone): bigint {
  const seconds = Number(floorDivide(local, MICROS_PER_SECOND));
  const [before, after] = [zone(seconds - DAY), zone(seconds + DAY)];
  const hasChanged =
    before === after || zone(seconds - (zone.skipsForward ? Math.min(before, after) : after)) === after;
  const offset = hasChanged ? after : before;
  return local - BigInt(offset) * MICROS_PER_SECOND;
}
