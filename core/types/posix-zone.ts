import { civilFromDays, daysFromCivil, daysInMonth, weekdayOf } from './calendar.ts';

// A zone as POSIX writes it: `UTC+3`, or `CET-1CEST,M3.5.0,M10.5.0/3` with the start and the end of summer time.
// Its offsets count west of Greenwich.

const HOUR = 3600;
const DAY = 86_400;

const NAME = String.raw`<[^>]*>|[^\d,+<-][^\d,+-]*`;
const CLOCK = String.raw`[+-]?\d+(?::\d+){0,2}`;
const CHANGE = String.raw`(?:j?\d+|m\d+\.\d\.\d)(?:/${CLOCK})?`;
const ZONE = new RegExp(`^(?:${NAME})?(${CLOCK})(?:(${NAME})(${CLOCK})?(?:,(${CHANGE}),(${CHANGE}))?)?$`);
/** Summer time without a rule follows that of the United States. */
const [USUAL_START, USUAL_END] = ['m3.2.0', 'm11.1.0'];

/** NaN unless it is less than a week. */
function secondsOf(clock: string): number {
  const [hours, minutes = 0, seconds = 0] = clock.replace(/^[+-]/, '').split(':').map(Number);
  if (hours >= 7 * 24 || minutes > 59 || seconds > 60) return Number.NaN;
  return (clock.startsWith('-') ? -1 : 1) * (hours * HOUR + minutes * 60 + seconds);
}

/** `M3.5.0` is March's last Sunday. `J60` is always March 1, and a bare number counts all days from 0. NaN if invalid. */
function dayOfChange(rule: string, year: number): number {
  const [count, week, weekday] = rule.replace(/^[jm]/, '').split('.').map(Number);
  if (rule.startsWith('m')) {
    if (count < 1 || count > 12 || week < 1 || week > 5 || weekday > 6) return Number.NaN;
    const first = daysFromCivil(year, count, 1);
    const later = ((weekday - weekdayOf(first) + 7) % 7) + 7 * (week - 1);
    return first + (later < daysInMonth(year, count) ? later : later - 7);
  }
  if (count > 365 || rule === 'j0') return Number.NaN;
  if (!rule.startsWith('j')) return daysFromCivil(year, 1, count + 1);
  return count < 60 ? daysFromCivil(year, 1, count) : daysFromCivil(year, 3, count - 59);
}

/** The instant of a year's change, whose time is that of the clocks before it. */
function changeOf(change: string, offsetBefore: number): (year: number) => number {
  const [rule, clock = '2'] = change.split('/');
  const time = secondsOf(clock) - offsetBefore;
  return (year) => dayOfChange(rule, year) * DAY + time;
}

/** Gives seconds east of UTC for an instant in seconds. Undefined if the text, in lower case, is no such zone. */
export function posixZone(text: string): ((instant: number) => number) | undefined {
  const [, winterClock, summerName, summerClock, start = USUAL_START, end = USUAL_END] = ZONE.exec(text) ?? [];
  if (winterClock === undefined) return undefined;
  const winter = 0 - secondsOf(winterClock);
  const summer = summerClock === undefined ? winter + HOUR : 0 - secondsOf(summerClock);
  const [startIn, endIn] = [changeOf(start, winter), changeOf(end, summer)];
  if (Number.isNaN(startIn(2000) + endIn(2000))) return undefined;
  if (summerName === undefined) return () => winter;
  return (instant) => {
    const { year } = civilFromDays(Math.floor(instant / DAY));
    // A change can fall just outside its own year.
    const latest = (changeIn: (year: number) => number): number =>
      [year + 1, year, year - 1].map(changeIn).find((change) => change <= instant) ?? -Infinity;
    return latest(startIn) >= latest(endIn) ? summer : winter;
  };
}
