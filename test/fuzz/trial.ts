/** Runs generated queries on Quoin and PostgreSQL, and shrinks one on which they differ. */

import { hooksOf } from '../../dist/api/hooks.js';
import { Database, type QuoinError } from '../../dist/api/index.js';
import { outlineOfText } from '../../planner/prepare/text-families.ts';
import type { Postgres } from '../support/postgres.ts';
import { type Answer, differenceOf, postgresAnswer, quoinAnswer } from './answers.ts';
import type { GeneratedQuery } from './queries.ts';
import type { Settings } from './rounds.ts';
import { render, type Sql, simplerThan, statementsOf } from './sql-tree.ts';
import { setupOf, type Table } from './tables.ts';

/** `skipped` means that PostgreSQL raised an error, or that the query is too large to put to it. */
export type Outcome = { readonly kind: 'agreed' | 'skipped' | 'differed' | 'failed'; readonly detail: string };

// Joins of joins now and then try billions of pairs, and PGlite cannot be interrupted.
const TIMEOUT_MS = 20_000;
const MAX_ROWS = 50_000;
const RELATIVES_EVERY = 4;
const MEMORY_LIMIT = '400MB';
const TOO_LARGE = new Error(`(not asked) the result has over ${MAX_ROWS} rows`);

/** Both engines, holding the same tables. */
export class Trial {
  private tables: readonly Table[] = [];
  private settings: Settings = { workers: 0, joinMode: 'auto', tuning: {} };
  /** By their number of workers. They are kept, since a new thread is slow for its first few thousand queries. */
  private readonly databases = new Map<number, Promise<Database>>();

  constructor(readonly postgres: Postgres) {}

  async close(): Promise<void> {
    for (const database of this.databases.values()) await (await database).close();
  }

  database(): Promise<Database> {
    const { workers } = this.settings;
    const database = this.databases.get(workers) ?? Database.open({ workers, memoryLimit: MEMORY_LIMIT });
    this.databases.set(workers, database);
    return database;
  }

  async prepare(settings: Settings, tables: readonly Table[]): Promise<void> {
    this.settings = settings;
    await hooksOf(await this.database()).retune(settings.joinMode, settings.tuning);
    await this.load(tables);
  }

  protected async load(tables: readonly Table[]): Promise<void> {
    this.tables = tables;
    if (tables.length === 0) return;
    await Promise.all([(await this.database()).query(setupOf(tables)), this.postgres.run(setupOf(tables))]);
  }

  async run({ sql, isOrdered }: GeneratedQuery): Promise<Outcome> {
    const statements = statementsOf(sql);
    const actual = await this.ask(statements).catch((error: Error) => error);
    if (actual === TOO_LARGE) return { kind: 'skipped', detail: TOO_LARGE.message };
    if (isQuoinError(actual) && actual.code === 'TIMEOUT') {
      return { kind: 'skipped', detail: `(not asked) Quoin took too long over ${render(sql, 'quoin').text}` };
    }
    const expected = await askPostgres(this.postgres, statements).catch((error: Error) => error);
    if (expected instanceof Error) return { kind: 'skipped', detail: expected.message };
    if (isQuoinError(actual)) return { kind: 'failed', detail: `${actual.code}: ${actual.message.split('\n')[0]}` };
    if (actual instanceof Error) throw actual;
    const difference = expected.map((answer, at) => differenceOf(answer, actual[at], isOrdered)).find(Boolean);
    return difference ? { kind: 'differed', detail: difference } : { kind: 'agreed', detail: '' };
  }

  protected async ask(statements: readonly Sql[]): Promise<Answer[]> {
    return askQuoin(await this.database(), statements);
  }

  /** A script that shows the same fault with as little SQL and data as could be found in `maxRuns` runs. */
  async shrink(query: GeneratedQuery, fault: Outcome, maxRuns = 600): Promise<string> {
    let smallest = query;
    let latest = fault;
    let runs = 0;
    const showsFault = async (candidate: GeneratedQuery): Promise<boolean> => {
      runs++;
      // A script cut down to one statement would write to the shared tables.
      if (statementsOf(candidate.sql).length === 1 && statementsOf(query.sql).length > 1) return false;
      const outcome = await this.run(candidate);
      const isSame = outcome.kind === fault.kind && (fault.kind === 'differed' || codeOf(outcome) === codeOf(fault));
      if (isSame) latest = outcome;
      return isSame;
    };

    // After a success the search resumes at the same place, since the steps before it have just failed.
    for (let resumeAt = 0, isSmaller = false; runs < maxRuns; ) {
      const next = [...simplerThan(smallest.sql)];
      while (resumeAt < next.length && !(await showsFault({ ...query, sql: next[resumeAt] }))) resumeAt++;
      if (resumeAt < next.length) [smallest, isSmaller] = [{ ...query, sql: next[resumeAt] }, true];
      else if (isSmaller) [resumeAt, isSmaller] = [0, false];
      else break;
    }

    const { text, parameters } = render(smallest.sql, 'quoin');
    const original = this.tables;
    let tables = original.filter(({ name }) => new RegExp(`\\b${name}\\b`).test(text));
    for (const at of tables.keys()) {
      for (let row = tables[at].rows.length - 1; row >= 0; row--) {
        const fewer = tables.with(at, { ...tables[at], rows: tables[at].rows.toSpliced(row, 1) });
        await this.load(fewer);
        if (await showsFault(smallest)) tables = fewer;
      }
    }
    await this.load(original);
    return [
      `-- ${latest.detail}`,
      `-- ${JSON.stringify({ ...this.settings, parameters })}`,
      setupOf(tables),
      `${text};`,
    ].join('\n');
  }
}

function codeOf({ detail }: Outcome): string {
  return detail.split(':')[0];
}

/** By name, since a test's cluster is not of the bundle that the database is. */
function isQuoinError(thrown: unknown): thrown is QuoinError {
  return thrown instanceof Error && thrown.name === 'QuoinError';
}

export async function answerFrom(database: Pick<Database, 'query'>, statement: Sql): Promise<Answer> {
  const { text, parameters } = render(statement, 'quoin');
  const result = await database.query(text, parameters, { timeoutMs: TIMEOUT_MS }).catch((error: unknown) => {
    throw isQuoinError(error) && error.message.includes('the result needs over') ? TOO_LARGE : error;
  });
  if (result.rowCount > MAX_ROWS) throw TOO_LARGE;
  return quoinAnswer(result);
}

/** Several statements write, so they get a scope that is thrown away. */
async function askQuoin(database: Database, statements: readonly Sql[]): Promise<Answer[]> {
  const scope = statements.length > 1 ? await database.scope() : undefined;
  if (!scope) await askRelatives(database, statements[0]);
  try {
    const answers: Answer[] = [];
    for (const statement of statements) answers.push(await answerFrom(scope ?? database, statement));
    return answers;
  } finally {
    await scope?.close();
  }
}

/** Before some queries come two with other literals, so that each is served by a binding made for different values. */
async function askRelatives(database: Database, statement: Sql): Promise<void> {
  const { text, parameters } = render(statement, 'quoin');
  const literals = text.length % RELATIVES_EVERY === 0 ? outlineOfText(text)?.literals : undefined;
  for (const step of literals ? [1, 2] : []) {
    const relative = literals?.reduceRight((changed, { token, index }) => {
      const other = token.replace(/\d(?=\D*$)/, (digit) => String((Number(digit) + step) % 10));
      const stays = (token.charCodeAt(token.length >> 1) + text.length / RELATIVES_EVERY) % 3 > 0;
      return stays ? changed : changed.slice(0, index) + other + changed.slice(index + token.length);
    }, text);
    await database
      .query(relative ?? text, parameters, { timeoutMs: 500, readOnly: true })
      .catch((error: QuoinError) => {
        if (error.code === 'INTERNAL') throw error;
      });
  }
}

async function askPostgres(postgres: Postgres, statements: readonly Sql[]): Promise<Answer[]> {
  if (statements.length > 1) await postgres.run('begin');
  try {
    const answers: Answer[] = [];
    for (const statement of statements)
      answers.push(await postgresAnswer(postgres, render(statement, 'postgres').text));
    return answers;
  } finally {
    if (statements.length > 1) await postgres.run('rollback');
  }
}
