import { program } from 'commander';
import { Database } from '../../dist/api/index.js';
import { openCluster } from '../support/clusters.ts';
import { Duck } from '../support/duckdb.ts';
import { checkTpcds, loadTpcds, spreading, tpcdsQueries } from './tpcds.ts';

program
  .name('npm run verify:tpcds --')
  .argument('[queries...]', 'numbers; by default, all')
  .option('--rows <n>', 'rows in store_sales', Number, 1_000_000)
  .option('--rounds <n>', 'timed runs of each query, of which the fastest counts', Number, 3)
  .option('--join-mode <mode>', 'auto, centralized or distributed', 'auto')
  .option('--explain', "print each query's analyzed plan")
  .option('--cluster', 'on three nodes in this process')
  .option('--ray', 'on three nodes on Ray')
  .parse();

const { rows: storeSales, rounds, joinMode, explain, cluster: inProcess, ray } = program.opts();
const cluster = inProcess || ray ? await openCluster({}, ray) : undefined;
const db = cluster ?? (await Database.open({ workers: 2, joinMode }));
const duck = await Duck.open({ threads: 2 });
await loadTpcds(cluster ? spreading(cluster) : db, duck, storeSales);

async function fastest(run: () => Promise<unknown>): Promise<number> {
  let least = Infinity;
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    await run();
    least = Math.min(least, performance.now() - start);
  }
  return least;
}

const chosen = tpcdsQueries().filter(
  ({ name }) => program.args.length === 0 || program.args.map(Number).includes(Number(name)),
);
const ratios: number[] = [];
let withRows = 0;
for (const { name, sql } of chosen) {
  const { rows, inOrder, difference } = await checkTpcds(db, duck, sql).catch((error) => ({
    rows: 0,
    inOrder: false,
    difference: String(error),
  }));
  if (difference) {
    console.log(`${name}  FAILED: ${difference}`);
    process.exitCode = 1;
    continue;
  }
  const quoin = await fastest(async () => (await db.query(sql)).arrays());
  const rival = await fastest(() => duck.read(sql));
  ratios.push(quoin / rival);
  if (rows > 0) withRows++;
  const times = `Quoin ${quoin.toFixed(1)} ms, DuckDB ${rival.toFixed(1)} ms, ratio ${(quoin / rival).toFixed(2)}`;
  console.log(`${name}  ${times}, ${rows} rows${inOrder ? '' : ' (in another order)'}`);
  if (explain) console.log((await db.explain(sql, [], { analyze: true })).text);
}
const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
console.log(`${ratios.length} of ${chosen.length} agree, ${withRows} return rows.`);
console.log(`Time against DuckDB's: geometric mean ${mean.toFixed(2)}, worst ${Math.max(...ratios).toFixed(2)}.`);
duck.close();
await db.close();
