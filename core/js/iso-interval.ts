import { infinitySignOf, infinityText } from '../types/infinity.ts';
import { INTERVAL } from '../types/sql-type.ts';
import type { Interval } from '../types/value.ts';

const MICROS_PER_MINUTE = 60_000_000n;
const MICROS_PER_HOUR = 60n * MICROS_PER_MINUTE;

/** `P1Y2M3DT4H5M6.5S`, with a sign on each negative field, as PostgreSQL's `iso_8601` style has it. */
export function isoInterval(interval: Interval): string {
  const infinity = infinitySignOf(interval, INTERVAL);
  if (infinity) return infinityText(infinity);
  const { months, days, micros } = interval;
  const date = field(Math.trunc(months / 12), 'Y') + field(months % 12, 'M') + field(days, 'D');
  const time =
    field(Number(micros / MICROS_PER_HOUR), 'H') +
    field(Number((micros % MICROS_PER_HOUR) / MICROS_PER_MINUTE), 'M') +
    field(Number(micros % MICROS_PER_MINUTE) / 1e6, 'S');
  if (time === '') return date === '' ? 'PT0S' : `P${date}`;
  return `P${date}T${time}`;
}

function field(amount: number, unit: string): string {
  return amount === 0 ? '' : `${amount}${unit}`;
}
