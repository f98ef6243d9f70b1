import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { program } from 'commander';
import { lineitemFile } from './files.ts';
import type { AppendMeasure, LoadMeasure, Trial } from './trial.ts';

const SUITES = ['csv', 'parquet', 'objects', 'appends'];
/** The most that a load may take, as a multiple of DuckDB's time. */
const RATIO_TARGETS: Readonly<Record<string, number>> = { csv: 1.5, parquet: 2, objects: 1 };

const { scale, rounds, only } = program
  .name('npm run bench:load --')
  .option('--scale <n>', 'the TPC-H scale of the files, and the millions of objects', Number, 1)
  .option('--rounds <n>', 'timed loads of each kind', Number, 3)
  .option('--only <list>', `some of ${SUITES.join(',')}`, (list) => list.split(','), SUITES)
  .parse()
  .opts<{ scale: number; rounds: number; only: string[] }>();

/** Each trial has a process of its own, so that it starts cold and its peak memory is its own. */
function measure<Measure>(trial: Trial): Measure {
  const script = fileURLToPath(new URL('trial.ts', import.meta.url));
  return JSON.parse(execFileSync(process.execPath, [...process.execArgv, script, JSON.stringify(trial)]).toString());
}

/** Runs the trials in turn, and gives the median round of each, with the highest peak of any round. */
function medians(trials: readonly Trial[]): LoadMeasure[] {
  const all = Array.from({ length: rounds }, () => trials.map(measure<LoadMeasure>));
  return trials.map((_, index) => {
    const measures = all.map((round) => round[index]).sort((a, b) => a.ms - b.ms);
    return { ...measures[rounds >> 1], peakBytes: Math.max(...measures.map(({ peakBytes = 0 }) => peakBytes)) };
  });
}

function report(figure: string, value: number, most: number, digits: number): void {
  const verdict = value <= most ? 'met' : 'MISSED';
  console.log(
    `  ${figure.padEnd(44)}${value.toFixed(digits).padStart(7)}  at most ${most.toFixed(digits)}: ${verdict}`,
  );
}

function compare(suite: string, title: string, whole: Omit<Trial, 'engine'>, tenth: Omit<Trial, 'engine'>): number {
  const [quoin, duck, small] = medians([
    { ...whole, engine: 'quoin' },
    { ...whole, engine: 'duckdb' },
    { ...tenth, engine: 'quoin' },
  ]);
  if (quoin.checksum !== duck.checksum) {
    throw new Error(`${title}: Quoin has ${quoin.checksum}, DuckDB ${duck.checksum}.`);
  }
  const { tableBytes = 0, peakBytes = 0 } = quoin;
  console.log(`${title}: Quoin ${quoin.ms.toFixed(0)} ms, DuckDB ${duck.ms.toFixed(0)} ms`);
  report("time over DuckDB's", quoin.ms / duck.ms, RATIO_TARGETS[suite], 2);
  report('time over that of a tenth of the rows', quoin.ms / small.ms, 12, 1);
  report(
    `peak MB, for a table of ${Math.round(tableBytes / 1e6)} MB`,
    peakBytes / 1e6,
    (2 * tableBytes) / 1e6 + 200,
    0,
  );
  return quoin.ms;
}

for (const format of only.filter((suite) => suite === 'csv' || suite === 'parquet')) {
  const whole = await lineitemFile(scale, format, 'whole');
  const tenth = await lineitemFile(scale, format, 'tenth');
  const title = `lineitem from ${Math.round(statSync(whole).size / 1e6)} MB of ${format}`;
  compare(format, title, { kind: 'file', path: whole }, { kind: 'file', path: tenth });
}
if (only.includes('objects')) {
  const rows = Math.round(scale * 1e6);
  const title = `${rows} objects of ten fields`;
  const ms = compare('objects', title, { kind: 'objects', rows }, { kind: 'objects', rows: rows / 10 });
  report('ms for a million', ms / scale, 1000, 0);
}
if (only.includes('appends')) {
  const count = Math.round(scale * 1e4);
  const { firstMs, lastMs, appendedScanMs, wholeScanMs } = measure<AppendMeasure>({
    kind: 'appends',
    engine: 'quoin',
    rows: count * 100,
  });
  console.log(
    `${count} appends of 100 rows: the first ${firstMs.toFixed(2)} ms, a scan ${appendedScanMs.toFixed(2)} ms`,
  );
  report('the last appends over the first', lastMs / firstMs, 2, 2);
  report('the scan over that of a table loaded at once', appendedScanMs / wholeScanMs, 1.5, 2);
}
