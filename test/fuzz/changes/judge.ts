/** Puts statements to both engines, in or out of transactions, and compares what they answer. */

import { type Database, QuoinError, type Transaction } from '../../../dist/api/index.js';
import type { Postgres } from '../../support/postgres.ts';
import { type Answer, answerOfTexts, differenceOf, postgresAnswer, quoinAnswer } from '../answers.ts';
import { render } from '../sql-tree.ts';
import type { Outcome } from '../trial.ts';
import { contentsOf, type Statement, type Table } from './schema.ts';

const TIMEOUT_MS = 20_000;
const AGREED: Outcome = { kind: 'agreed', detail: '' };
const NO_ROWS: Answer = { types: [], rows: [] };

type PostgresError = Error & Partial<Record<'code' | 'constraint' | 'table' | 'column', string>>;

export interface Verdict extends Outcome {
  readonly succeeded: boolean;
  /** PostgreSQL has run it more than once, and so has drawn more numbers. */
  readonly wasRetried?: boolean;
}

export class Judge {
  /** What Quoin was asked to change, as a script. */
  readonly history: string[] = [];
  private readonly transactions: Transaction[] = [];

  constructor(
    public database: Database,
    private readonly postgres: Postgres,
  ) {}

  private get current(): Database {
    return this.transactions.at(-1) ?? this.database;
  }

  private get depth(): number {
    return this.transactions.length;
  }

  async run(statement: Statement): Promise<Verdict> {
    const { sql, ending } = statement;
    const body = render(sql, 'postgres').text;
    const [actual, expected] = await Promise.all([
      this.askQuoin(statement).catch(asError),
      this.askPostgres(body, ending).catch(asError),
    ]);
    const succeeded = !(expected instanceof Error);
    const outcome = outcomeOf(expected, actual);
    if (outcome === AGREED && (!succeeded || body.startsWith('select'))) this.history.push(`-- ${this.history.pop()}`);
    if (outcome === AGREED || succeeded || !(actual instanceof QuoinError)) return { ...outcome, succeeded };
    const hasFault = await this.hasFault(statement, expected, actual);
    const undetermined: Outcome = {
      kind: 'skipped',
      detail: `(not judged) ${(expected as PostgresError).code} hides whether PostgreSQL would find ${actual.sqlState}`,
    };
    return { ...(hasFault === undefined ? undetermined : hasFault ? AGREED : outcome), succeeded, wasRetried: true };
  }

  /** A statement about savepoints, which cannot be wrapped in one. */
  async control(text: string): Promise<void> {
    this.history.push(`${text};`);
    await Promise.all([this.current.query(text), this.postgres.run(text)]);
  }

  /** Inside a transaction, PostgreSQL gets a savepoint. */
  async begin(): Promise<void> {
    this.history.push('-- begin()');
    await this.postgres.run(this.depth === 0 ? 'begin' : `savepoint inner${this.depth}`);
    this.transactions.push(await this.current.begin());
  }

  async end(ending: 'commit' | 'rollback'): Promise<Verdict> {
    this.history.push(`-- ${ending}()`);
    const [transaction] = this.transactions.splice(-1);
    const inner = `${ending === 'rollback' ? `rollback to inner${this.depth}; ` : ''}release inner${this.depth}`;
    const [actual, expected] = await Promise.all(
      [transaction[ending](), this.postgres.run(this.depth === 0 ? ending : inner)].map((done) =>
        done.then(() => NO_ROWS, asError),
      ),
    );
    return { ...outcomeOf(expected, actual), succeeded: !(expected instanceof Error) };
  }

  async close(): Promise<void> {
    while (this.depth > 0) await this.end('rollback');
  }

  /** Also notes each table's rows, from which later statements take their keys. */
  async compareContents(tables: Iterable<Table>): Promise<Outcome> {
    for (const table of tables) {
      const query = contentsOf(table);
      const [actual, texts] = await Promise.all([
        this.current.query(query).then(quoinAnswer).catch(asError),
        this.postgres.texts(`${query} order by id`),
      ]);
      table.rows = texts.rows.map((row) => Object.fromEntries(table.columns.map(({ name }, at) => [name, row[at]])));
      const outcome = outcomeOf(answerOfTexts(texts), actual);
      if (outcome !== AGREED) return { ...outcome, detail: `In ${table.name}: ${outcome.detail}` };
    }
    return AGREED;
  }

  private async askQuoin({ sql, ending, load }: Statement): Promise<Answer> {
    if (load) {
      this.history.push(`-- load ${JSON.stringify(load)};`);
      const { rowCount } = await this.current.load(load.table, load.rows, {
        mode: 'append',
        onConflict: load.onConflict,
      });
      return { ...NO_ROWS, affectedRows: rowCount };
    }
    // A text of several statements takes no parameters.
    const { text, parameters } = render(ending ? `begin; ${render(sql, 'postgres').text}; ${ending}` : sql, 'quoin');
    this.history.push(`${text};${parameters.length > 0 ? ` -- ${JSON.stringify(parameters)}` : ''}`);
    const result = await this.current.query(text, parameters, { timeoutMs: TIMEOUT_MS });
    return ending ? NO_ROWS : quoinAnswer(result);
  }

  /** In Quoin a failed statement leaves its transaction as it was. */
  private async askPostgres(text: string, ending: Statement['ending']): Promise<Answer> {
    const { postgres } = this;
    if (this.depth === 0 && !ending) return postgresAnswer(postgres, text);
    await postgres.run(ending ? 'begin' : 'savepoint attempt');
    try {
      const answer = await postgresAnswer(postgres, text);
      await postgres.run(ending ?? 'release attempt');
      return ending ? NO_ROWS : answer;
    } catch (error) {
      await postgres.run(ending ? 'rollback' : 'rollback to attempt; release attempt');
      throw error;
    }
  }

  /**
   * Of several faults, an engine may meet any first. So PostgreSQL is asked whether it finds Quoin's too: in one row
   * alone, or once the constraints that it names before are dropped. Undefined if one of those cannot be.
   */
  private async hasFault(statement: Statement, first: PostgresError, fault: QuoinError): Promise<boolean | undefined> {
    const findings: (boolean | undefined)[] = [];
    for (const sql of [statement.sql, ...(statement.rowByRow ?? [])]) {
      const checksDeferred = this.depth === 0 && statement.ending !== 'rollback';
      const text = `${render(sql, 'postgres').text}${checksDeferred ? '; set constraints all immediate' : ''}`;
      const lifts: string[] = [];
      for (;;) {
        const error = await this.tryOut([...lifts, text].join('; '));
        if (error && isSameFault(error, fault)) return true;
        const lift = error && liftOf(error, fault);
        if (lift && !lifts.includes(lift)) lifts.push(lift);
        else {
          findings.push(error && lifts.length > 0 ? undefined : false);
          break;
        }
      }
    }
    return isRowFault(first.code) && isRowFault(fault.sqlState) && findings.includes(undefined) ? undefined : false;
  }

  private async tryOut(text: string): Promise<PostgresError | undefined> {
    const error = await this.postgres
      .run(`${this.depth === 0 ? 'begin' : 'savepoint attempt'}; ${text}`)
      .then(() => undefined, asError);
    await this.postgres.run(this.depth === 0 ? 'rollback' : 'rollback to attempt; release attempt');
    return error;
  }
}

function asError(error: Error): Error {
  return error;
}

function isRowFault(sqlState = ''): boolean {
  return /^2[13]/.test(sqlState);
}

/** A key takes its foreign keys with it, which must not happen to the one that is sought. */
function liftOf({ code, constraint, table, column }: PostgresError, sought: QuoinError): string | undefined {
  if (code === '23502') return `alter table ${table} alter ${column} drop not null`;
  if (!constraint) return undefined;
  const reach = sought.message.includes('foreign key') ? 'restrict' : 'cascade';
  return `alter table ${table} drop constraint if exists ${constraint} ${reach}; drop index if exists ${constraint} ${reach}`;
}

function isSameFault({ code, constraint }: PostgresError, actual: QuoinError): boolean {
  return code === actual.sqlState && constraint === actual.constraint;
}

function outcomeOf(expected: Answer | PostgresError, actual: Answer | Error): Outcome {
  if (!(expected instanceof Error)) {
    if (actual instanceof Error) return { kind: 'failed', detail: actual.message };
    const difference = differenceOf(expected, actual, false);
    return difference ? { kind: 'differed', detail: difference } : AGREED;
  }
  if (actual instanceof QuoinError && isSameFault(expected, actual)) return AGREED;
  const own = actual instanceof QuoinError ? `${actual.sqlState} ${actual.message.split('\n')[0]}` : 'no error';
  return { kind: 'differed', detail: `PostgreSQL: ${expected.code} ${expected.message}. Quoin: ${own}` };
}
