import type { CompiledQuery, DatabaseConnection, Driver, QueryResult, TransactionSettings } from 'kysely';
import { required } from '../../core/errors.ts';
import { quoteName } from '../../core/names.ts';
import type { Database, Transaction } from '../database.ts';
import type { QueryOptions } from '../options.ts';
import type { Result, RowOptions } from '../result.ts';

type ConnectionOptions = Pick<RowOptions, 'exact'> & Pick<QueryOptions, 'readOnly' | 'timeoutMs'>;

/** From 0.29 on, Kysely hands on the signal that `execute` or `stream` was given. */
type Abortable = Pick<QueryOptions, 'signal'>;

/** All that a connection holds is its transaction, so each query can have a new one. */
export class QuoinConnection implements DatabaseConnection {
  private transaction: Transaction | undefined;

  constructor(
    private readonly db: Database,
    private readonly options: ConnectionOptions,
  ) {}

  get target(): Database {
    return this.transaction ?? this.db;
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery, call?: Abortable): Promise<QueryResult<Row>> {
    try {
      return this.convert(await this.target.query(sql, parameters, this.optionsOf(call)));
    } catch (error) {
      // Kysely has already rejected the aborted call, and would print a second failure to standard error.
      if (call?.signal?.aborted) return { rows: [] };
      throw error;
    }
  }

  /** Kysely hands on rows one by one, so its chunk size has no bearing on Quoin's batches. */
  async *streamQuery<Row>(
    { sql, parameters }: CompiledQuery,
    _chunkSize?: number,
    call?: Abortable,
  ): AsyncIterableIterator<QueryResult<Row>> {
    for await (const batch of this.target.stream(sql, parameters, this.optionsOf(call))) yield this.convert(batch);
  }

  /** Any isolation level is met, since writers take turns. */
  async begin({ accessMode }: TransactionSettings): Promise<void> {
    this.transaction = await this.db.begin({ readOnly: this.options.readOnly || accessMode === 'read only' });
  }

  /** After a commit that fails, Kysely asks for a rollback too. */
  async end(how: 'commit' | 'rollback'): Promise<void> {
    await required(this.transaction, 'a transaction')[how]();
    this.transaction = undefined;
  }

  async savepoint(verb: string, name: string): Promise<void> {
    await this.target.query(`${verb} ${quoteName(name)}`);
  }

  private optionsOf(call: Abortable | undefined): QueryOptions {
    return { readOnly: this.options.readOnly, timeoutMs: this.options.timeoutMs, signal: call?.signal };
  }

  private convert<Row>(result: Result): QueryResult<Row> {
    const rows = result.rows<Row>({ exact: this.options.exact });
    return result.affectedRows === undefined ? { rows } : { rows, numAffectedRows: BigInt(result.affectedRows) };
  }
}

export class QuoinDriver implements Driver {
  constructor(
    private readonly db: Database,
    private readonly options: ConnectionOptions,
  ) {}

  async init(): Promise<void> {}

  async acquireConnection(): Promise<DatabaseConnection> {
    return new QuoinConnection(this.db, this.options);
  }

  beginTransaction(connection: QuoinConnection, settings: TransactionSettings): Promise<void> {
    return connection.begin(settings);
  }

  commitTransaction(connection: QuoinConnection): Promise<void> {
    return connection.end('commit');
  }

  rollbackTransaction(connection: QuoinConnection): Promise<void> {
    return connection.end('rollback');
  }

  savepoint(connection: QuoinConnection, name: string): Promise<void> {
    return connection.savepoint('savepoint', name);
  }

  rollbackToSavepoint(connection: QuoinConnection, name: string): Promise<void> {
    return connection.savepoint('rollback to', name);
  }

  releaseSavepoint(connection: QuoinConnection, name: string): Promise<void> {
    return connection.savepoint('release', name);
  }

  async releaseConnection(): Promise<void> {}

  async destroy(): Promise<void> {}
}
