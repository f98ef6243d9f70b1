import { cpSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Database } from '../../dist/api/index.js';
import { Postgres } from '../support/postgres.ts';
import { CHECKPOINTED, LOGGED } from './format-1-documents-sql.ts';
import { crash, fingerprintOf, open, rowsOf, usePaths } from './support.ts';

const FOLDER = fileURLToPath(new URL('format-1-documents', import.meta.url));
const QUESTIONS = [
  "select id, few::text, many::text, many ->> 'k', few -> 0 = '1' from docs order by id",
  'select d::text from deep',
];
const newPath = usePaths();
let postgres: Postgres;

beforeAll(async () => {
  postgres = await Postgres.open();
  await postgres.run(`${CHECKPOINTED}; ${LOGGED}`);
});
afterAll(() => postgres.close());

async function expectAnswers(db: Database): Promise<void> {
  for (const sql of QUESTIONS) expect(await rowsOf(db, sql), sql).toEqual(await postgres.arrays(sql));
}

test('JSONB that format 1 stored as text opens, and is stored anew by the first commit', async () => {
  const path = newPath();
  cpSync(FOLDER, path, { recursive: true });
  const reader = await open(path);
  await expectAnswers(reader);
  await reader.close();
  expect(fingerprintOf(path)).toEqual(fingerprintOf(FOLDER));

  const writer = await open(path);
  await expect(writer.query(`insert into docs (many) values ('{"n": 0.5}')`)).rejects.toMatchObject({
    sqlState: '23505',
  });
  for (const sql of [
    "insert into docs (id, many) values (-3, '[3]')",
    "insert into docs (id, many) values (-4, '[4]')",
  ]) {
    await Promise.all([writer.query(sql), postgres.run(sql)]);
  }
  await crash(writer);
  const reopened = await open(path);
  await expectAnswers(reopened);
  await reopened.close();
});
