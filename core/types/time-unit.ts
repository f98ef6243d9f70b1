const SPELLINGS = {
  microsecond: 'microseconds microsecon us usec usecs usecond useconds',
  millisecond: 'milliseconds millisecon ms msec msecs msecond mseconds',
  second: 'seconds s sec secs',
  minute: 'minutes m min mins',
  hour: 'hours h hr hrs',
  day: 'days d',
  week: 'weeks w',
  month: 'months mon mons',
  quarter: 'qtr',
  year: 'years y yr yrs',
  decade: 'decades dec decs',
  century: 'centuries c cent',
  millennium: 'millennia millenniums mil mils',
} as const;

export type TimeUnit = keyof typeof SPELLINGS;

const UNITS: ReadonlyMap<string, TimeUnit> = new Map(
  Object.entries(SPELLINGS).flatMap(([unit, others]) =>
    [unit, ...others.split(' ')].map((spelling) => [spelling, unit as TimeUnit] as const),
  ),
);

/** Reads a unit in any of the spellings that PostgreSQL takes. */
export function timeUnitNamed(name: string): TimeUnit | undefined {
  return UNITS.get(name.toLowerCase());
}
