import { readFileSync } from 'node:fs';
import { Field, List, Table, tableToIPC, Utf8, vectorFromArray } from 'apache-arrow';
import { expect, test } from 'vitest';
import { failure, useLoader } from './support.ts';

const loader = useLoader();
const ROWS = `select i, 'note ' || i as note, date '2024-01-01' + i::integer as day from generate_series(1, 20) as g(i)`;

async function saved(extension: string): Promise<Buffer> {
  const path = loader.file(`whole.${extension}`);
  await loader.db.save(path, ROWS);
  return readFileSync(path);
}

async function expectRefused(extension: string, bytes: Uint8Array): Promise<void> {
  await loader.db.load('t', [{ old: 1 }]);
  const loading = loader.db.load('t', loader.file(`damaged.${extension}`, bytes));
  await expect(loading).rejects.toMatchObject(failure('INPUT', /damaged\.\w+"/));
  expect((await loader.db.query('select * from t')).rows()).toEqual([{ old: 1 }]);
}

test.each(['parquet', 'arrow', 'arrows'])('a .%s file with its end cut off is refused', async (extension) => {
  const whole = await saved(extension);
  for (const lost of [1, 4, 8, 9, 100, whole.length - 16]) await expectRefused(extension, whole.subarray(0, -lost));
});

test('a flipped bit in the values of a Parquet file, or in the name of a column, is refused', async () => {
  const whole = await saved('parquet');
  for (const at of [whole.indexOf('note 1'), whole.indexOf('day'), whole.lastIndexOf('day')]) {
    await expectRefused('parquet', whole.with(at, whole[at] ^ 1));
  }
});

test('a flipped bit that makes an impossible date in an Arrow file is refused', async () => {
  const whole = await saved('arrow');
  const firstDay = whole.indexOf(new Uint8Array(Int32Array.of(19_724, 19_725).buffer));
  await expectRefused('arrow', whole.with(firstDay + 3, 0x40));
});

test('a name that no column can have is refused, naming the file', async () => {
  await expectRefused('jsonl', Buffer.from('{"": 1}'));
  await expectRefused('jsonl', Buffer.from('{"a\\u0000": 1}'));
});

test('a NUL never gets into JSONB, whose saved file could not be loaded', async () => {
  const message = /u0000 at character 3 cannot be stored/;
  const nested = [vectorFromArray([['x\0']], new List(new Field('item', new Utf8()))), vectorFromArray([{ 'x\0': 1 }])];
  for (const a of nested) {
    const path = loader.file('nul.arrow', tableToIPC(new Table({ a }), 'file'));
    await expect(loader.db.load('t', path)).rejects.toMatchObject(failure('INPUT', message));
  }
  await loader.db.load('t', [{ a: 'x\0' }]);
  for (const call of [
    'to_jsonb(a)',
    'jsonb_agg(a)',
    'jsonb_build_array(a)',
    'jsonb_build_object(a, 1)',
    `jsonb_set('{}', '{' || a || '}', '1')`,
  ]) {
    await expect(loader.db.query(`select ${call} from t`), call).rejects.toMatchObject(failure('DATA', message));
  }
});
