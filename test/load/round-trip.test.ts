import { readFileSync } from 'node:fs';
import { tableFromIPC } from 'apache-arrow';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Duck, quoteText } from '../support/duckdb.ts';
import { useLoader } from './support.ts';

const loader = useLoader();
const { load, file } = loader;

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
