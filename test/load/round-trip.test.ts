import { readFileSync } from 'node:fs';
import { tableFromIPC } from 'apache-arrow';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { formatValue } from '../../core/types/format-value.ts';
import { DATE, decimal, INTERVAL, type SqlType, TIME, TIMESTAMP, TIMESTAMPTZ } from '../../core/types/sql-type.ts';
import { finiteRangeOf } from '../../core/types/value.ts';
import { Duck, quoteText } from '../support/duckdb.ts';
import { useLoader } from './support.ts';

const loader = useLoader();
const { load, file } = loader;

const within = (type: SqlType) => fc.bigInt(finiteRangeOf(type) ?? {}).map((value) => formatValue(value, type));
const orInfinite = (finite: fc.Arbitrary<string>) =>
  fc.oneof({ arbitrary: finite, weight: 5 }, fc.constantFrom('infinity', '-infinity'));
const floatText = (value: number) => (Object.is(value, -0) ? '-0' : String(value));
const text = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 6 }),
  fc.string({ unit: fc.constantFrom(...'",;|\t\r\n \'=1\\\ufeff'), maxLength: 5 }),
  fc.constantFrom('', 'NULL', 'sep=;', '007', '2024-01-01'),
);
const int32 = fc.integer();

/** Each type with the text of its values. */
const TYPES: Record<string, fc.Arbitrary<string>> = {
  BOOLEAN: fc.boolean().map(String),
  SMALLINT: within({ kind: 'smallint' }),
  INTEGER: within({ kind: 'integer' }),
  BIGINT: within({ kind: 'bigint' }),
  'DECIMAL(6,3)': within(decimal(6, 3)),
  'DECIMAL(38,10)': within(decimal(38, 10)),
  REAL: fc.float().map(floatText),
  DOUBLE: fc.oneof(fc.double(), fc.constantFrom(0, -0, Number.NaN)).map(floatText),
  TEXT: text,
  BYTEA: fc.uint8Array({ maxLength: 4 }).map((bytes) => `\\x${Buffer.from(bytes).toString('hex')}`),
  UUID: fc.uuid(),
  JSONB: fc.json({ maxDepth: 2 }).filter((json) => json !== 'null'),
  DATE: orInfinite(within(DATE)),
  TIME: within(TIME),
  TIMESTAMP: orInfinite(within(TIMESTAMP)),
  TIMESTAMPTZ: orInfinite(within(TIMESTAMPTZ)),
  INTERVAL: orInfinite(
    fc
      .record({ months: int32, days: int32, micros: fc.bigInt(-(2n ** 53n), 2n ** 53n) })
      .map((interval) => formatValue(interval, INTERVAL)),
  ),
};

const tables = fc.constantFrom(0, 1, 3, 40).chain((rowCount) => {
  const column = fc.constantFrom(...Object.keys(TYPES)).chain((type) =>
    fc.record({
      // apache-arrow drops a byte order mark from the start of a name.
      name: text.filter((name) => /^[^\0\ufeff][^\0]*$/.test(name)),
      type: fc.constant(type),
      values: fc.array(fc.option(TYPES[type]), { minLength: rowCount, maxLength: rowCount }),
    }),
  );
  return fc.uniqueArray(column, { minLength: 1, maxLength: 7, selector: ({ name }) => name.toLowerCase() });
});

test('any table is unchanged by saving and loading, in every format', async () => {
  const property = fc.asyncProperty(tables, async (columns) => {
    const schema = Object.fromEntries(columns.map(({ name, type }) => [name, type]));
    const { notes: _, ...original } = await load(
      Object.fromEntries(columns.map(({ name, values }) => [name, values])),
      { schema },
    );
    const result = await loader.db.query('select * from t');
    const copies: [string | object, object?][] = [[await result.toArrow()], [await result.toIPC()]];
    for (const extension of ['parquet', 'arrow', 'arrows', 'csv', 'tsv.gz', 'json', 'jsonl']) {
      const path = file(`table.${extension}`);
      await loader.db.save(path, 'select * from t', [], { escapeFormulas: false });
      copies.push([path, /parquet|arrow/.test(extension) ? {} : { schema, csv: { strict: true } }]);
    }
    for (const [source, options] of copies) {
      expect(await load(source, options), typeof source === 'string' ? source : source.constructor.name).toMatchObject(
        original,
      );
    }
  });
  await fc.assert(property, { seed: 6, numRuns: Number(process.env.RUNS ?? 25), endOnFailure: true });
});

test('Arrow results may repeat a name', async () => {
  const result = await loader.db.query("select 1 as a, 'x' as a");
  const table = await result.toArrow();
  expect([0, 1].map((index) => table.getChildAt(index)?.get(0))).toEqual([1, 'x']);
  expect(tableFromIPC(await result.toIPC()).numCols).toBe(2);
});

describe('with DuckDB', () => {
  let duck: Duck;
  const ROWS = `select i::integer as i, (i % 7 = 0) as flag, case when i % 5 > 0 then (i * 1.25)::decimal(12, 2) end as price,
    (i * -100000000000000000.5)::decimal(30, 1) as wide, (i / 8.0)::double as ratio, 'k' || i % 3 as kind,
    case when i % 3 > 0 then 'note ' || i end as note, date '2024-01-01' + i::integer as day,
    timestamp '2024-01-01 00:00:00.000001' + i * interval '1 second' as moment from generate_series(1, 2500) as g(i)`;
  const expected = async () => (await loader.db.query(ROWS)).arrays({ exact: true });

  beforeAll(async () => {
    duck = await Duck.open();
  });
  afterAll(() => duck.close());

  test.each(['snappy', 'gzip', 'zstd', 'brotli', 'lz4', 'uncompressed, parquet_version v2'])(
    'its Parquet loads: %s',
    async (codec) => {
      const path = file('duck.parquet');
      await duck.run(`copy (${ROWS}) to ${quoteText(path)} (row_group_size 2048, compression ${codec})`);
      expect((await load(path)).rows).toEqual(await expected());
      expect((await load(readFileSync(path), { columns: ['kind', 'i'] })).rows[2499]).toEqual(['k1', 2500]);
    },
  );

  test.each(['parquet', 'csv', 'jsonl'])('it reads our %s', async (extension) => {
    const path = file(`ours.${extension}`);
    await loader.db.save(path, ROWS);
    const columns = `* exclude (wide) replace (price::decimal(12, 2) as price, moment::timestamp as moment)`;
    const [ours, theirs] = [quoteText(path), `(${ROWS})`].map(
      (source) => `select ${extension === 'parquet' ? '*' : columns} from ${source}`,
    );
    expect(await duck.arrays(`${ours} order by i`)).toEqual(await duck.arrays(`${theirs} order by i`));
  });
});
