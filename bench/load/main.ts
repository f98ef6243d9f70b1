import { execFileSync } from 'node:child_process';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { program } from 'commander';
import { Duck, quoteText, withTpchSources } from '../../test/support/duckdb.ts';
import type { Measure, Trial } from './trial.ts';

const SUITES = ['csv', 'parquet', 'objects', 'appends'];

const { scale, rounds, only } = program
  .name('npm run bench:load --')
  .option('--scale <n>', 'the TPC-H scale of the files, and the millions of objects', Number, 1)
  .option('--rounds <n>', 'timed loads of each kind', Number, 3)
  .option('--only <list>', `some of ${SUITES.join(',')}`, (list) => list.split(','), SUITES)
  .parse()
  .opts<{ scale: number; rounds: number; only: string[] }>();

/** Each trial has a process of its own, so that its peak memory is its own too. */
function measure(trial: Trial): Measure {
  const script = fileURLToPath(new URL('trial.ts', import.meta.url));
  return JSON.parse(execFileSync(process.execPath, [...process.execArgv, script, JSON.stringify(trial)]).toString());
}

/** Runs the trials in turn, and gives the median round of each. */
function medians(trials: readonly Trial[]): Measure[] {
  const all = Array.from({ length: rounds }, () => trials.map(measure));
  return trials.map((_, index) => all.map((round) => round[index]).sort((a, b) => a.ms - b.ms)[rounds >> 1]);
}

const megabytes = (bytes = 0): string => `${Math.round(bytes / 1e6)} MB`;

function compare(title: string, whole: Omit<Trial, 'engine'>, tenth: Omit<Trial, 'engine'>): void {
  const [quoin, duck, small] = medians([
    { ...whole, engine: 'quoin' },
    { ...whole, engine: 'duckdb' },
    { ...tenth, engine: 'quoin' },
  ]);
  if (quoin.checksum !== duck.checksum)
    throw new Error(`${title}: Quoin has ${quoin.checksum}, DuckDB ${duck.checksum}.`);
  console.log(
    `${title}: Quoin ${quoin.ms.toFixed(0)} ms, DuckDB ${duck.ms.toFixed(0)} ms, ratio ${(quoin.ms / duck.ms).toFixed(2)}; ` +
      `${(quoin.ms / small.ms).toFixed(1)} times a tenth of the rows; ` +
      `table ${megabytes(quoin.tableBytes)}, peak ${megabytes(quoin.peakBytes)} above the start`,
  );
}

async function compareFiles(formats: readonly string[]): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), 'quoin-load-'));
  const pathOf = (name: string, format: string): string => join(directory, `${name}.${format}`);
  try {
    const duck = await Duck.open();
    await withTpchSources(scale, async (table, source) => {
      if (table === 'lineitem') await duck.run(`create table lineitem as from ${source}`);
    });
    for (const format of formats) {
      await duck.run(`copy lineitem to ${quoteText(pathOf('whole', format))}`);
      await duck.run(`copy (from lineitem limit 10%) to ${quoteText(pathOf('tenth', format))}`);
    }
    duck.close();
    for (const format of formats) {
      const [whole, tenth] = ['whole', 'tenth'].map((name) => ({ kind: 'file' as const, path: pathOf(name, format) }));
      compare(`lineitem from ${megabytes((await stat(whole.path)).size)} of ${format}`, whole, tenth);
    }
  } finally {
    await rm(directory, { recursive: true });
  }
}

const formats = only.filter((suite) => suite === 'csv' || suite === 'parquet');
if (formats.length > 0) await compareFiles(formats);
if (only.includes('objects')) {
  const rows = Math.round(scale * 1e6);
  compare(`${rows} objects of ten fields`, { kind: 'objects', rows }, { kind: 'objects', rows: rows / 10 });
}
if (only.includes('appends')) {
  const rows = Math.round(scale * 1e4) * 100;
  console.log(`${rows / 100} appends of 100 rows: ${measure({ kind: 'appends', engine: 'quoin', rows }).summary}`);
}
