/** Runs generated queries on Quoin and PostgreSQL, and shrinks one on which they differ. */

import { Database, QuoinError, type Result } from '../../dist/api/index.js';
import { OPTIONAL_REWRITES } from '../../dist/planner/optimize.js';
import { FAST_PATHS, SIZE_THRESHOLDS } from '../../dist/planner/physical/fast-paths.js';
import { type Postgres, rowDifference } from '../support/postgres.ts';
import type { GeneratedQuery } from './queries.ts';
import type { Random } from './random.ts';
import { render, simplerThan } from './sql-tree.ts';
import { setupOf, type Table } from './tables.ts';

export type Settings = NonNullable<Parameters<typeof Database.open>[0]>;

export function randomSettings(random: Random): Settings {
  const disabledShare = random.pick([0, 0, 0.15, 0.5]);
  const off = [...OPTIONAL_REWRITES, ...FAST_PATHS].filter(() => random.chance(disabledShare));
  return {
    workers: random.pick([0, 1, 2]),
    joinMode: random.pick(['centralized', 'distributed'] as const),
    tuning: {
      disabled: [...off, ...(random.chance(0.6) ? [SIZE_THRESHOLDS] : [])],
      vectorSize: random.pick([undefined, undefined, 1, 2, 3, 7]),
      shares: random.pick([undefined, undefined, undefined, 2, 4]),
    },
  };
}

/** `skipped` means that PostgreSQL raised an error. */
export type Outcome = { readonly kind: 'agreed' | 'skipped' | 'differed' | 'failed'; readonly detail: string };

const TIMEOUT_MS = 20_000;

/** Both engines, holding the same tables. */
export class Trial {
  private tables: readonly Table[] = [];

  private constructor(
    private readonly quoin: Database,
    private readonly postgres: Postgres,
    private readonly settings: Settings,
  ) {}

  static async open(postgres: Postgres, settings: Settings): Promise<Trial> {
    return new Trial(await Database.open(settings), postgres, settings);
  }

  close(): Promise<void> {
    return this.quoin.close();
  }

  async load(tables: readonly Table[]): Promise<void> {
    this.tables = tables;
    await Promise.all([this.quoin.query(setupOf(tables)), this.postgres.run(setupOf(tables))]);
  }

  async run({ sql, isOrdered }: GeneratedQuery): Promise<Outcome> {
    const expected = await this.postgres.arrays(render(sql, 'postgres')).catch((error: Error) => error);
    if (expected instanceof Error) return { kind: 'skipped', detail: expected.message };
    try {
      const result = await this.quoin.query(render(sql, 'quoin'), [], { timeoutMs: TIMEOUT_MS });
      const difference = rowDifference(expected, comparableRows(result), isOrdered);
      return difference ? { kind: 'differed', detail: difference } : { kind: 'agreed', detail: '' };
    } catch (error) {
      if (!(error instanceof QuoinError)) throw error;
      return { kind: 'failed', detail: `${error.code}: ${error.message.split('\n')[0]}` };
    }
  }

  /** A script that shows the same fault with as little SQL and data as could be found in `maxRuns` runs. */
  async shrink(query: GeneratedQuery, fault: Outcome, maxRuns = 1500): Promise<string> {
    let smallest = query;
    let latest = fault;
    let runs = 0;
    const showsFault = async (candidate: GeneratedQuery): Promise<boolean> => {
      runs++;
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

    const text = render(smallest.sql, 'quoin');
    const original = this.tables;
    let tables = original.filter(({ name }) => text.includes(`${name} `));
    for (const at of tables.keys()) {
      for (let row = tables[at].rows.length - 1; row >= 0; row--) {
        const fewer = tables.with(at, { ...tables[at], rows: tables[at].rows.toSpliced(row, 1) });
        await this.load(fewer);
        if (await showsFault(smallest)) tables = fewer;
      }
    }
    await this.load(original);
    return [`-- ${latest.detail}`, `-- ${JSON.stringify(this.settings)}`, setupOf(tables), `${text};`].join('\n');
  }
}

function codeOf({ detail }: Outcome): string {
  return detail.split(':')[0];
}

/** The rows in the forms that the PostgreSQL wrapper gives, which has no error for a number beyond 2^53. */
function comparableRows(result: Result): unknown[][] {
  const convert = (value: unknown, column: number): unknown => {
    const { type } = result.columns[column];
    if (value === null) return null;
    if (type === 'BIGINT' || type.startsWith('DECIMAL')) return Number(value);
    return type === 'TIMESTAMP' ? new Date(`${String(value).replace(' ', 'T')}Z`) : value;
  };
  return result.arrays({ exact: true }).map((row) => row.map(convert));
}
