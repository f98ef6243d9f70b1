import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { Duck, quoteText } from '../../test/support/duckdb.ts';
import { CACHE } from '../data.ts';

export const FORMATS = { parquet: 'Parquet', csv: 'CSV', jsonl: 'JSON Lines' } as const;
export type Format = keyof typeof FORMATS;

/** A table of made-up rows, and what to compute from it to see that two copies agree. */
export interface Table {
  readonly name: string;
  /** DuckDB's expressions, over the row's number `i`. */
  readonly columns: Readonly<Record<string, string>>;
  /** Each is a whole number, a text or a date in both engines, whichever types they inferred. */
  readonly checks: readonly string[];
  readonly jsonColumn?: string;
  /** If set, its rows are appended to an empty table of these columns. */
  readonly definition?: string;
}

const random = (stream: number, below: number): string => `(hash(i * 32 + ${stream}) % ${below})::integer`;
const oneOf = (stream: number, words: string): string =>
  `${JSON.stringify(words.split(' ')).replaceAll('"', "'")}[1 + ${random(stream, words.split(' ').length)}]`;
const WORDS = 'leave at the door please call before noon fragile gift wrap back porch ring twice thanks';

const COMMON = {
  id: 'i',
  user_id: random(0, 200_000),
  placed: `timestamp '2024-01-01' + to_seconds(i * 3 + ${random(1, 60)})`,
  country: oneOf(2, 'NZ DE US JP BR IN NG FR'),
  total: `(${random(3, 100_000)} / 100.0)::decimal(12, 2)`,
};
const COMMON_CHECKS = [
  'count(*)',
  'sum(id * (user_id % 7))',
  'max(placed)::date',
  "count(*) filter (where country = 'NZ')",
  'sum((total * 100)::bigint)',
];

export const TABLES: readonly Table[] = [
  {
    name: 'flat',
    columns: {
      ...COMMON,
      quantity: `1 + ${random(4, 9)}`,
      weight: `${random(5, 1_000_000)}::double / 1000`,
      due: `date '2024-01-01' + ${random(6, 700)}`,
      is_gift: `${random(7, 11)} = 0`,
      product: `'product ' || ${random(8, 20_000)}`,
      coupon: `case when ${random(9, 5)} = 0 then 'C' || ${random(10, 900)} end`,
      note: `concat_ws(' ', ${oneOf(11, WORDS)}, ${oneOf(12, WORDS)}, ${oneOf(13, WORDS)}, ${random(14, 100_000)})`,
    },
    checks: [
      ...COMMON_CHECKS,
      'sum(quantity) filter (where is_gift)',
      'sum((weight * 1000)::bigint)',
      'min(due)',
      'count(distinct product)',
      'count(coupon)',
      'sum(length(note))',
      'max(note)',
    ],
  },
  {
    name: 'with JSON',
    columns: {
      ...COMMON,
      props: `json_object('page', '/item/' || ${random(4, 5000)}, 'ms', ${random(5, 3000)},
        'device', json_object('os', ${oneOf(6, 'ios android linux windows')}, 'mobile', ${random(7, 2)} = 0),
        'tags', json_array(${oneOf(8, WORDS)}, ${oneOf(9, WORDS)}))`,
    },
    checks: [...COMMON_CHECKS, "sum((props::jsonb ->> 'ms')::integer)", "max(props::jsonb -> 'device' ->> 'os')"],
    jsonColumn: 'props',
  },
];

/** Each has a primary key of another kind. */
export const KEYED_TABLES: readonly Table[] = [
  ['ordered integers', 'bigint', 'i'],
  ['shuffled integers', 'bigint', 'i * 2654435761 % 4294967291'],
  ['random UUIDs', 'uuid', 'md5(i::text)::uuid'],
].map(([name, type, id]) => ({
  name,
  columns: { ...COMMON, id },
  checks: [...COMMON_CHECKS.with(1, 'sum(user_id)'), 'count(distinct id)', 'max(id::text)'],
  definition: `id ${type} primary key, user_id integer, placed timestamp, country text, total decimal(12, 2)`,
}));

export function checksumQuery({ checks }: Table, source: string): string {
  return `select concat_ws(' ', ${checks.join(', ')}) from ${source}`;
}

/** The table as DuckDB writes it by default. The file is made on first use. */
export async function fileOf({ name, columns }: Table, rows: number, format: Format): Promise<string> {
  const directory = join(CACHE, `load-${rows}-rows`);
  const path = join(directory, `${name.replace(' ', '-')}.${format}`);
  if (existsSync(path)) return path;
  const partial = join(directory, `partial-${process.pid}.${format}`);
  const outputs = Object.entries(columns).map(([column, sql]) => `${sql} as ${column}`);
  await mkdir(directory, { recursive: true });
  const duck = await Duck.open();
  try {
    await duck.run(`copy (select ${outputs.join()} from range(${rows}) as r(i)) to ${quoteText(partial)}`);
  } finally {
    duck.close();
  }
  await rename(partial, path);
  return path;
}
