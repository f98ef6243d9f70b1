import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { hooksOf } from '../../dist/api/hooks.js';
import { Database } from '../../dist/api/index.js';

/** Gives paths at which nothing is yet. All are removed when the test file ends. */
export function usePaths(): () => string {
  const root = mkdtempSync(join(tmpdir(), 'quoin-test-'));
  afterAll(() => rmSync(root, { recursive: true }));
  let count = 0;
  return () => join(root, `db${++count}`);
}

export function open(path: string, options = {}): Promise<Database> {
  return Database.open({ path, workers: 0, ...options });
}

/** Ends a database without its last checkpoint. */
export function crash(db: Database): Promise<void> {
  return hooksOf(db).killCoordinator();
}

export async function rowsOf(db: Database, sql: string): Promise<unknown[][]> {
  return (await db.query(sql)).arrays();
}

export function filesIn(folder: string): string[] {
  return readdirSync(folder).filter((name) => statSync(join(folder, name)).isFile());
}

export function bytesIn(folder: string): number {
  return filesIn(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
}

/** Differs if any file has come, gone or changed. */
export function fingerprintOf(folder: string): string[] {
  const hashOf = (name: string): string =>
    createHash('sha256')
      .update(readFileSync(join(folder, name)))
      .digest('hex');
  return readdirSync(folder).map((name) => `${name} ${hashOf(name)}`);
}
