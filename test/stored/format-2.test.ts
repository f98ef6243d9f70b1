import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Database } from '../../dist/api/index.js';
import type { Answer } from './format-1-sql.ts';
import { ANSWERS, CHECKPOINTED, FOLDER, LOGGED } from './format-2-sql.ts';
import { crash, open, rowsOf, usePaths } from './support.ts';

const newPath = usePaths();
const expected: { sql: string; answer: Answer }[] = JSON.parse(readFileSync(ANSWERS, 'utf8'));

async function expectAnswers(db: Database): Promise<void> {
  for (const { sql, answer } of expected) {
    const actual = await rowsOf(db, sql).catch(({ sqlState, constraint }) => ({ sqlState, constraint }));
    expect.soft(actual, sql).toEqual(answer);
  }
  await db.close();
}

test('the folder has shreds and compressed text', () => {
  const manifest = readFileSync(join(FOLDER, 'quoin.manifest'));
  expect(manifest.readUInt32LE(8)).toBe(2);
  for (const field of ['"shreds"', '"compression"']) expect(manifest.toString()).toContain(field);
});

test('a folder in format version 2 opens, as it must in every later release', async () => {
  const [path, copy] = [newPath(), newPath()];
  cpSync(FOLDER, path, { recursive: true });
  const db = await open(path, { workers: 1, joinMode: 'distributed' });
  await db.backup(copy);
  await expectAnswers(db);
  await expectAnswers(await open(copy));
});

test('this release stores the same tables as well', async () => {
  const path = newPath();
  const db = await open(path);
  for (const sql of [...CHECKPOINTED, ...LOGGED]) await db.query(sql);
  await crash(db);
  await expectAnswers(await open(path));
});
