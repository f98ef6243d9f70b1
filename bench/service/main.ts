import { spawnSync } from 'node:child_process';
import { Argument, program } from 'commander';
import { SAVED_RESULTS, saveResult } from '../results.ts';
import { appends } from './appends.ts';
import { kills, soak } from './endurance.ts';
import { type Figure, formatFigure, isMet, targetOf } from './figures.ts';
import { type Benchmark, openWorkload, type Settings, type TpchBenchmark } from './harness.ts';
import { cancel, concurrency, dispatch, fairness } from './latency.ts';
import { passes, replace, shapes, slowReader } from './memory.ts';
import { runaways, SMALL_JS_HEAP } from './runaways.ts';

/** These share one load, in this order: `slow-reader` must not find memory that earlier queries have touched. */
const ON_TPCH: Record<string, TpchBenchmark> = {
  'slow-reader': slowReader,
  concurrency,
  fairness,
  cancel,
  kills,
  soak,
};
/** These get a process each, so that one's memory does not show in the next one's figures. */
const ON_OWN_DATA: Record<string, Benchmark> = { dispatch, passes, replace, appends, shapes, runaways };

program
  .description('Measures Quoin as part of a busy service. Fails if an answer is wrong or a target is missed.')
  .addArgument(new Argument('<names...>', 'the benchmarks to run').choices(Object.keys({ ...ON_TPCH, ...ON_OWN_DATA })))
  .option('--scale <n>', 'the TPC-H scale', Number, 1)
  .option('--effort <n>', 'multiplies the rounds or the duration', Number, 1)
  .option('--save', 'keep the results in bench/results.json, for `npm run bench:report`')
  .parse();

const { save, ...settings } = program.opts<Settings & { save?: boolean }>();
if (save && (settings.scale !== 1 || settings.effort !== 1))
  program.error('--save keeps full-size runs only; leave out --scale and --effort.');

function report(name: string, figures: readonly Figure[]): void {
  for (const figure of figures) console.log(`${name}: ${formatFigure(figure)}`);
  if (!figures.every(isMet)) process.exitCode = 1;
  if (!save) return;
  const saved = figures.map((figure) => ({
    name: figure.name,
    value: figure.value,
    unit: '',
    target: targetOf(figure),
  }));
  saveResult(
    SAVED_RESULTS,
    { title: `Service: ${name}`, scores: [], figures: saved },
    `npm run bench:service -- ${name} --save`,
  );
}

const chosen = (benchmarks: object): string[] => Object.keys(benchmarks).filter((name) => program.args.includes(name));

if (chosen(ON_TPCH).length > 0) {
  const db = await openWorkload({ name: 'tpch', scale: settings.scale });
  for (const name of chosen(ON_TPCH)) report(name, await ON_TPCH[name](db, settings));
  await db.close();
}
for (const name of chosen(ON_OWN_DATA)) {
  const missingFlags = name === 'runaways' && !process.execArgv.includes(SMALL_JS_HEAP) ? [SMALL_JS_HEAP] : [];
  if (program.args.length === 1 && missingFlags.length === 0) {
    report(name, await ON_OWN_DATA[name](settings));
  } else {
    const args = [
      ...process.execArgv,
      ...missingFlags,
      process.argv[1],
      name,
      `--scale=${settings.scale}`,
      `--effort=${settings.effort}`,
      ...(save ? ['--save'] : []),
    ];
    if (spawnSync(process.execPath, args, { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
  }
}
