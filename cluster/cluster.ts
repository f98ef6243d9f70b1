import type { Database, TableInfo } from '../api/database.ts';
import { databaseOn } from '../api/database.ts';
import { type Deadline, throwIfAborted, watchDeadline } from '../api/deadline.ts';
import { registerHooks } from '../api/hooks.ts';
import { checkTableName } from '../api/load-call.ts';
import type { ExplainOptions, QueryOptions } from '../api/options.ts';
import type { Result } from '../api/result.ts';
import type { SaveOptions } from '../api/save/options.ts';
import type { SaveTarget } from '../api/save/save-call.ts';
import type { SqlArguments } from '../api/sql-arguments.ts';
import { QuoinError } from '../core/errors.ts';
import type { Explanation } from '../core/explanation.ts';
import type { LoadResult } from '../workers/protocol.ts';
import { despiteLostNodes } from './job.ts';
import { ClusterLink } from './link.ts';
import type { ClusterLoadOptions, ClusterSource } from './load-options.ts';
import { readLoadArguments } from './load-options.ts';
import { type ConnectOptions, type LocalOptions, startLocalNodes, startNodesAt } from './options.ts';
import { ClusterTables } from './tables.ts';
import type { Transport } from './transport.ts';

/**
 * One node's Quoin process, as `cluster.nodes()` lists it.
 *
 * @example
 * const fullest = Math.max(...(await cluster.nodes()).map((node) => node.tableBytes));
 */
export interface NodeInfo {
  readonly id: number;
  readonly pid: number;
  readonly tableBytes: number;
}

function waitForTurn(turn: Promise<unknown>, deadline: Deadline): Promise<unknown> {
  return new Promise((resolve, reject) => {
    throwIfAborted(deadline);
    void turn.then(watchDeadline(deadline, reject)).then(resolve);
  });
}

let construct: (transport: Transport) => Cluster;

/** A cluster over nodes that have been started. The package does not export it. */
export function clusterOn(transport: Transport): Cluster {
  return construct(transport);
}

/**
 * Tables that are spread over several Quoin processes, and queries that run on all of them. Its SQL only reads.
 * Every call that fails rejects with a {@link QuoinError}.
 *
 * @example
 * await cluster.load('orders', './orders/*.parquet', { partitionBy: 'id' });
 * const result = await cluster.query('select status, count(*) from orders group by 1');
 */
export class Cluster {
  readonly #transport: Transport;
  readonly #tables: ClusterTables;
  readonly #link: ClusterLink;
  /** The planner, which answers as a database does. */
  readonly #database: Database;
  /** Loads take turns, as a database's writes do. */
  #lastLoad: Promise<unknown> = Promise.resolve();
  #closing: Promise<unknown> | undefined;

  static {
    construct = (transport) => new Cluster(transport);
  }

  private constructor(transport: Transport) {
    if (typeof transport?.call !== 'function') {
      throw new QuoinError('INPUT', 'Use await Cluster.local() or Cluster.connect() to make a cluster.');
    }
    this.#transport = transport;
    this.#tables = new ClusterTables(transport);
    this.#link = new ClusterLink(transport, this.#tables);
    this.#database = databaseOn(this.#link);
    registerHooks(this, this.#link);
  }

  /**
   * Starts a Ray on this machine, and nodes on it. Both end with the cluster.
   *
   * @example
   * const cluster = await Cluster.local({ nodes: 3, workers: 1 });
   */
  static async local(options?: LocalOptions): Promise<Cluster> {
    return new Cluster(await startLocalNodes(options));
  }

  /**
   * Starts a node on each machine of a running Ray. This machine must be one of them.
   *
   * @example
   * const cluster = await Cluster.connect({ address: '10.0.0.1:6379' });
   */
  static async connect(options: ConnectOptions): Promise<Cluster> {
    return new Cluster(await startNodesAt(options));
  }

  /**
   * Runs SQL and returns the whole result. If a node is lost meanwhile, the query runs again.
   *
   * @example
   * const result = await cluster.query('select * from orders where id = $1', [id], { timeoutMs: 500 });
   */
  query(...args: SqlArguments<QueryOptions>): Promise<Result> {
    return this.#database.query(...args);
  }

  /**
   * Runs SQL and gives its rows in batches, no faster than they are read. Losing a node after the first is `WORKER_LOST`.
   *
   * @example
   * for await (const batch of cluster.stream('select * from orders')) await send(batch.rows());
   */
  stream(...args: SqlArguments<QueryOptions>): AsyncIterableIterator<Result> {
    return this.#database.stream(...args);
  }

  /**
   * Shows a query's stages. With `analyze` it runs the query too, and gives the bytes that each moved.
   *
   * @example
   * console.log((await cluster.explain('select count(*) from orders', [], { analyze: true })).text);
   */
  explain(...args: SqlArguments<ExplainOptions>): Promise<Explanation> {
    return this.#database.explain(...args);
  }

  /**
   * Writes a query's result to a file on this machine, or to a stream, as a database's `save` does.
   *
   * @example
   * await cluster.save('./totals.parquet', 'select status, sum(total) from orders group by 1');
   */
  save(target: SaveTarget, ...args: SqlArguments<SaveOptions>): Promise<{ readonly rowCount: number }> {
    return this.#database.save(target, ...args);
  }

  /**
   * The tables, with their columns and row counts.
   *
   * @example
   * const names = (await cluster.tables()).map((table) => table.name);
   */
  tables(): Promise<TableInfo[]> {
    return this.#database.tables();
  }

  /**
   * Makes or replaces a table from files, which must stay as they are, since a restarted node reads them again.
   * All or nothing.
   *
   * @example
   * await cluster.load('nation', './nation.parquet', { replicated: true });
   */
  async load(table: string, source: ClusterSource, options?: ClusterLoadOptions): Promise<LoadResult> {
    checkTableName(table);
    const { spec, layout } = readLoadArguments(source, options);
    const { mode = 'replace', signal, onProgress } = options ?? {};
    const load = async (): Promise<LoadResult> => {
      const { result, ...loaded } = await this.#tables.load(spec, layout, { signal, onProgress });
      const replaced = await this.#link
        .ask({ kind: 'publishTable', name: table, mode, ...loaded }, { signal })
        .catch((error: unknown) => this.#tables.drop([loaded.sharding.id]).then(() => Promise.reject(error)));
      if (replaced === undefined) return result;
      // Queries that are under way keep the table that they began with.
      const readers = this.#link.untilQuiet();
      if (readers) void readers.then(() => this.#tables.drop([replaced]));
      else await this.#tables.drop([replaced]);
      return result;
    };
    const loading = waitForTurn(this.#lastLoad, { signal }).then(load);
    this.#lastLoad = Promise.allSettled([this.#lastLoad, loading]).then(() => undefined);
    return loading;
  }

  /**
   * Each node's Quoin process, and the memory that its tables take.
   *
   * @example
   * for (const { id, pid, tableBytes } of await cluster.nodes()) console.log(id, pid, tableBytes);
   */
  nodes(): Promise<NodeInfo[]> {
    return despiteLostNodes(this.#transport, (job) =>
      job.onEachNode(async (id) => ({ id, ...(await job.ask(id, { kind: 'about' })) })),
    );
  }

  /**
   * Ends the nodes' processes. Calls in flight, and later ones, reject with `CLOSED`.
   *
   * @example
   * await cluster.close();
   */
  async close(): Promise<void> {
    this.#closing ??= Promise.all([this.#link.close(), this.#transport.close()]);
    await this.#closing;
  }

  /**
   * Closes the cluster at the end of an `await using` block.
   *
   * @example
   * await using cluster = await Cluster.local({ nodes: 3 });
   */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
