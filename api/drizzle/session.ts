import {
  type Assume,
  type Logger,
  type RelationalSchemaConfig,
  type SQL,
  sql,
  type TablesRelationalConfig,
} from 'drizzle-orm';
import type { Cache } from 'drizzle-orm/cache/core';
import {
  type PgDialect,
  type PgPreparedQuery,
  type PgQueryResultHKT,
  PgSession,
  PgTransaction,
  type PgTransactionConfig,
  type PreparedQueryConfig,
} from 'drizzle-orm/pg-core';
import { PgRemoteSession } from 'drizzle-orm/pg-proxy';
import type { Database } from '../database.ts';
import type { QueryOptions } from '../options.ts';
import type { ColumnInfo } from '../result.ts';
import { forDrizzle } from './values.ts';

/**
 * What `execute` gives, and a write without `returning`.
 *
 * @example
 * const { rowCount } = await orm.delete(orders).where(lt(orders.placed, cutoff));
 */
export interface QuoinQueryResult<Row> {
  readonly rows: Row[];
  readonly columns: ColumnInfo[];
  /** The rows that a write changed, or that a query gave. */
  readonly rowCount: number;
}

export interface QuoinQueryResultKind extends PgQueryResultHKT {
  type: QuoinQueryResult<Assume<this['row'], Record<string, unknown>>>;
}

export interface SessionSettings<Schema extends TablesRelationalConfig> {
  readonly dialect: PgDialect;
  readonly schema: RelationalSchemaConfig<Schema> | undefined;
  readonly logger: Logger | undefined;
  readonly cache: Cache | undefined;
  readonly options: Pick<QueryOptions, 'readOnly' | 'timeoutMs'>;
}

export class QuoinSession<
  Tables extends Record<string, unknown>,
  Schema extends TablesRelationalConfig,
> extends PgSession<QuoinQueryResultKind, Tables, Schema> {
  /** Drizzle's proxy driver logs, caches and maps rows, for which a driver has no public means. */
  private readonly proxy: PgRemoteSession<Tables, Schema>;

  constructor(
    private readonly db: Database,
    private readonly settings: SessionSettings<Schema>,
  ) {
    const { dialect, schema, logger, cache } = settings;
    super(dialect);
    this.proxy = new PgRemoteSession((...call) => this.run(...call), dialect, schema, { logger, cache });
  }

  prepareQuery<T extends PreparedQueryConfig>(
    ...query: Parameters<PgRemoteSession<Tables, Schema>['prepareQuery']>
  ): PgPreparedQuery<T> {
    return this.proxy.prepareQuery<T>(...query);
  }

  override async all<Row>(query: SQL): Promise<Row[]> {
    return (await this.execute<QuoinQueryResult<Row>>(query)).rows;
  }

  override async count(query: SQL): Promise<number> {
    const [{ count }] = await this.all<{ count: number }>(query);
    return count;
  }

  /** Any isolation level is met, since writers take turns. */
  transaction<T>(
    callback: (tx: QuoinTransaction<Tables, Schema>) => Promise<T>,
    config?: PgTransactionConfig,
  ): Promise<T> {
    const { dialect, schema, options } = this.settings;
    return this.db.transaction(
      (tx) => callback(new QuoinTransaction(dialect, new QuoinSession<Tables, Schema>(tx, this.settings), schema)),
      { readOnly: options.readOnly || config?.accessMode === 'read only' },
    );
  }

  private async run(
    text: string,
    parameters: unknown[],
    method: string,
    _typings?: unknown,
  ): Promise<{ rows: unknown[] }> {
    const result = await this.db.query(text, parameters, this.settings.options);
    const { columns, affectedRows, rowCount } = result;
    const arrays = forDrizzle(result.arrays({ exact: true }), columns);
    if (method === 'all') return { rows: arrays };
    const rows = arrays.map((row) => Object.fromEntries(columns.map(({ name }, place) => [name, row[place]])));
    const answer: QuoinQueryResult<unknown> = { rows, columns, rowCount: affectedRows ?? rowCount };
    // The proxy hands this to the caller as it is.
    return { rows: answer as unknown as unknown[] };
  }
}

export class QuoinTransaction<
  Tables extends Record<string, unknown>,
  Schema extends TablesRelationalConfig,
> extends PgTransaction<QuoinQueryResultKind, Tables, Schema> {
  constructor(
    private readonly ownDialect: PgDialect,
    private readonly ownSession: QuoinSession<Tables, Schema>,
    schema: RelationalSchemaConfig<Schema> | undefined,
    depth = 0,
  ) {
    super(ownDialect, ownSession, schema, depth);
  }

  async transaction<T>(callback: (tx: QuoinTransaction<Tables, Schema>) => Promise<T>): Promise<T> {
    const depth = this.nestedIndex + 1;
    const savepoint = sql.identifier(`drizzle ${depth}`);
    await this.execute(sql`savepoint ${savepoint}`);
    try {
      const answer = await callback(new QuoinTransaction(this.ownDialect, this.ownSession, this.schema, depth));
      await this.execute(sql`release ${savepoint}`);
      return answer;
    } catch (error) {
      await this.execute(sql`rollback to ${savepoint}`);
      throw error;
    }
  }
}
