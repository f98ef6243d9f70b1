/** `npm run bench:cluster`: TPC-H on local nodes of one PP each, against one Quoin with as many PPs in all. */

import { program } from 'commander';
import { Database } from '../dist/api/index.js';
import { differenceFrom } from '../test/support/answers.ts';
import { openCluster } from '../test/support/clusters.ts';
import { tableFilesOf } from './data.ts';
import { geometricMean, median } from './statistics.ts';
import { workloadOf } from './workloads/workload.ts';

program
  .name('npm run bench:cluster --')
  .argument('[queries...]', 'numbers; by default, all')
  .option('--scale <n>', "TPC-H's scale", Number, 3)
  .option('--nodes <n>', 'nodes', Number, 2)
  .option('--rounds <n>', 'timed runs of each query, of which the median counts', Number, 5)
  .option('--spread', 'leave lineitem and orders as their files are, and not partitioned by the order')
  .option('--in-process', 'nodes in this process, without Ray')
  .option('--explain', "print each query's analyzed stages")
  .parse();
const { scale, nodes, rounds, spread, inProcess, explain } = program.opts();

const MOST_RATIO = 2;
const MOST_TRIVIAL_MS = 30;
const WARM_UP_ROUNDS = 2;
const TRIVIAL_ROUNDS = 50;
const PARTITION_KEYS: Readonly<Record<string, string>> = spread ? {} : { lineitem: 'l_orderkey', orders: 'o_orderkey' };

const choice = { name: 'tpch', scale, only: program.args.length > 0 ? program.args : undefined } as const;
const files = await tableFilesOf(choice);
const db = await Database.open({ workers: nodes });
const cluster = await openCluster({ nodes, workers: 1 }, !inProcess);

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const row = (...cells: string[]): void => console.log(cells.map((cell) => cell.padStart(11)).join(''));

try {
  const loadMs = { alone: 0, together: 0 };
  for (const { table, path, columns } of files) {
    const key = PARTITION_KEYS[table];
    loadMs.alone += await timed(() => db.load(table, path, { columns }));
    loadMs.together += await timed(() =>
      cluster.load(table, path, { columns, partitionBy: columns.includes(key) ? key : undefined }),
    );
  }
  const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(2);
  const held = (await cluster.nodes()).map(({ tableBytes }) => megabytes(tableBytes)).join(', ');
  console.log(`One Quoin loads ${megabytes((await db.stats()).tableBytes)} MB in ${loadMs.alone.toFixed(0)} ms.`);
  console.log(`${nodes} nodes load ${held} MB in ${loadMs.together.toFixed(0)} ms.\n`);

  row('query', 'Quoin ms', 'cluster ms', 'ratio', 'stages', 'stages ms', 'MB moved');
  const times: { alone: number; together: number }[] = [];
  for (const { name, sql } of workloadOf(choice).queries) {
    const [alone, together]: number[][] = [[], []];
    for (let seed = 1; seed <= WARM_UP_ROUNDS + rounds; seed++) {
      alone.push(await timed(() => db.query(sql(seed))));
      together.push(await timed(() => cluster.query(sql(seed))));
    }
    const result = await cluster.query(sql(1));
    const answer = { columns: result.columns.map((column) => column.name), rows: result.arrays() };
    const difference = differenceFrom((await db.query(sql(1))).arrays(), answer, sql(1));
    if (difference) throw new Error(`${name} has another answer on the cluster: ${difference}`);
    const { stages = [], text } = await cluster.explain(sql(1), [], { analyze: true });
    const time = { alone: median(alone.slice(WARM_UP_ROUNDS)), together: median(together.slice(WARM_UP_ROUNDS)) };
    times.push(time);
    row(
      name,
      time.alone.toFixed(1),
      time.together.toFixed(1),
      (time.together / time.alone).toFixed(2),
      String(stages.length),
      stages.reduce((sum, { elapsedMs = 0 }) => sum + elapsedMs, 0).toFixed(1),
      megabytes(stages.reduce((sum, { bytesMoved = 0 }) => sum + bytesMoved, 0)),
    );
    if (explain) console.log(text);
  }

  const [alone, together] = (['alone', 'together'] as const).map((side) =>
    times.reduce((sum, time) => sum + time[side], 0),
  );
  const mean = geometricMean(times.map((time) => time.together / time.alone));
  row('all', alone.toFixed(1), together.toFixed(1), (together / alone).toFixed(2));
  console.log(`\nThe target for all is ${MOST_RATIO} at most. The ratios' geometric mean is ${mean.toFixed(2)}.`);

  const largest = (await cluster.tables()).reduce((a, b) => (b.rowCount > a.rowCount ? b : a));
  for (const text of ['select 1', `select count(*) from ${largest.name}`]) {
    const trivial: number[] = [];
    for (let round = 0; round < TRIVIAL_ROUNDS; round++) trivial.push(await timed(() => cluster.query(text)));
    console.log(`${text}: ${median(trivial).toFixed(1)} ms. The target is under ${MOST_TRIVIAL_MS}.`);
  }
} finally {
  await Promise.all([db.close(), cluster.close()]);
}
