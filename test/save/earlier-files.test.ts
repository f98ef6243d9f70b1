import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { useLoader } from '../load/support.ts';

const loader = useLoader();

/** What Quoin 0.1 was given to save: each column's type, and its two values, with a NULL between them. */
const COLUMNS = {
  flag: ['BOOLEAN', 'true', 'false'],
  n: ['BIGINT', '9007199254740993', '-1'],
  price: ['DECIMAL(6,2)', '12.50', '-0.01'],
  ratio: ['DOUBLE', '0.1', 'NaN'],
  note: ['TEXT', 'say "hi", Zoë', ''],
  raw: ['BYTEA', '\\x00ff', '\\x'],
  id: ['UUID', '0190a8c2-7b1e-7c3d-8e4f-0123456789ab', '00000000-0000-0000-0000-000000000000'],
  doc: ['JSONB', '{"a": [1, "x"]}', '"text"'],
  day: ['DATE', '2024-02-29', '1969-12-31'],
  clock: ['TIME', '13:05:00.000001', '24:00:00'],
  moment: ['TIMESTAMPTZ', '2024-02-29 13:05:00+00', '1969-12-31 23:59:59.999999+00'],
  wait: ['INTERVAL', '1 mon -2 days +03:00:00.5', '00:00:00'],
};

test.each(['parquet', 'arrow', 'arrows', 'csv', 'json.gz', 'jsonl'])(
  'a %s file of Quoin 0.1 loads',
  async (extension) => {
    const path = fileURLToPath(new URL(`saved-by-0.1/table.${extension}`, import.meta.url));
    const columns = Object.entries(COLUMNS);
    const schema = Object.fromEntries(columns.map(([name, [type]]) => [name, type]));
    const { names, types } = await loader.load(path, /parquet|arrow/.test(extension) ? {} : { schema });
    expect([names, types]).toEqual([Object.keys(schema), Object.values(schema)]);
    const texts = await loader.db.query(`select ${names.map((name) => `"${name}"::text`).join()} from t`);
    expect(texts.arrays()).toEqual([1, null, 2].map((place) => columns.map(([, column]) => place && column[place])));
  },
);
