import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PGlite } from '@electric-sql/pglite';

const installed = (path: string): string => fileURLToPath(new URL(`../../node_modules/${path}`, import.meta.url));

const { version } = JSON.parse(readFileSync(installed('@electric-sql/pglite/package.json'), 'utf8'));
const EMPTY_DATABASE = installed(`.cache/empty-pglite-${version}.tar`);

/** Making a new database takes four times as long as starting on one, so the first is kept for later processes. */
export async function startEmptyPostgres(): Promise<PGlite> {
  if (existsSync(EMPTY_DATABASE)) return PGlite.create({ loadDataDir: new Blob([readFileSync(EMPTY_DATABASE)]) });
  const db = await PGlite.create();
  const files = await db.dumpDataDir('none');
  const partial = `${EMPTY_DATABASE}.${process.pid}`;
  mkdirSync(dirname(partial), { recursive: true });
  writeFileSync(partial, new Uint8Array(await files.arrayBuffer()));
  renameSync(partial, EMPTY_DATABASE);
  return db;
}
