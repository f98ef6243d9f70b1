import { lowerBoundOf, unpackArray } from './array.ts';
import { civilFromDays, clockOf, splitTimestamp } from './calendar.ts';
import {
  type ExactNumber,
  exactNumberOf,
  formatDecimal,
  magnitudeOf,
  nearestReal,
  readExactNumber,
  rescale,
} from './decimal.ts';
import { infinitySignOf, infinityText } from './infinity.ts';
import { isNumericValue } from './numeric.ts';
import { formatArray } from './parse-array.ts';
import { type SqlType, scaleOf } from './sql-type.ts';
import type { Interval, Value } from './value.ts';

/** The text that PostgreSQL's cast to TEXT gives, in UTC. NULL is written `NULL`. */
export function formatValue(value: Value, type: SqlType): string {
  if (value === null) return 'NULL';
  if (type.kind === 'array') return formatItems(value as Uint8Array, type.item);
  const infinity = infinitySignOf(value, type);
  if (infinity) return infinityText(infinity);
  if (typeof value === 'bigint') return formatCounted(value, type);
  if (typeof value === 'number') return formatFloat(value, type.kind === 'real');
  if (typeof value !== 'object') return String(value);
  if (isNumericValue(value)) return formatDecimal(value.unscaled, value.scale);
  if (!(value instanceof Uint8Array)) return formatInterval(value);
  const hex = Buffer.from(value).toString('hex');
  return type.kind === 'uuid' ? hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') : `\\x${hex}`;
}

function formatItems(array: Uint8Array, type: SqlType): string {
  const items = unpackArray(array, type).map((item) =>
    item === null ? null : typeof item === 'boolean' ? String(item)[0] : formatValue(item, type),
  );
  return formatArray({ items, lower: lowerBoundOf(array) });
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

function formatFloat(value: number, isReal: boolean): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0' : '0';
  const size = Math.abs(value);
  if (!isReal && size >= 1e-4 && size < 1e15) return String(value);
  const { unscaled, scale } = shortestDigits(size, isReal);
  const digits = String(unscaled);
  const exponent = digits.length - 1 - scale;
  const sign = value < 0 ? '-' : '';
  if (isReal && exponent >= -4 && exponent < 6) return sign + Number(`${digits}e${-scale}`);
  const mantissa = `${digits[0]}.${digits.slice(1)}`.replace(/\.?0*$/, '');
  return `${sign}${mantissa}e${exponent < 0 ? '-' : '+'}${padded(Math.abs(exponent), 2)}`;
}

/** The fewest digits that read back as the same float. Unlike JS, PostgreSQL takes none that lie halfway to the next. */
function shortestDigits(size: number, isReal: boolean): ExactNumber {
  const read = (text: string): number =>
    isReal ? nearestReal(Number(text), () => readExactNumber(text)) : Number(text);
  const fewest = isReal ? 1 : size.toExponential().replace(/\.|e.*/g, '').length;
  for (let count = fewest; count < 17; count++) {
    // Next to a power of two, the shortest digits need not be the nearest, and JS has found them.
    const candidate =
      (!isReal && count === fewest && readExactNumber(size.toExponential())) || exactNumberOf(size, count);
    const { unscaled, scale } = candidate;
    if (read(`${unscaled}e${-scale}`) !== size) continue;
    const spareBits = scale > 0 ? 0 : BigInt(Math.trunc(size)).toString(2).length - (isReal ? 24 : 53);
    if (spareBits <= 0) return candidate;
    if (magnitudeOf(rescale(unscaled, scale, 0) - BigInt(size)) !== 1n << BigInt(spareBits - 1)) return candidate;
  }
  return exactNumberOf(size, 17);
}
