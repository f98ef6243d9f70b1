/** Small tables with NULLs, duplicates, extreme values, NaN, -0 and text beyond ASCII. Some are empty. */

import type { Random } from './random.ts';
import { parameter, type Sql, sql } from './sql-tree.ts';

export const SQL_TYPES = {
  smallint: 'smallint',
  int: 'int',
  bigint: 'bigint',
  decimal: 'numeric(12,2)',
  numeric: 'numeric',
  real: 'real',
  double: 'float8',
  text: 'text',
  char: 'char(3)',
  varchar: 'varchar(4)',
  boolean: 'boolean',
  date: 'date',
  time: 'time',
  timestamp: 'timestamp',
  timestamptz: 'timestamptz',
  interval: 'interval',
  uuid: 'uuid',
  bytea: 'bytea',
  jsonb: 'jsonb',
  ints: 'int[]',
  texts: 'text[]',
  numerics: 'numeric[]',
} as const;

export type Type = keyof typeof SQL_TYPES;
export const ITEM_TYPES: Partial<Record<Type, Type>> = { ints: 'int', texts: 'text', numerics: 'numeric' };
export const TYPES = Object.keys(SQL_TYPES) as readonly Type[];

/**
 * `int`, `decimal` and the floats stay small, and the floats are multiples of a quarter, so arithmetic on them is exact
 * and cannot fail. `smallint` and `bigint` have the extremes. Some numerics, intervals and documents are equal but spelled apart.
 */
export const VALUES: Readonly<Record<Type, readonly string[]>> = {
  smallint: ['0', '1', '2', '3', '-1', '130', '32767', '-32768'],
  int: ['0', '1', '1', '2', '2', '3', '4', '5', '-1', '-3', '7', '130'],
  bigint: ['0', '1', '2', '3', '-1', '2147483648', '-4294967297', '9223372036854775807', '-9223372036854775808'],
  decimal: ['0.00', '1.00', '2.00', '1.50', '-0.25', '2.35', '3.00', '-7.05', '999.99'],
  numeric: [
    '0',
    '1',
    '1.0',
    '2',
    '1.5',
    '1.50',
    '-0.25',
    '2.35',
    '-7.055',
    '0.0000042',
    '1200',
    '3.000000000000000000001',
  ],
  real: ['0', '-0', '1', '2', '1.5', '-0.25', 'NaN', 'Infinity', '-Infinity'],
  double: ['0', '-0', '1', '2', '1.5', '-0.25', '3', '1024.75', 'NaN', 'Infinity', '-Infinity'],
  text: [
    '',
    'a',
    'a',
    'ab',
    'b',
    'B',
    ' a ',
    'a%b',
    'é',
    '日本語',
    '😀x',
    'a rather long value',
    'a rather long valve',
  ],
  char: ['', 'a', 'a  ', 'ab', ' a', 'B', 'é', '日本語', 'a\t'],
  varchar: ['', ' ', 'a', 'a ', 'ab', 'B', 'é', '😀x  '],
  boolean: ['true', 'false'],
  date: [
    '2024-02-29',
    '2024-03-01',
    '2023-12-31',
    '2024-01-31',
    '1969-12-31',
    '1970-01-01',
    '0987-06-05',
    'infinity',
    '-infinity',
  ],
  timestamp: [
    '2024-02-29 00:00:00',
    '2024-02-29 12:30:00',
    '2024-03-01 00:00:00',
    '1969-12-31 23:59:59.999999',
    '2023-12-31 23:00:00.5',
    'infinity',
    '-infinity',
  ],
  time: ['00:00:00', '12:30:00', '23:00:00.5', '23:59:59.999999', '01:00:00', '24:00:00'],
  timestamptz: [
    '2024-02-29 00:00:00+00',
    '2024-02-29 13:00:00+13',
    '2024-03-10 07:00:00+00',
    '2024-11-03 01:30:00-04',
    '2024-11-03 01:30:00-05',
    '1969-12-31 23:59:59.999999+00',
    'infinity',
    '-infinity',
  ],
  interval: [
    '0',
    '1 day',
    '24 hours',
    '1 mon',
    '30 days',
    '90 minutes',
    '-1 day 2 hours',
    '1 year 0.000001 seconds',
    '-3 mons',
    'infinity',
    '-infinity',
  ],
  uuid: [
    '00000000-0000-0000-0000-000000000000',
    'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
    'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A12',
    '7fffffff-0000-4000-8000-000000000000',
    'ffffffff-ffff-ffff-ffff-ffffffffffff',
  ],
  bytea: ['', 'a', '\\x00', '\\x6100', '\\xff', '\\xc3a9', 'a rather long value', 'a rather long valve'],
  ints: [
    '{}',
    '{1}',
    '{1,2}',
    '{2,1}',
    '{1,1,130}',
    '{-3,NULL,2}',
    '{NULL}',
    '[0:1]={1,2}',
    '{0,1,2,3,4,5,7,-1,NULL,2}',
  ],
  texts: [
    '{}',
    '{a}',
    '{""}',
    '{a,b}',
    '{ab}',
    '{B,NULL,é}',
    '{"a rather long value","NULL",a}',
    '[3:4]={"a%b"," a "}',
  ],
  numerics: ['{}', '{1}', '{1.0}', '{1.50,2}', '{1.5,2.0}', '{NULL,-0.25}', '{1200,0,-7.055}'],
  jsonb: [
    'null',
    '1',
    '1.0',
    '10',
    '2',
    '"a"',
    'true',
    '[]',
    '{}',
    '["é", 2, [3]]',
    '{"n": 1, "s": "a"}',
    '{"n": 1.00, "s": "a"}',
    '{"n": 2, "s": "b", "o": {"s": "a", "b": true}}',
    '{"n": "3", "s": "", "o": {"b": false}}',
    '{"n": 130, "s": true, "o": {"s": "b", "b": true}}',
    '{"s": "a rather long \\"value\\"", "n": -2.5, "o": {"s": "日本語", "n": null}}',
  ],
};

export function randomLiteral(random: Random, type: Type): string {
  return literalOf(random.constant(VALUES[type]), type);
}

/** A value that Quoin is given as a parameter. */
export function randomParameter(random: Random, type: Type): Sql {
  const value = random.constant(VALUES[type]);
  const redraw = (later: Random): Sql => {
    const other = later.chance(0.05) ? null : later.pick(VALUES[type]);
    return parameter(other, quoted(other));
  };
  return sql`${parameter(value, quoted(value), redraw)}::${SQL_TYPES[type]}`;
}

export function randomArray(random: Random, type: Type): Sql {
  const values = random.several(0, 4, () => (random.chance(0.1) ? null : random.constant(VALUES[type])));
  return parameter(values, `array[${values.map(quoted)}]::${SQL_TYPES[type]}[]`, (later) => randomArray(later, type));
}

export function quoted(value: string | null): string {
  return value === null ? 'null' : `'${value}'`;
}

export function plainestLiteral(type: Type): string {
  return literalOf(VALUES[type][1], type);
}

function literalOf(value: string, type: Type): string {
  if (type === 'int' || type === 'decimal' || type === 'boolean') return value.startsWith('-') ? `(${value})` : value;
  return `'${value}'::${SQL_TYPES[type]}`;
}

export const COLUMNS: readonly { readonly name: string; readonly type: Type }[] = [
  { name: 'id', type: 'int' },
  { name: 'k', type: 'int' },
  { name: 'n', type: 'int' },
  { name: 'w', type: 'bigint' },
  { name: 'm', type: 'decimal' },
  { name: 'x', type: 'numeric' },
  { name: 'f', type: 'double' },
  { name: 's', type: 'text' },
  { name: 'b', type: 'boolean' },
  { name: 'd', type: 'date' },
  { name: 'ts', type: 'timestamp' },
  { name: 'h', type: 'smallint' },
  { name: 'r', type: 'real' },
  { name: 'tm', type: 'time' },
  { name: 'tz', type: 'timestamptz' },
  { name: 'iv', type: 'interval' },
  { name: 'u', type: 'uuid' },
  { name: 'y', type: 'bytea' },
  { name: 'j', type: 'jsonb' },
  { name: 'ch', type: 'char' },
  { name: 'vc', type: 'varchar' },
  { name: 'ia', type: 'ints' },
  { name: 'sa', type: 'texts' },
  { name: 'xa', type: 'numerics' },
];

export const TABLE_NAMES = ['t1', 't2', 't3', 't4'];

export interface Table {
  readonly name: string;
  /** The text of each value. */
  readonly rows: readonly (readonly (string | null)[])[];
}

/** `id` is unique, and a column may happen to be unique, sorted or free of NULLs, which the planner exploits. */
export function randomTables(random: Random): Table[] {
  return TABLE_NAMES.map((name) => {
    const rowCount = random.pick([0, 1, 2, 4, 5, 6, 7, 7, 8, 8, 9, 9, 10, 11, 11, 12, 13, 14, 16, 18]);
    const columns = COLUMNS.map(({ name: column, type }) => {
      const nullShare = random.pick(
        column === 'id' ? [0, 0, 0, 0.2] : [0, 0, 0, 0, 0.1, 0.1, 0.15, 0.15, 0.2, 0.3, 0.3, 0.6, 1],
      );
      const pool = random.shuffled(VALUES[type]).slice(0, random.pick([2, 4, 20, 20]));
      const values = Array.from({ length: rowCount }, (_, row) => {
        if (random.chance(nullShare)) return null;
        return column === 'id' ? String(row) : random.pick(pool);
      });
      return random.chance(0.5) ? random.shuffled(values) : values;
    });
    return { name, rows: Array.from({ length: rowCount }, (_, row) => columns.map((values) => values[row])) };
  });
}

/** Statements that replace the tables. */
export function setupOf(tables: readonly Table[]): string {
  const definitions = COLUMNS.map(({ name, type }) => `${name} ${SQL_TYPES[type]}`).join(', ');
  const tupleOf = (row: Table['rows'][number]): string => `(${row.map(quoted).join(', ')})`;
  return tables
    .flatMap(({ name, rows }) => [
      `drop table if exists ${name}; create table ${name} (${definitions});`,
      ...(rows.length > 0 ? [`insert into ${name} values ${rows.map(tupleOf).join(', ')};`] : []),
    ])
    .join('\n');
}
