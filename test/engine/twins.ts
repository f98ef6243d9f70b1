import { expect } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Duck } from '../support/duckdb.ts';
import { rowDifference } from '../support/postgres.ts';

type Options = Parameters<typeof Database.open>[0];

/** Quoin and DuckDB with the same tables, which the same SQL makes in both. */
export class Twins {
  private constructor(
    readonly db: Database,
    private readonly duck: Duck,
  ) {}

  static async open(options?: Options): Promise<Twins> {
    return new Twins(await Database.open(options), await Duck.open());
  }

  async run(sql: string): Promise<void> {
    await Promise.all([this.db.query(sql), this.duck.run(sql)]);
  }

  /** Makes a table of `rows` rows, whose columns are expressions over a BIGINT `i` from 0. */
  table(name: string, rows: number, columns: string): Promise<void> {
    return this.run(`
      drop table if exists ${name};
      create table ${name} as select ${columns} from generate_series(0::bigint, ${rows - 1}) as series(i)`);
  }

  /** A query that ends in ORDER BY must order its rows fully. */
  async expectSame(sql: string): Promise<void> {
    const [expected, actual] = await Promise.all([this.duck.arrays(sql), this.db.query(sql)]);
    expect(rowDifference(expected, actual.arrays(), /order by [^()]*$/.test(sql)), sql).toBeUndefined();
  }

  /** Checks the rows, and gives the kernels that made them, without their numbers. */
  async kernelsOf(sql: string): Promise<string[]> {
    await this.expectSame(sql);
    const { fragments } = await this.db.explain(sql, [], { analyze: true });
    return fragments.flatMap(({ profile }) => profile?.kernels ?? []).map(({ name }) => name.replace(/_\d+$/, ''));
  }

  async close(): Promise<void> {
    this.duck.close();
    await this.db.close();
  }
}
