import { QuoinError } from '../core/errors.ts';
import type { Explanation } from '../core/explanation.ts';
import type { RowBatch } from '../core/vectors/vector.ts';
import { type LoadResult, type RelationInfo, SHARED_SESSION, type Stats } from '../workers/protocol.ts';
import { UmClient } from '../workers/um-client.ts';
import { type QueryStartEvent, traceQuery } from './diagnostics.ts';
import { type FunctionDefinition, readDefinition } from './function-definition.ts';
import { registerHooks } from './hooks.ts';
import type { LoadOptions, LoadSource } from './load/open-source.ts';
import { runLoad } from './load-call.ts';
import {
  checkOptions,
  type DatabaseOptions,
  describe,
  EXPLAIN_RULES,
  type ExplainOptions,
  folderOf,
  QUERY_RULES,
  type QueryOptions,
  settingsOf,
  TRANSACTION_RULES,
  type TransactionOptions,
} from './options.ts';
import { type ColumnInfo, Result } from './result.ts';
import { ResultStream } from './result-stream.ts';
import { SAVE_RULES, type SaveOptions } from './save/options.ts';
import { checkSaveTarget, runSave, type SaveTarget } from './save/save-call.ts';
import { SessionLink } from './session-link.ts';
import { readSqlArguments, type SqlArguments } from './sql-arguments.ts';
import { TransactionLink } from './transaction-link.ts';

/**
 * A table, as `db.tables()` lists it.
 *
 * @example
 * for (const { name, rowCount } of await db.tables()) console.log(name, rowCount);
 */
export interface TableInfo {
  readonly name: string;
  readonly columns: ColumnInfo[];
  readonly rowCount: number;
}

/**
 * A transaction that `db.begin()` has opened. It has the database's calls, and closing it rolls it back.
 *
 * @example
 * await using tx = await db.begin();
 * await tx.query('delete from orders where id = $1', [id]);
 * await tx.commit();
 */
export interface Transaction extends Database {
  /** Waits for the calls under way, and commits. If it rejects, the transaction has been rolled back. */
  commit(): Promise<void>;
  /** Cancels the calls under way, and undoes everything. It does nothing once `commit` has been called. */
  rollback(): Promise<void>;
}

let construct: (link: SessionLink) => Database;

/** For a cluster, which answers through a link of its own. The package does not export it. */
export function databaseOn(link: SessionLink): Database {
  return construct(link);
}

/**
 * An in-memory SQL database. Its work runs on threads of its own, so open one and share it.
 * Every call that fails rejects with a {@link QuoinError}.
 *
 * @example
 * const db = await Database.open();
 * await db.load('orders', './orders.parquet');
 * const result = await db.query(sql`select sum(total) as revenue from orders where placed >= ${since}`);
 * console.log(result.rows());
 */
export class Database {
  readonly #link: SessionLink;

  static {
    construct = (link) => new Database(link);
  }

  private constructor(link: SessionLink) {
    if (!(link instanceof SessionLink)) throw new QuoinError('INPUT', 'Use await Database.open() to make a database.');
    this.#link = link;
    registerHooks(this, link);
  }

  /**
   * Starts an empty database, or with `path`, opens a stored one.
   *
   * @example
   * const db = await Database.open({ workers: 2, memoryLimit: '2GB' });
   */
  static async open(options?: DatabaseOptions): Promise<Database> {
    const settings = settingsOf(options);
    const link = new SessionLink(new UmClient(settings), SHARED_SESSION);
    try {
      await link.ask(settings.path === undefined ? { kind: 'stats' } : { kind: 'openFolder', path: settings.path });
    } catch (error) {
      await link.close();
      throw error;
    }
    return new Database(link);
  }

  /**
   * Runs SQL and returns the whole result. Several statements commit together or not at all, and give the last result.
   *
   * @example
   * const result = await db.query('select * from orders where id = $1', [id], { timeoutMs: 500 });
   */
  async query(...args: SqlArguments<QueryOptions>): Promise<Result> {
    const { sql, options } = readSqlArguments(args, QUERY_RULES);
    return traced('query', sql.text, async () => {
      let early: RowBatch[] = [];
      const call = this.#link.start({ kind: 'query', sql }, options, (event) => {
        if (event.kind === 'rows') early.push(...event.batches);
        else if (event.kind === 'rewind') early = [];
      });
      const { columns, batches, affectedRows } = await this.#link.finish(call, options);
      return new Result(columns, early.concat(batches), affectedRows);
    });
  }

  /**
   * Runs SQL and gives its rows in batches, no faster than they are read. Leaving the loop cancels the query.
   *
   * @example
   * for await (const batch of db.stream('select * from orders')) await send(batch.rows());
   */
  stream(...args: SqlArguments<QueryOptions>): AsyncIterableIterator<Result> {
    return new ResultStream(this.#link, () => readSqlArguments(args, QUERY_RULES));
  }

  /**
   * Shows how a query would run, as text and as a tree. With `analyze` it runs the query too.
   *
   * @example
   * console.log((await db.explain('select count(*) from orders', [], { analyze: true })).text);
   */
  async explain(...args: SqlArguments<ExplainOptions>): Promise<Explanation> {
    const { sql, options } = readSqlArguments(args, EXPLAIN_RULES);
    const request = { kind: 'explain', sql, analyze: options.analyze === true } as const;
    return traced('explain', sql.text, () => this.#link.ask(request, options));
  }

  /**
   * Makes, replaces or appends to a table, from files, bytes, a stream, Arrow, objects or column arrays. All or nothing.
   *
   * @example
   * await db.load('users', [{ id: 1, country: 'NZ' }]);
   * await db.load('orders', './orders/*.parquet', { mode: 'append' });
   */
  load(table: string, source: LoadSource, options?: LoadOptions): Promise<LoadResult> {
    return runLoad(this.#link, table, source, options);
  }

  /**
   * Writes a query's result to a file, in the format that its extension names. The file appears whole or not at all.
   * A writable stream takes the option `format`, and is ended if the save succeeds and destroyed if it fails.
   *
   * @example
   * const { rowCount } = await db.save('./open.parquet', sql`select * from orders where status = ${'open'}`);
   */
  async save(target: SaveTarget, ...args: SqlArguments<SaveOptions>): Promise<{ readonly rowCount: number }> {
    checkSaveTarget(target);
    const { sql, options } = readSqlArguments(args, SAVE_RULES);
    return traced('save', sql.text, () => runSave(this.#link, target, sql, options));
  }

  /**
   * Commits the callback's writes if it resolves, and undoes them all if it throws. `tx` has the database's calls and sees
   * its own writes. Meanwhile others read the tables as they were, and their writes wait.
   *
   * @example
   * await db.transaction(async (tx) => {
   *   await tx.load('orders', fresh, { mode: 'append' });
   *   await tx.query('delete from orders where placed < $1', [cutoff]);
   * });
   */
  async transaction<T>(callback: (tx: Database) => T | Promise<T>, options?: TransactionOptions): Promise<T> {
    if (typeof callback !== 'function') {
      throw new QuoinError('INPUT', `transaction takes a function first, not ${describe(callback)}.`);
    }
    const link = await TransactionLink.begin(this.#link, checkOptions(options, TRANSACTION_RULES), false);
    return link.around(() => callback(new Database(link)));
  }

  /**
   * Opens a transaction that you end yourself, for where a callback does not fit.
   *
   * @example
   * await using tx = await db.begin();
   * await tx.query('delete from orders where id = $1', [id]);
   * await tx.commit();
   */
  async begin(options?: TransactionOptions): Promise<Transaction> {
    const link = await TransactionLink.begin(this.#link, checkOptions(options, TRANSACTION_RULES), true);
    return Object.assign(new Database(link), { commit: () => link.commit(), rollback: () => link.close() });
  }

  /**
   * A view for one request. It sees the tables as they are now and cannot change them. What it loads or creates
   * is private, hides a shared table of that name, and is freed by its `close()`.
   *
   * @example
   * await using scope = await db.scope();
   * await scope.load('wanted', request.body.items);
   * const result = await scope.query('select * from orders join wanted using (id)');
   */
  async scope(): Promise<Database> {
    return new Database(new SessionLink(this.#link.client, await this.#link.ask({ kind: 'openScope' })));
  }

  /**
   * Lets SQL call a module's export, on every thread. Defining a name again replaces it for all later statements.
   * The module is trusted code. It lasts until the database is closed, and is never stored.
   *
   * @example
   * await db.defineFunction('host_of', { module: './host.mjs', export: 'host', args: ['text'], returns: 'text' });
   */
  async defineFunction(name: string, definition: FunctionDefinition): Promise<void> {
    const request = { kind: 'defineFunction', definition: readDefinition(name, definition) } as const;
    await this.#link.ask(request, { signal: definition.signal, timeoutMs: definition.timeoutMs });
  }

  /**
   * The tables, with their columns and row counts.
   *
   * @example
   * const names = (await db.tables()).map((table) => table.name);
   */
  async tables(): Promise<TableInfo[]> {
    const tables = await this.#link.ask({ kind: 'schema', withViews: false });
    return tables.map(({ name, columns, rowCount = 0 }) => ({
      name,
      columns: columns.map(({ name, type }) => ({ name, type })),
      rowCount,
    }));
  }

  /**
   * Like `tables()`, with the views too, and which columns are NOT NULL.
   *
   * @example
   * const views = (await db.schema()).filter((relation) => relation.kind === 'view');
   */
  async schema(): Promise<readonly RelationInfo[]> {
    return this.#link.ask({ kind: 'schema', withViews: true });
  }

  /**
   * The memory in use, and the queries running and queued. In a scope, it is still about the whole database.
   *
   * @example
   * const { tableBytes, queryBytes, running, queued } = await db.stats();
   */
  async stats(): Promise<Stats> {
    return this.#link.ask({ kind: 'stats' });
  }

  /**
   * Folds a stored database's log into its data files. That also happens by itself, and writes are safe without it.
   * It does nothing for a database without a `path`.
   *
   * @example
   * await db.checkpoint();
   */
  async checkpoint(): Promise<void> {
    await this.#link.ask({ kind: 'checkpoint' });
  }

  /**
   * Copies the database, as it is now, to a new or empty folder that `open` takes. The folder appears whole or not at all.
   *
   * @example
   * await db.backup('./backups/monday');
   */
  async backup(path: string | URL): Promise<void> {
    await this.#link.ask({ kind: 'backup', path: folderOf(path) });
  }

  /**
   * Frees the tables and ends the threads. Calls in flight, and later ones, reject with `CLOSED`.
   * An idle database never keeps the process alive, so a script need not call this.
   *
   * @example
   * server.on('close', () => db.close());
   */
  close(): Promise<void> {
    return this.#link.close();
  }

  /**
   * Closes the database at the end of an `await using` block.
   *
   * @example
   * await using db = await Database.open();
   */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** Runs a query between its start and end on the diagnostics channels. */
function traced<T extends object>(method: QueryStartEvent['method'], text: string, run: () => Promise<T>): Promise<T> {
  const end = traceQuery(method, text);
  if (!end) return run();
  return (async () => {
    try {
      const answer = await run();
      end('rowCount' in answer ? Number(answer.rowCount) : 0);
      return answer;
    } catch (error) {
      end(0, error as QuoinError);
      throw error;
    }
  })();
}
