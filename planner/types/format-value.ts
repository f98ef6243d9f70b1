import { civilFromDays, clockOf, splitTimestamp } from './calendar.ts';
import { formatDecimal, magnitudeOf } from './decimal.ts';
import { type SqlType, scaleOf } from './sql-type.ts';
import type { Interval, Value } from './value.ts';

/** The text that PostgreSQL's cast to TEXT gives, in UTC. NULL is written `NULL`. */
export function formatValue(value: Value, type: SqlType): string {
  if (value === null) return 'NULL';
  if (typeof value === 'bigint') return formatCounted(value, type);
  if (typeof value === 'number') return formatFloat(value, type.kind === 'real');
  if (typeof value !== 'object') return String(value);
  if (!(value instanceof Uint8Array)) return formatInterval(value);
  const hex = Buffer.from(value).toString('hex');
  return type.kind === 'uuid' ? hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') : `\\x${hex}`;
}

function formatCounted(value: bigint, type: SqlType): string {
  switch (type.kind) {
    case 'date':
      return formatDay(Number(value), '');
    case 'time':
      return formatClock(value);
    case 'timestamp':
    case 'timestamptz': {
      const { days, time } = splitTimestamp(value);
      return formatDay(days, ` ${formatClock(time)}${type.kind === 'timestamptz' ? '+00' : ''}`);
    }
    default:
      return formatDecimal(value, scaleOf(type));
  }
}

function padded(value: number, width: number): string {
  return String(value).padStart(width, '0');
}

function formatDay(days: number, time: string): string {
  const { year, month, day } = civilFromDays(days);
  return `${padded(year > 0 ? year : 1 - year, 4)}-${padded(month, 2)}-${padded(day, 2)}${time}${year > 0 ? '' : ' BC'}`;
}

function formatClock(micros: bigint): string {
  const { hour, minute, second, micro } = clockOf(micros);
  const fraction = micro === 0 ? '' : `.${padded(micro, 6).replace(/0+$/, '')}`;
  return `${padded(hour, 2)}:${padded(minute, 2)}:${padded(second, 2)}${fraction}`;
}

function formatInterval({ months, days, micros }: Interval): string {
  const parts: string[] = [];
  // A positive field shows its sign when it follows a negative one.
  const plus = (): string => (parts.at(-1)?.startsWith('-') ? '+' : '');
  const add = (count: number, unit: string): void => {
    if (count !== 0) parts.push(`${count > 0 ? plus() : ''}${count} ${unit}${count === 1 ? '' : 's'}`);
  };
  add(Math.trunc(months / 12), 'year');
  add(months % 12, 'mon');
  add(days, 'day');
  if (micros !== 0n || parts.length === 0) parts.push((micros < 0n ? '-' : plus()) + formatClock(magnitudeOf(micros)));
  return parts.join(' ');
}

/** The shortest digits that read back as the same value. */
function formatFloat(value: number, isReal: boolean): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0' : '0';
  const shortest = isReal ? shortestReal(value) : value;
  const size = Math.abs(shortest);
  if (size >= 1e-4 && size < (isReal ? 1e6 : 1e15)) return String(shortest);
  return shortest.toExponential().replace(/(e[+-])(\d)$/, '$10$2');
}

function shortestReal(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Math.fround(candidate) === value) return candidate;
  }
  return Number(value.toPrecision(9));
}
