import { execFileSync } from 'node:child_process';
import { Argument, program } from 'commander';
import { kills, soak } from './endurance.ts';
import type { Benchmark, Settings } from './harness.ts';
import { cancel, concurrency, dispatch, fairness } from './latency.ts';
import { passes, replace, shapes, slowReader } from './memory.ts';

const BENCHMARKS: Record<string, Benchmark> = {
  concurrency,
  fairness,
  cancel,
  dispatch,
  passes,
  'slow-reader': slowReader,
  replace,
  shapes,
  kills,
  soak,
};

program
  .description('Measures Quoin as part of a busy service.')
  .addArgument(new Argument('<names...>', 'the benchmarks to run').choices(Object.keys(BENCHMARKS)))
  .option('--scale <n>', 'the TPC-H scale', Number, 1)
  .option('--effort <n>', 'multiplies the rounds or the duration', Number, 1)
  .parse();

const settings = program.opts<Settings>();
if (program.args.length === 1) {
  const [name] = program.args;
  for (const [figure, value] of Object.entries(await BENCHMARKS[name](settings))) {
    console.log(`${name}: ${figure}: ${value.toLocaleString('en-US', { maximumFractionDigits: 1 })}`);
  }
} else {
  // A process each, so that one's memory does not show in the next one's figures.
  const options = [`--scale=${settings.scale}`, `--effort=${settings.effort}`];
  for (const name of program.args) {
    execFileSync(process.execPath, [...process.execArgv, process.argv[1], name, ...options], { stdio: 'inherit' });
  }
}
