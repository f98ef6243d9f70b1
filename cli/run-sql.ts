import { fstatSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { type QueryOptions, type QueryProgress, QuoinError, renderProfile } from '../api/index.ts';
import { type Queryable, rethrowWithAdvice } from './advice.ts';
import { type FormatOptions, type Formatter, formatterFor, type OutputFormatName } from './output/formats.ts';
import { checkRoomToPrint } from './output/room.ts';
import { textOf } from './output/values.ts';
import { type Progress, withProgress } from './progress.ts';
import { counted, print, remark } from './terminal.ts';

export interface OutputFlags extends FormatOptions {
  readonly format?: OutputFormatName;
  /** In milliseconds. */
  readonly timeout?: number;
}

function optionsOf(progress: Progress, signal: AbortSignal, timeoutMs?: number): QueryOptions {
  const onProgress = ({ step, fraction, rows }: QueryProgress): void =>
    progress.update(`Running step ${step}${rows > 0 ? `: ${counted(rows, 'row')}` : ''}`, fraction);
  return { signal, timeoutMs, onProgress };
}

/** Streams a result to standard output. For a write, it returns the rows affected. */
export function printResult(
  db: Queryable,
  sql: string,
  flags: OutputFlags,
  signal: AbortSignal,
): Promise<number | undefined> {
  const format = flags.format ?? (process.stdout.isTTY ? 'table' : 'csv');
  const toFile = fstatSync(process.stdout.fd).isFile();
  return withProgress('Running', async (progress) => {
    const emit = async (text: string): Promise<void> => {
      if (text === '') return;
      // Unlike a file, the reader of a pipe may be writing to the same terminal as the bar.
      if (!toFile) progress.stop();
      await print(text);
    };
    let formatter: Formatter | undefined;
    let rowCount = 0;
    let keptBytes = 0;
    let affectedRows: number | undefined;
    for await (const batch of db.stream(sql, [], optionsOf(progress, signal, flags.timeout))) {
      const { columns } = batch;
      ({ affectedRows } = batch);
      if (columns.length === 0) return affectedRows;
      if (!formatter) {
        formatter = await formatterFor(format, columns, flags);
        await emit(formatter.header);
      }
      rowCount += batch.rowCount;
      if (formatter.rowsWanted === 0) continue;
      const rows = batch.arrays({ exact: true }).slice(0, formatter.rowsWanted);
      const texts = rows.map((row) => row.map((value, index) => textOf(value, columns[index])));
      // Only a table keeps its rows, to measure its columns.
      keptBytes = checkRoomToPrint(texts, format === 'table' ? keptBytes : 0);
      await emit(formatter.rows(texts));
    }
    progress.stop();
    await emit(formatter?.footer(rowCount) ?? '');
    return affectedRows;
  }).catch((error: unknown) => rethrowWithAdvice(db, sql, error));
}

export async function saveResult(
  db: Queryable,
  path: string,
  sql: string,
  flags: OutputFlags & Pick<QueryOptions, 'readOnly'>,
  signal: AbortSignal,
): Promise<void> {
  const { timeout, escapeFormulas, readOnly } = flags;
  const { rowCount } = await withProgress('Running', (progress) =>
    db.save(path, sql, [], { ...optionsOf(progress, signal, timeout), escapeFormulas, readOnly }),
  ).catch((error: unknown) => rethrowWithAdvice(db, sql, error));
  remark(`Wrote ${counted(rowCount, 'row')} to ${path}.`);
}

/** Runs a query once more, analyzed, and writes its picture. */
export async function saveProfile(
  db: Queryable,
  path: string,
  page: { sql: string; title?: string },
  signal: AbortSignal,
): Promise<void> {
  const explanation = await withProgress('Profiling', (progress) =>
    db.explain(page.sql, [], { ...optionsOf(progress, signal), analyze: true }),
  );
  await writeFile(path, await renderProfile(explanation, page)).catch((cause: Error) => {
    throw new QuoinError('INPUT', `Cannot write ${path}: ${cause.message}`, { cause });
  });
  remark(`Wrote the profile to ${path}.`);
}
