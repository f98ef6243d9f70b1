/** `npm run fuzz`: compares Quoin with PostgreSQL on random queries, and prints a small script for each difference. */

import { parseArgs } from 'node:util';
import { Postgres } from '../support/postgres.ts';
import { randomQueries } from './queries.ts';
import { Random } from './random.ts';
import { randomTables } from './tables.ts';
import { randomSettings, Trial } from './trial.ts';

const QUERIES_PER_DATASET = 50;
const DATASETS_PER_ROUND = 10;

const { values: options } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    round: { type: 'string', default: '0' },
    queries: { type: 'string', default: '100000' },
    seconds: { type: 'string', default: 'Infinity' },
    faults: { type: 'string', default: '5' },
  },
});

const postgres = await Postgres.open();
const deadline = Date.now() + Number(options.seconds) * 1000;
const counts = { agreed: 0, skipped: 0, differed: 0, failed: 0 };
const skips = new Map<string, number>();
const faults = (): number => counts.differed + counts.failed;
const isDone = (): boolean =>
  counts.agreed + faults() >= Number(options.queries) || Date.now() > deadline || faults() >= Number(options.faults);

// Each round has its own settings, and depends only on the seed and its number.
for (let round = Number(options.round); !isDone(); round++) {
  const random = new Random(`${options.seed} ${round}`);
  const queries = randomQueries(`${options.seed} ${round}`);
  const trial = await Trial.open(postgres, randomSettings(random));
  for (let at = 0; at < QUERIES_PER_DATASET * DATASETS_PER_ROUND && !isDone(); at++) {
    if (at % QUERIES_PER_DATASET === 0) await trial.load(randomTables(random));
    const query = queries.next().value;
    const outcome = await trial.run(query);
    counts[outcome.kind]++;
    if (outcome.kind === 'skipped') {
      const reason = outcome.detail.replace(/"[^"]*"/g, '…');
      skips.set(reason, (skips.get(reason) ?? 0) + 1);
    } else if (outcome.kind !== 'agreed') {
      console.log(`-- --seed ${options.seed} --round ${round}\n${await trial.shrink(query, outcome)}\n`);
    }
  }
  await trial.close();
  if (process.stderr.isTTY) process.stderr.write(`${counts.agreed} agreed\r`);
}

console.log(`${counts.agreed} agreed, ${counts.differed} differed, ${counts.failed} failed in Quoin alone`);
console.log(`${counts.skipped} skipped for an error in PostgreSQL`);
for (const [reason, count] of [...skips].sort((a, b) => b[1] - a[1]))
  console.log(`${String(count).padStart(8)}  ${reason}`);
await postgres.close();
process.exitCode = faults() > 0 ? 1 : 0;
