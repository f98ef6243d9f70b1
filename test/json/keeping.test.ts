// A JSON value keeps its text wherever it is put.

import { expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { useLoader } from '../load/support.ts';

const TEXTS = [' {"b": 1e2,\r\n "a" : "\\u0000", "b": [ ]} ', '"a \\"quoted\\", text"', '1.50', 'true', null];
const loader = useLoader();

const textsIn = async (db, table: string) => {
  const result = await db.query(`select raw from ${table} order by id`);
  expect(result.columns[0].type).toBe('JSON');
  return result.arrays({ exact: true }).flat();
};

async function fill(db) {
  await db.query('drop table if exists kept; create table kept (id integer, raw json)');
  for (const [id, text] of TEXTS.entries()) await db.query('insert into kept values ($1, $2)', [id, text]);
}

test('rows() parses it, unless a whole number would change', async () => {
  await fill(loader.db);
  const parsed = (await loader.db.query('select raw from kept order by id')).arrays().flat();
  expect(parsed).toEqual(TEXTS.map((text) => JSON.parse(text)));
  const large = await loader.db.query("select '[9007199254740993]'::json as large");
  expect(() => large.rows()).toThrow('exact');
});

test('in a stored database, from its log and from its files', async () => {
  const path = loader.file('stored');
  let db = await Database.open({ path, workers: 0 });
  await fill(db);
  for (const _source of ['log', 'files']) {
    await db.close();
    db = await Database.open({ path, workers: 0 });
    expect(await textsIn(db, 'kept')).toEqual(TEXTS);
    await db.checkpoint();
  }
  await db.close();
});

test.each(['arrow', 'parquet', 'csv', 'jsonl'])('in a saved %s file', async (extension) => {
  await fill(loader.db);
  const path = loader.file(`kept.${extension}`);
  await loader.db.save(path, 'select * from kept');
  const remembers = extension === 'arrow' || extension === 'parquet';
  await loader.db.load(`from_${extension}`, path, remembers ? {} : { schema: { raw: 'json' } });
  // A row of JSON Lines is one line, and the spaces around a value are not its own.
  const expected = TEXTS.map((text) => (text && extension === 'jsonl' ? text.replace(/[\r\n]/g, ' ').trim() : text));
  expect(await textsIn(loader.db, `from_${extension}`)).toEqual(expected);
});

test('JS strings load as JSON text, and other values as their JSON', async () => {
  const rows = [...TEXTS, { a: [1] }, 2].map((raw, id) => ({ id, raw }));
  await loader.db.load('given', rows, { schema: { raw: 'json' } });
  expect(await textsIn(loader.db, 'given')).toEqual([...TEXTS, '{"a": [1]}', '2']);
  const appended = loader.db.load('given', [{ id: 9, raw: '{"a"}' }], { mode: 'append' });
  await expect(appended).rejects.toThrow(/Row 1.*character 5/);
});
