import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { afterAll, beforeAll } from 'vitest';
import { Database } from '../../dist/api/index.js';

/** A join that would run for days, and gives no row meanwhile. Needs the `numbers` table. */
export const RUNAWAY = 'select count(*) from numbers a, numbers b, numbers c where (a.n + b.n + c.n) % 7 = 9';

/** The rows 0 … count − 1. */
export function numbers(count: number) {
  return { n: Int32Array.from({ length: count }, (_, n) => n) };
}

/** One database for the tests of a file or a `describe`. */
export function useDatabase(options = {}, prepare = async (_db) => {}) {
  const holder = { db: undefined };
  beforeAll(async () => {
    holder.db = await Database.open({ workers: 2, ...options });
    await prepare(holder.db);
  });
  afterAll(() => holder.db?.close());
  return holder;
}

export async function scalar(db, text: string, params = [], options = {}) {
  return (await db.query(text, params, options)).arrays()[0][0];
}

/** The code that a call fails with, or `none`. */
export function codeOf(call: Promise<unknown>) {
  return call.then(
    () => 'none',
    (error) => error.code,
  );
}

export async function untilStats(db, holds) {
  while (!holds(await db.stats())) await sleep(2);
}

/** Runs a module in a process of its own, with `Database` imported, and returns what it prints. */
export async function runScript(body: string, nodeFlags: string[] = []) {
  const entry = JSON.stringify(new URL('../../dist/api/index.js', import.meta.url).href);
  const args = [...nodeFlags, '--input-type=module', '-e', `import { Database } from ${entry};\n${body}`];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 60_000 });
  return stdout.trim();
}
