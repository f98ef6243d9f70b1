import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import type { Database } from '../../dist/api/index.js';
import { Postgres } from '../support/postgres.ts';
import { SUITES } from './suites.ts';

interface SltRecord {
  readonly line: number;
  readonly sql: string;
  /** A letter for each column. A statement has none. */
  readonly types?: string;
  readonly sort?: string;
  readonly expected: readonly string[];
}

export interface SltOutcome {
  passed: number;
  /** Records that PostgreSQL does not pass either. */
  excused: number;
  readonly failures: string[];
}

export function sltFiles(): string[] {
  return readdirSync(`${SUITES}slt`).filter((name) => name.endsWith('.test'));
}

/** The records of a sqllogictest file that are meant for PostgreSQL. */
function readRecords(file: string): SltRecord[] {
  const records: SltRecord[] = [];
  let line = 1;
  for (const block of readFileSync(`${SUITES}slt/${file}`, 'utf8').split(/\r?\n\r?\n/)) {
    const all = block.split(/\r?\n/);
    const lines = all.filter((text) => text !== '' && !text.startsWith('#'));
    const start = lines.findIndex((text) => /^(query|statement) /.test(text));
    const isLeftOut = lines.slice(0, start).some((text) => /^(skipif postgresql|onlyif (?!postgresql))/.test(text));
    if (start >= 0 && !isLeftOut) {
      const [kind, types, sort] = lines[start].split(' ');
      const divider = lines.includes('----') ? lines.indexOf('----') : lines.length;
      const record = { line, sql: lines.slice(start + 1, divider).join('\n'), expected: lines.slice(divider + 1) };
      records.push(kind === 'query' ? { ...record, types, sort } : record);
    }
    line += all.length + 1;
  }
  return records;
}

function render(value: unknown, type: string): string {
  if (value === null) return 'NULL';
  if (type === 'I') return String(Math.trunc(Number(value)) + 0);
  return type === 'R' ? Number(value).toFixed(3) : String(value) || '(empty)';
}

function passes({ types = '', sort, expected }: SltRecord, rows: readonly unknown[][]): boolean {
  const lines = rows.map((row) => row.map((value, column) => render(value, types[column])).join('\n'));
  if (sort === 'rowsort') lines.sort();
  const values = lines.flatMap((text) => text.split('\n'));
  if (sort === 'valuesort') values.sort();
  const text = values.map((value) => `${value}\n`).join('');
  const hashed = `${values.length} values hashing to ${createHash('md5').update(text).digest('hex')}`;
  return expected[0] === hashed || expected.join('\n') === values.join('\n');
}

/** Runs every statement of a file and one query in `every`. PostgreSQL starts only when Quoin fails a record. */
export async function runSlt(database: Database, file: string, every: number): Promise<SltOutcome> {
  const outcome: SltOutcome = { passed: 0, excused: 0, failures: [] };
  const records = readRecords(file);
  const setup = records
    .filter(({ types }) => !types)
    .map(({ sql }) => sql)
    .join(';\n');
  const db = await database.scope();
  let judge: Postgres | undefined;
  try {
    await db.query(setup);
    for (const record of records.filter(({ types }) => types).filter((_, index) => index % every === 0)) {
      const problem = await db.query(record.sql, [], { timeoutMs: 20_000 }).then(
        (result) => (passes(record, result.arrays()) ? undefined : 'wrong rows'),
        (error) => `${error.code}: ${error.message}`,
      );
      if (!problem) {
        outcome.passed++;
        continue;
      }
      if (!judge) {
        judge = await Postgres.open();
        await judge.run(setup);
      }
      const isOwed = await judge.arrays(record.sql).then(
        (rows) => passes(record, rows),
        () => false,
      );
      if (isOwed || problem.startsWith('INTERNAL'))
        outcome.failures.push(`${file}:${record.line}: ${problem}\n${record.sql}`);
      else outcome.excused++;
    }
  } finally {
    await Promise.all([db.close(), judge?.close()]);
  }
  return outcome;
}
