/** The messages between the calling thread and the UM. A call is named by its slot in the `CancelFlags`. */

import type { Explanation } from '../core/explanation.ts';
import type { Parameter } from '../core/types/parameter.ts';
import type { SqlType } from '../core/types/sql-type.ts';
import type { FunctionRequest } from '../core/user-function.ts';
import type { RowBatch } from '../core/vectors/vector.ts';
import type { SaveSettings } from '../formats/writer.ts';
import type { ClusterAnswers, ClusterEvent, ClusterInput, ClusterRequest } from './cluster-protocol.ts';
import type { Failure } from './failure.ts';
import type { LoadPart, LoadSpec } from './load/protocol.ts';
import type { LoadProgress } from './load-host.ts';
import type { FileSpec } from './save/target.ts';

/**
 * Where joins run: at the PPs, at the UM, or at whichever suits their size.
 *
 * @example
 * const db = await Database.open({ joinMode: 'centralized' });
 */
export type JoinMode = 'auto' | 'distributed' | 'centralized';

/** Switches for tests, which let the plain engine judge the clever one. Not part of the public contract. */
export interface Tuning {
  readonly disabled?: readonly string[];
  readonly vectorSize?: number;
  readonly shares?: number;
  /** EXPLAIN uses kept plans and code as a query does, so that its times are a repeated query's. */
  readonly explainsKeptPlans?: boolean;
  /** A cluster uses this exchange wherever it has the choice. */
  readonly exchange?: 'gather' | 'broadcast' | 'shuffle';
}

export interface Settings {
  /** The folder of a stored database. */
  readonly path?: string;
  readonly workers?: number;
  readonly memoryLimit?: number;
  readonly maxQueued: number;
  readonly idleTransactionMs: number;
  readonly joinMode: JoinMode;
  readonly tuning: Tuning;
  /** Makes this UM a cluster's planner, whose queries run on so many nodes. */
  readonly nodeCount?: number;
}

/** The first message to the UM. */
export interface UmStartup {
  readonly settings: Settings;
  readonly cancelFlags: SharedArrayBuffer;
}

/** How long closing waits for cancelled calls to clean up, such as a save that closes its file. */
export const CLOSE_GRACE_MS = 2000;

/** The session of the database itself. Each scope and transaction has another. */
export const SHARED_SESSION = 0;

export interface SqlText {
  readonly text: string;
  readonly parameters: readonly Parameter[];
  readonly readOnly: boolean;
  readonly wantsProgress: boolean;
}

export type LoadMode = 'replace' | 'append' | 'create';

export type Request =
  | ClusterRequest
  | { readonly kind: 'query' | 'stream'; readonly sql: SqlText }
  | { readonly kind: 'explain'; readonly sql: SqlText; readonly analyze: boolean }
  /** Without a `file`, the bytes come back as events. */
  | { readonly kind: 'save'; readonly sql: SqlText; readonly settings: SaveSettings; readonly file?: FileSpec }
  | { readonly kind: 'load'; readonly table: string; readonly mode: LoadMode; readonly spec: LoadSpec }
  | { readonly kind: 'schema'; readonly withViews: boolean }
  | { readonly kind: 'rules'; readonly relation: string }
  | { readonly kind: 'stats' }
  | { readonly kind: 'defineFunction'; readonly definition: FunctionRequest }
  /** Their paths are absolute. */
  | { readonly kind: 'openFolder' | 'backup'; readonly path: string }
  | { readonly kind: 'checkpoint' }
  | { readonly kind: 'openScope' }
  /** It lasts until its commit, which is an input. Cancelling it rolls it back. */
  | { readonly kind: 'transaction'; readonly readOnly: boolean }
  | { readonly kind: 'claimSession' }
  | { readonly kind: 'close' }
  | { readonly kind: 'setMemoryLimit'; readonly bytes: number }
  | { readonly kind: 'retune'; readonly joinMode: JoinMode; readonly tuning: Tuning }
  | { readonly kind: 'killWorker'; readonly index: number };

export interface ResultColumn {
  readonly name: string;
  readonly type: SqlType;
}

export interface Rows {
  readonly columns: readonly ResultColumn[];
  readonly batches: readonly RowBatch[];
}

/** The end of a result: whatever no `rows` event has carried. */
export interface LastRows extends Rows {
  readonly affectedRows?: number;
  /** Whether any of the statements, the last or another, was a write. */
  readonly hasWritten: boolean;
}

/**
 * A table or view, as `db.schema()` lists it.
 *
 * @example
 * const views = (await db.schema()).filter((relation) => relation.kind === 'view');
 */
export interface RelationInfo {
  readonly name: string;
  readonly kind: 'table' | 'view';
  readonly columns: readonly {
    readonly name: string;
    readonly type: string;
    readonly notNull: boolean;
    /** What gives it a value when an insert does not. */
    readonly filledBy?: 'default' | 'serial' | 'identity';
  }[];
  /** Absent for a view. */
  readonly rowCount?: number;
}

export type NamedRule = readonly [name: string, text: string];

/** What a table's definition says besides its columns, in SQL's words. A view has only its `query`. */
export interface RulesInfo {
  /** By column, as are `keyColumns`, each of which is `primary` or `unique`. */
  readonly defaults: readonly NamedRule[];
  readonly keyColumns: readonly NamedRule[];
  readonly constraints: readonly NamedRule[];
  readonly indexes: readonly NamedRule[];
  /** By the table that has the foreign key. */
  readonly referencedBy: readonly NamedRule[];
  readonly query?: string;
}

/**
 * What a load made.
 *
 * @example
 * const { rowCount, notes } = await db.load('orders', './orders.csv');
 */
export interface LoadResult {
  /** The rows that this load stored. */
  readonly rowCount: number;
  readonly columns: { readonly name: string; readonly type: string }[];
  /** What was guessed or skipped. */
  readonly notes: string[];
}

/**
 * What the database holds and does at this moment.
 *
 * @example
 * const { tableBytes, queued } = await db.stats();
 */
export interface Stats {
  readonly tableBytes: number;
  /** The heaps and unfinished results of running queries. */
  readonly queryBytes: number;
  /** Heaps kept warm for the next query. They are given up when anything else needs the memory. */
  readonly idleBytes: number;
  readonly memoryLimit: number;
  readonly running: number;
  /** Queries that wait for memory or cores, and writes that wait for earlier writes. */
  readonly queued: number;
  readonly workers: number;
}

/**
 * How far a query has come. It runs as a series of steps, whose number is not known ahead.
 *
 * @example
 * await db.query(text, [], { onProgress: ({ step, fraction }) => console.log(step, fraction) });
 */
export interface QueryProgress {
  /** The current step, from 1. */
  readonly step: number;
  /** The share of that step that is done, from 0 to 1. */
  readonly fraction: number;
  /** Result rows so far. */
  readonly rows: number;
  readonly elapsedMs: number;
}

/** What each kind of request answers. */
export interface Answers extends ClusterAnswers {
  readonly query: LastRows;
  readonly stream: LastRows;
  readonly explain: Explanation;
  readonly save: { readonly rowCount: number };
  readonly load: LoadResult;
  readonly schema: readonly RelationInfo[];
  readonly rules: RulesInfo;
  readonly stats: Stats;
  readonly defineFunction: undefined;
  readonly openFolder: undefined;
  readonly backup: undefined;
  readonly checkpoint: undefined;
  readonly openScope: number;
  readonly transaction: undefined;
  readonly claimSession: undefined;
  readonly close: undefined;
  readonly setMemoryLimit: undefined;
  readonly retune: undefined;
  readonly killWorker: undefined;
}

/** What the calling thread tells a call that is under way. */
export type CallInput =
  | ClusterInput
  /** The reader of a stream has taken this many bytes. */
  | { readonly kind: 'taken'; readonly bytes: number }
  | { readonly kind: 'part'; readonly part: LoadPart }
  | { readonly kind: 'endOfParts' }
  | { readonly kind: 'commit' };

export type ToUm =
  | {
      readonly kind: 'call';
      readonly slot: number;
      readonly session: number;
      readonly request: Request;
      /** Made in the callback of a transaction on the session, which a write would wait for. */
      readonly isInsideWrite?: true;
    }
  | { readonly kind: 'cancel'; readonly slot: number }
  | { readonly kind: 'input'; readonly slot: number; readonly input: CallInput };

/** What the UM tells the calling thread about a call that is under way. */
export type CallEvent =
  | ClusterEvent
  | ({ readonly kind: 'rows' } & Rows)
  /** The next bytes of a save to a stream. */
  | { readonly kind: 'bytes'; readonly bytes: Uint8Array }
  /** The query starts again, so forget its rows. */
  | { readonly kind: 'rewind' }
  | { readonly kind: 'queryProgress'; readonly progress: QueryProgress }
  | { readonly kind: 'loadProgress'; readonly progress: LoadProgress }
  /** Send one more part of the load's source. */
  | { readonly kind: 'pull' }
  /** The transaction has its turn, and takes calls under this session. */
  | { readonly kind: 'begun'; readonly session: number }
  /** The transaction has been idle this long and a write waits for it, so roll it back. */
  | { readonly kind: 'abandoned'; readonly limitMs: number };

/** A call ends with one `done` or `failed`, and only then may its slot be used again. */
export type FromUm =
  | { readonly kind: 'event'; readonly slot: number; readonly event: CallEvent }
  | { readonly kind: 'done'; readonly slot: number; readonly answer: unknown }
  | { readonly kind: 'failed'; readonly slot: number; readonly failure: Failure };
