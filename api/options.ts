import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { QuoinError } from '../core/errors.ts';
import type { JoinMode, QueryProgress, Settings, Tuning } from '../workers/protocol.ts';

/**
 * Options of `Database.open`.
 *
 * @example
 * const db = await Database.open({ workers: 2, memoryLimit: '2GB' });
 */
export interface DatabaseOptions {
  /** A folder that stores the database, and is created if it is missing. Without it, nothing touches the disk. */
  readonly path?: string | URL;
  /** PP threads. By default, the cores that the container grants; 0 runs everything at the UM. */
  readonly workers?: number;
  /** For tables and queries together: bytes, or text like `'2GB'`. By default, 80% of what the container grants. */
  readonly memoryLimit?: number | string;
  /** `'auto'` by default, which chooses by size. */
  readonly joinMode?: JoinMode;
  /** How many queries may wait for memory or cores before the next fails with `BUSY`. 5,000 by default. */
  readonly maxQueued?: number;
  /** How long a transaction may be idle before a write that waits has it rolled back. 10,000 by default. */
  readonly idleTransactionMs?: number;
  /** For Quoin's own tests. It may change in any release. */
  readonly tuning?: Tuning;
}

/**
 * Options of `query` and `stream`.
 *
 * @example
 * await db.query(untrustedSql, [], { readOnly: true, timeoutMs: 2000, signal });
 */
export interface QueryOptions {
  /** Aborting it stops the query, which rejects with `CANCELLED`. */
  readonly signal?: AbortSignal;
  /** Counted from the call, time in the queue included. The query then rejects with `TIMEOUT`. */
  readonly timeoutMs?: number;
  /** Refuses any statement that would change the database, with `READ_ONLY`. */
  readonly readOnly?: boolean;
  readonly onProgress?: (progress: QueryProgress) => void;
}

/**
 * Options of `explain`.
 *
 * @example
 * const { root } = await db.explain('select count(*) from orders', [], { analyze: true });
 */
export interface ExplainOptions extends QueryOptions {
  /** Runs the query, and adds actual rows and times. */
  readonly analyze?: boolean;
}

/**
 * Options of `transaction` and `begin`.
 *
 * @example
 * await db.transaction(async (tx) => tx.query('delete from orders'), { timeoutMs: 2000 });
 */
export interface TransactionOptions {
  /** Aborting it rolls the transaction back, with `CANCELLED`. */
  readonly signal?: AbortSignal;
  /** For the whole transaction, the wait for its turn included. It is then rolled back, with `TIMEOUT`. */
  readonly timeoutMs?: number;
  /** Its calls all see one snapshot and cannot write. It waits for no writer, and none waits for it. */
  readonly readOnly?: boolean;
}

/** What an option must be, in words and as a test. */
export type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];
export type Rules<Options> = Readonly<Record<keyof Options, Rule>>;

const MAX_WORKERS = 256;
const DEFAULT_MAX_QUEUED = 5000;
const DEFAULT_IDLE_TRANSACTION_MS = 10_000;
const BYTE_UNITS = 'kmgt';

export const BOOLEAN_RULE: Rule = ['true or false', (value) => typeof value === 'boolean'];

export function oneOf(choices: readonly string[]): Rule {
  return [`one of ${choices.map((choice) => `"${choice}"`).join(', ')}`, (value) => choices.includes(value as string)];
}

function wholeNumberUpTo(max: number): Rule {
  const accepts = (value: unknown): boolean => Number.isInteger(value) && Number(value) >= 0 && Number(value) <= max;
  return [`a whole number from 0 to ${max}`, accepts];
}

/** By shape, since a signal may come from a polyfill or from another realm. */
function isSignal(value: unknown): boolean {
  const signal = value as AbortSignal | null;
  return typeof signal?.addEventListener === 'function' && typeof signal.removeEventListener === 'function';
}

const A_FOLDER = "a folder's path, or its file: URL";

export function isPath(value: unknown): value is string | URL {
  if (value instanceof URL)
    return (
      value.protocol === 'file:' && (value.host === '' || process.platform === 'win32') && !/%2f/i.test(value.pathname)
    );
  return typeof value === 'string' && value !== '' && !value.includes('\0');
}

/** An absolute path, which still means that folder if the process changes its own. */
export function folderOf(path: unknown): string {
  if (!isPath(path)) throw new QuoinError('INPUT', `The path must be ${A_FOLDER}, not ${describe(path)}.`);
  return resolve(path instanceof URL ? fileURLToPath(path) : path);
}

export const DATABASE_RULES: Rules<DatabaseOptions> = {
  path: [A_FOLDER, isPath],
  workers: wholeNumberUpTo(MAX_WORKERS),
  memoryLimit: ["a positive number of bytes, or text like '512MB' or '2GB'", (value) => bytesOf(value) >= 1],
  joinMode: oneOf(['auto', 'distributed', 'centralized']),
  maxQueued: wholeNumberUpTo(50_000),
  idleTransactionMs: ['a positive number of milliseconds', (value) => typeof value === 'number' && value > 0],
  tuning: ['an object', (value) => typeof value === 'object' && value !== null],
};

export const QUERY_RULES: Rules<QueryOptions> = {
  signal: ['an AbortSignal', isSignal],
  timeoutMs: ['a number of milliseconds, not negative', (value) => typeof value === 'number' && value >= 0],
  readOnly: BOOLEAN_RULE,
  onProgress: ['a function', (value) => typeof value === 'function'],
};
export const EXPLAIN_RULES: Rules<ExplainOptions> = { ...QUERY_RULES, analyze: BOOLEAN_RULE };
export const TRANSACTION_RULES: Rules<TransactionOptions> = {
  signal: QUERY_RULES.signal,
  timeoutMs: QUERY_RULES.timeoutMs,
  readOnly: BOOLEAN_RULE,
};

/**
 * Throws INPUT for an unknown option or a bad value. An option that is undefined counts as not given.
 * `prefix` goes before the names of nested options, as in `csv.quote`.
 */
export function checkOptions<Options>(given: unknown, rules: Rules<Options>, prefix = ''): Partial<Options> {
  if (given === undefined) return {};
  if (typeof given !== 'object' || given === null || Array.isArray(given)) {
    throw new QuoinError('INPUT', `The options must be an object, not ${describe(given)}.`);
  }
  for (const name in given) {
    if (!Object.hasOwn(rules, name)) {
      if (!Object.hasOwn(given, name)) continue;
      const known = Object.keys(rules).join(', ');
      throw new QuoinError('INPUT', `Unknown option ${JSON.stringify(prefix + name)}. The options here are: ${known}.`);
    }
    const [expected, accepts] = rules[name as keyof Options];
    const value = given[name as keyof object];
    if (value !== undefined && !accepts(value)) {
      // An array or object may be at fault for what it holds.
      const isRightKind = typeof value === 'object' && expected.includes(describe(value));
      const found = isRightKind ? '' : `, not ${describe(value)}`;
      throw new QuoinError('INPUT', `The option ${prefix}${name} must be ${expected}${found}.`);
    }
  }
  return given;
}

export function settingsOf(options: unknown): Settings {
  const { path, workers, memoryLimit, joinMode, maxQueued, idleTransactionMs, tuning } = checkOptions(
    options,
    DATABASE_RULES,
  );
  return {
    path: path === undefined ? undefined : folderOf(path),
    workers,
    memoryLimit: memoryLimit === undefined ? undefined : bytesOf(memoryLimit),
    joinMode: joinMode ?? 'auto',
    maxQueued: maxQueued ?? DEFAULT_MAX_QUEUED,
    idleTransactionMs: idleTransactionMs ?? DEFAULT_IDLE_TRANSACTION_MS,
    tuning: tuning ?? {},
  };
}

/** `MB` counts in thousands and `MiB` in 1,024s. NaN for anything that is not a size. */
function bytesOf(size: unknown): number {
  if (typeof size === 'number') return Math.min(Math.floor(size), Number.MAX_SAFE_INTEGER);
  const match = typeof size === 'string' && /^(\d+(?:\.\d+)?) *(?:([kmgt])(i)?)?b?$/.exec(size.trim().toLowerCase());
  if (!match) return Number.NaN;
  const [, amount, unit, binary] = match;
  return bytesOf(Number(amount) * (binary ? 1024 : 1000) ** (unit ? BYTE_UNITS.indexOf(unit) + 1 : 0));
}

/** A short, safe rendering of a bad argument. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  return Array.isArray(value) ? 'an array' : 'an object';
}
