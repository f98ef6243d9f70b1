import { afterAll, beforeAll, expect } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Postgres, rowDifference } from '../support/postgres.ts';

/** Quoin and PostgreSQL side by side, for the tests of one file. */
export function useTwins() {
  const twins = { db: undefined as Database, postgres: undefined as Postgres, agree, play };
  beforeAll(async () => {
    [twins.db, twins.postgres] = await Promise.all([Database.open({ workers: 2 }), Postgres.open()]);
  });
  afterAll(() => Promise.all([twins.db.close(), twins.postgres.close()]));

  /** One statement must give the same rows and count, or fail with the same state and constraint. */
  async function agree(sql: string, parameters?: unknown[]) {
    const expected = await twins.postgres.query(sql, parameters).catch((error) => ({ error }));
    const actual = await twins.db.query(sql, parameters).catch((error) => ({ error }));
    if ('error' in expected || 'error' in actual) {
      const { code, constraint, message } = expected.error ?? {};
      const failure = { sqlState: actual.error?.sqlState, constraint: actual.error?.constraint };
      expect(failure, `${sql}\n${message}\n${actual.error?.message}`).toEqual({ sqlState: code, constraint });
      return;
    }
    expect(rowDifference(expected.rows, actual.arrays(), /order by[^)]*$/.test(sql)), sql).toBeUndefined();
    expect(
      actual.columns.map(({ name }) => name),
      sql,
    ).toEqual(expected.columns);
    if (/^(insert|update|delete|merge)/.test(sql)) expect(actual.affectedRows, sql).toBe(expected.affectedRows);
  }

  /** Plays statements that end in a semicolon and a new line. After each write, compares the tables that exist. */
  async function play(script: string) {
    for (const { name } of await twins.db.tables()) await agree(`drop table if exists "${name}" cascade`);
    for (const statement of script.split(/;\s*\n/)) {
      const sql = statement.trim();
      if (sql) await agree(sql);
      if (!sql || sql.startsWith('select')) continue;
      for (const { name } of await twins.db.tables())
        await agree(`select * from "${name}" -- after ${sql.replaceAll('\n', ' ')})`);
    }
  }
  return twins;
}
