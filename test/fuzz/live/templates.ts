/** Queries written by hand, whose parameters have no casts and change their kind from run to run. */

import type { Random } from '../random.ts';
import { list, parameter, type Sql } from '../sql-tree.ts';

type Scalar = number | bigint | string | boolean | Date | null;

const day = (text: string): Date => new Date(`${text}T00:00:00Z`);
const SMALL_INTEGERS = [0, 1, 2, 3, 4, 7, 50, 127, 128, 199, -1];

/** The values that each kind of hole takes, besides NULL. */
const HOLES: Readonly<Record<string, readonly (Scalar | readonly Scalar[])[]>> = {
  small: SMALL_INTEGERS,
  integer: [...SMALL_INTEGERS, '2', '130', 3n, 32_768, 2_147_483_647, -2_147_483_648],
  number: [...SMALL_INTEGERS, 0.5, 2.5, -0.25, 1.005, 99.99, 1e-7, '3', 4n, 3e9, 2n ** 63n - 1n, -(2n ** 63n), 1e25],
  factor: [0, 1, 2, -3, 1000, 0.5, 1.25, 0.001, 5_000_000_000, 7n],
  count: [0, 1, 2, 3, 5, 20, '4', 6n],
  text: ['v0', 'v1', 'v2', 'v3', 'v7', 'new', '', 'é', 'w150', 'a rather long value'],
  pattern: ['v%', '%1', '%', '_', 'v_', '%e%', 'v1', '', 'w1%0', '%v%2%', 'V%', '\\%'],
  regex: ['^v', '[12]$', 'e', '', '^(v1|new)$', '\\d\\d'],
  day: ['2024-01-01', '2024-01-20', '1969-12-31', 'infinity', '-infinity', day('2024-01-05'), day('2031-01-01')],
  moment: ['2024-01-03', '2024-01-03 12:00', '2024-02-01 00:00:00.000001', '0001-01-01', 'infinity', day('2024-01-09')],
  span: ['1 day', '36 hours', '-1 mon', '0', '10 years'],
  unit: ['day', 'week', 'month', 'year'],
  share: [0, 0.25, 0.5, 1, '0.9'],
  format: ['YYYY-MM-DD', 'Mon DD', 'IW', ''],
  zone: ['UTC', 'Asia/Tokyo', 'America/New_York'],
  flag: [true, false, 'true', 'f'],
  integers: [[], [1], [1, 2], [2, 1, null], [0, 3, 130], SMALL_INTEGERS],
  texts: [[], ['v1'], ['v0', 'new'], ['v2', null]],
};

/** What PostgreSQL reads as Quoin reads the parameter. */
function literalOf(value: Scalar | readonly Scalar[]): string {
  if (Array.isArray(value)) return `'{${value.map(String)}}'`;
  if (value instanceof Date) return `'${value.toISOString()}'`;
  if (typeof value === 'bigint') return `('${value}'::bigint)`;
  return typeof value === 'string' ? `'${value}'` : `(${value})`;
}

function drawParameter(random: Random, hole: string): Sql {
  const value = random.chance(0.06) ? null : random.pick(HOLES[hole]);
  return parameter(value, literalOf(value), (later) => drawParameter(later, hole));
}

/** In a template, `{text}` is a parameter of that kind, and `{same}` is the parameter before it again. */
export function fromTemplate(random: Random, template: string): Sql {
  const parts: Sql[] = [];
  for (const [at, piece] of template.split(/\{(\w+)\}/).entries()) {
    parts.push(at % 2 === 0 ? piece : piece === 'same' ? parts[at - 2] : drawParameter(random, piece));
  }
  return list(parts, '');
}
