import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Duck, quoteText } from '../support/duckdb.ts';
import { generateImdb } from './imdb.ts';
import { joinsOf } from './plan-nodes.ts';

const SUITE = '../shared/conformance/job';

describe.runIf(existsSync(SUITE))('the Join Order Benchmark', () => {
  const queries = new Map<string, string>();
  let db: Database;
  let duck: Duck;

  beforeAll(async () => {
    for (const file of await readdir(join(SUITE, 'queries'))) {
      queries.set(file, await readFile(join(SUITE, 'queries', file), 'utf8'));
    }
    const schema = await readFile(join(SUITE, 'schema.sql'), 'utf8');
    [db, duck] = await Promise.all([Database.open({ workers: 2 }), Duck.open()]);
    await Promise.all([db.query(schema), duck.run(schema)]);
    const directory = await mkdtemp(join(tmpdir(), 'quoin-imdb-'));
    try {
      for (const [table, rows] of generateImdb(schema, [...queries.values()], 0.001)) {
        const path = join(directory, `${table}.jsonl`);
        await writeFile(path, rows.map((row) => JSON.stringify(row)).join('\n'));
        await Promise.all([
          db.load(table, rows, { mode: 'append' }),
          duck.run(`copy ${table} from ${quoteText(path)} (format json)`),
        ]);
      }
    } finally {
      await rm(directory, { recursive: true });
    }
  });

  afterAll(async () => {
    await db.close();
    duck.close();
  });

  test('every query is planned without a cross product', async () => {
    expect(queries.size).toBe(113);
    for (const [file, sql] of queries) {
      const joins = joinsOf((await db.explain(sql)).root);
      expect(joins.length, file).toBe(sql.split('WHERE')[0].split('FROM')[1].split(',').length - 1);
      for (const { detail } of joins) expect(detail, file).toContain(' = ');
    }
  });

  test('every query agrees with DuckDB, and nearly all find rows', async () => {
    let withRows = 0;
    for (const [file, sql] of queries) {
      // AT is a keyword in DuckDB.
      const [expected, actual] = await Promise.all([
        duck.arrays(sql.replace(/\bat\b(?=[.,\n])/g, '"at"')),
        db.query(sql),
      ]);
      expect(actual.arrays(), file).toEqual(expected);
      if (expected[0].some((value) => value !== null)) withRows++;
    }
    expect(withRows).toBeGreaterThanOrEqual(105);
  });
});
