import { QuoinError } from '../errors.ts';
import { floorDivide, MICROS_PER_SECOND } from './calendar.ts';
import { quoteText } from './value-errors.ts';

/** Seconds east of UTC at an instant, which is given in seconds since 1970. */
export type TimeZone = (instant: number) => number;

const HOUR = 3600;
const DAY = 86_400;
const LAST_JS_INSTANT = 8.64e12;
const MAX_CACHED = 20_000;

/** Hours east of UTC. An abbreviation means one offset all year round. */
const ABBREVIATIONS: ReadonlyMap<string, number> = new Map(
  Object.entries({
    ...{ z: 0, zulu: 0, ut: 0, utc: 0, gmt: 0, wet: 0, bst: 1, cet: 1, cest: 2, eet: 2, eest: 3, msk: 3, ist: 2 },
    ...{ est: -5, edt: -4, cst: -6, cdt: -5, mst: -7, mdt: -6, pst: -8, pdt: -7, akst: -9, akdt: -8, hst: -10 },
    ...{ ast: -4, adt: -3, nst: -3.5, ndt: -2.5, brt: -3, wat: 1, sast: 2, eat: 3, pkt: 5, hkt: 8, sgt: 8 },
    ...{ uct: 0, met: 1, mest: 2, art: -3, idt: 3, ict: 7, pht: 8, myt: 8 },
    ...{ jst: 9, kst: 9, awst: 8, acst: 9.5, acdt: 10.5, aest: 10, aedt: 11, nzst: 12, nzdt: 13 },
  }),
);
/** Of less than a week. */
const POSIX_OFFSET = /^(?:[a-z]{3,})?([+-]?)(0?\d\d?|1[0-5]\d|16[0-7])(?::([0-5]\d))?(?::([0-5]\d))?$/;
const INTL_OFFSET = /GMT([-+−])(\d\d):(\d\d)(?::(\d\d))?/;

const zones = new Map<string, TimeZone>();

/** Reads a sign, hours, minutes and seconds from a match's groups. */
export function offsetSeconds([, sign, hours, minutes, seconds]: readonly (string | undefined)[]): number {
  const size = Number(hours ?? 0) * HOUR + Number(minutes ?? 0) * 60 + Number(seconds ?? 0);
  return sign === '-' || sign === '−' ? 0 - size : size;
}

/** Finds a zone by abbreviation, by IANA name, or as a POSIX offset, where `UTC+3` lies west of Greenwich. */
export function findTimeZone(name: string): TimeZone | undefined {
  const known = zones.get(name);
  if (known) return known;
  const lower = name.toLowerCase();
  const hours = ABBREVIATIONS.get(lower);
  const posix = POSIX_OFFSET.exec(lower);
  const fixed = hours !== undefined ? hours * HOUR : posix ? 0 - offsetSeconds(posix) : undefined;
  const zone = fixed === undefined ? namedZone(name) : (): number => fixed;
  if (zones.size >= 1000) zones.clear();
  if (zone) zones.set(name, zone);
  return zone;
}

export function timeZoneNamed(name: string): TimeZone {
  const zone = findTimeZone(name);
  if (zone) return zone;
  throw new QuoinError('DATA', `The time zone ${quoteText(name)} is not known. Use a name like 'Europe/Paris'.`);
}

function namedZone(timeZone: string): TimeZone | undefined {
  // Intl also knows Java's three-letter names, which differ from PostgreSQL's: its ART is Cairo.
  if (/^(?!prc|roc|rok)[a-z]{3}$/i.test(timeZone)) return undefined;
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
      const withinJs = Math.max(Math.min(instant, LAST_JS_INSTANT), -LAST_JS_INSTANT);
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
  const offset = before === after || zone(seconds - after) === after ? after : before;
  return local - BigInt(offset) * MICROS_PER_SECOND;
}
