import {
  type CompiledQuery,
  type DatabaseConnection,
  type DatabaseIntrospector,
  type DatabaseMetadataOptions,
  type Dialect,
  type DialectAdapter,
  DialectAdapterBase,
  type Driver,
  PostgresQueryCompiler,
  type QueryCompiler,
  type QueryResult,
  type SchemaMetadata,
  type TableMetadata,
} from 'kysely';
import { QuoinError } from '../core/errors.ts';
import { Database } from './database.ts';
import { BOOLEAN_RULE, checkOptions, QUERY_RULES, type QueryOptions, type Rules } from './options.ts';
import type { Result } from './result.ts';

/**
 * Options that a {@link QuoinDialect} applies to every query.
 *
 * @example
 * new QuoinDialect(db, { readOnly: true, timeoutMs: 2000 });
 */
export interface QuoinDialectOptions {
  /** As in `result.rows({ exact })`. */
  readonly exact?: boolean;
  readonly readOnly?: boolean;
  readonly timeoutMs?: number;
}

const DIALECT_RULES: Rules<QuoinDialectOptions> = {
  exact: BOOLEAN_RULE,
  readOnly: QUERY_RULES.readOnly,
  timeoutMs: QUERY_RULES.timeoutMs,
};

/**
 * Lets Kysely run its queries on a Quoin database or scope. Kysely's `destroy` leaves the database open.
 *
 * @example
 * const kysely = new Kysely<Tables>({ dialect: new QuoinDialect(db) });
 * const open = await kysely.selectFrom('orders').selectAll().where('status', '=', 'open').execute();
 */
export class QuoinDialect implements Dialect {
  readonly #db: Database;
  readonly #options: QuoinDialectOptions;

  constructor(db: Database, options?: QuoinDialectOptions) {
    if (!(db instanceof Database))
      throw new QuoinError('INPUT', 'QuoinDialect takes the result of await Database.open().');
    this.#db = db;
    this.#options = checkOptions(options, DIALECT_RULES);
  }

  createDriver(): Driver {
    return new QuoinDriver(new QuoinConnection(this.#db, this.#options));
  }

  createQueryCompiler(): QueryCompiler {
    return new PostgresQueryCompiler();
  }

  createAdapter(): DialectAdapter {
    return new QuoinAdapter();
  }

  createIntrospector(): DatabaseIntrospector {
    return new QuoinIntrospector(this.#db);
  }
}

/** From 0.29 on, Kysely hands on the signal that `execute` or `stream` was given. */
type Abortable = Pick<QueryOptions, 'signal'>;

class QuoinConnection implements DatabaseConnection {
  private readonly db: Database;
  private readonly exact: boolean | undefined;
  private readonly queryOptions: QueryOptions;

  constructor(db: Database, { exact, ...queryOptions }: QuoinDialectOptions) {
    this.db = db;
    this.exact = exact;
    this.queryOptions = queryOptions;
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery, call?: Abortable): Promise<QueryResult<Row>> {
    const signal = call?.signal;
    try {
      return this.convert(await this.db.query(sql, parameters, { ...this.queryOptions, signal }));
    } catch (error) {
      // Kysely has already rejected the aborted call, and would print a second failure to standard error.
      if (signal?.aborted) return { rows: [] };
      throw error;
    }
  }

  /** Kysely hands on rows one by one, so its chunk size has no bearing on Quoin's batches. */
  async *streamQuery<Row>(
    { sql, parameters }: CompiledQuery,
    _chunkSize?: number,
    call?: Abortable,
  ): AsyncIterableIterator<QueryResult<Row>> {
    for await (const batch of this.db.stream(sql, parameters, { ...this.queryOptions, signal: call?.signal }))
      yield this.convert(batch);
  }

  private convert<Row>(result: Result): QueryResult<Row> {
    const rows = result.rows<Row>({ exact: this.exact });
    return result.affectedRows === undefined ? { rows } : { rows, numAffectedRows: BigInt(result.affectedRows) };
  }
}

/** One connection serves any number of queries at once. */
class QuoinDriver implements Driver {
  private readonly connection: QuoinConnection;

  constructor(connection: QuoinConnection) {
    this.connection = connection;
  }

  async init(): Promise<void> {}

  async acquireConnection(): Promise<DatabaseConnection> {
    return this.connection;
  }

  beginTransaction = refuseTransaction;
  commitTransaction = refuseTransaction;
  rollbackTransaction = refuseTransaction;

  async releaseConnection(): Promise<void> {}

  async destroy(): Promise<void> {}
}

async function refuseTransaction(): Promise<never> {
  throw new QuoinError(
    'UNSUPPORTED',
    'Quoin has no transactions. Each call is atomic, so send statements that belong together as one SQL text.',
  );
}

/** A database lives in one process, so migrations have no other process to lock out. */
class QuoinAdapter extends DialectAdapterBase {
  override async acquireMigrationLock(): Promise<void> {}

  override async releaseMigrationLock(): Promise<void> {}
}

/** Kysely's names for them, which each of its versions exports from another place. */
const MIGRATION_TABLES: readonly string[] = ['kysely_migration', 'kysely_migration_lock'];

class QuoinIntrospector implements DatabaseIntrospector {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  async getSchemas(): Promise<SchemaMetadata[]> {
    return [];
  }

  async getTables(options?: DatabaseMetadataOptions): Promise<TableMetadata[]> {
    const hidden = options?.withInternalKyselyTables ? [] : MIGRATION_TABLES;
    const relations = (await this.db.schema()).filter(({ name }) => !hidden.includes(name));
    return relations.map(({ name, kind, columns }) => ({
      name,
      isView: kind === 'view',
      isForeign: false,
      columns: columns.map((column) => ({
        name: column.name,
        dataType: column.type,
        isNullable: !column.notNull,
        isAutoIncrementing: false,
        hasDefaultValue: false,
      })),
    }));
  }

  /** Kysely 0.28 asks for this too. */
  async getMetadata(options?: DatabaseMetadataOptions): Promise<{ tables: TableMetadata[] }> {
    return { tables: await this.getTables(options) };
  }
}
