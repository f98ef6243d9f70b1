import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { Database, type LoadOptions, type LoadSource } from '../../dist/api/index.js';

/** A database and a folder that last for one test file. */
export function useLoader(options: Parameters<typeof Database.open>[0] = { workers: 0 }) {
  const folder = mkdtempSync(join(tmpdir(), 'quoin-load-'));
  const loader = {
    db: undefined as unknown as Database,
    folder,
    file(name: string, contents?: string | Uint8Array) {
      const path = join(folder, name);
      if (contents !== undefined) writeFileSync(path, contents);
      return path;
    },
    /** Loads the table `t`, and gives all of it with exact values. */
    async load(source: LoadSource, loadOptions?: LoadOptions) {
      const { columns, notes } = await loader.db.load('t', source, loadOptions);
      const rows = (await loader.db.query('select * from t')).arrays({ exact: true });
      return {
        names: columns.map(({ name }) => name),
        types: columns.map(({ type }) => type),
        rows,
        notes: notes.join('\n'),
      };
    },
  };
  beforeAll(async () => {
    loader.db = await Database.open(options);
  });
  afterAll(async () => {
    await loader.db.close();
    rmSync(folder, { recursive: true });
  });
  return loader;
}

/** Matches a QuoinError. */
export function failure(code: string, message: RegExp) {
  return { code, message: expect.stringMatching(message) };
}
