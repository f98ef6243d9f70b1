/** `npm run fuzz`: compares Quoin with PostgreSQL on random queries, and prints a small script for each difference. */

import { parseArgs } from 'node:util';
import { openCluster } from '../support/clusters.ts';
import { Postgres } from '../support/postgres.ts';
import { playWrites } from './changes/round.ts';
import { ClusterTrial } from './cluster-trial.ts';
import { playRound } from './live/play.ts';
import { randomLiveRound } from './live/rounds.ts';
import { Random } from './random.ts';
import { randomCases, randomSettings } from './rounds.ts';
import { randomTables } from './tables.ts';
import { type Outcome, Trial } from './trial.ts';

const QUERIES_PER_ROUND = 100;
const ROUNDS_PER_REPORT = 20;
/** Without `--live`, one round in so many repeats its queries between writes. */
const ROUNDS_PER_LIVE_ONE = 5;
/** With `--writes`, one round in so many has a folder. Each opening starts a thread, which is slow at first. */
const ROUNDS_PER_STORED_ONE = 15;

const { values: options } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    round: { type: 'string', default: '0' },
    queries: { type: 'string', default: '100000' },
    seconds: { type: 'string', default: 'Infinity' },
    faults: { type: 'string', default: '5' },
    live: { type: 'boolean', default: false },
    writes: { type: 'boolean', default: false },
    cluster: { type: 'boolean', default: false },
    ray: { type: 'boolean', default: false },
  },
});

const onCluster = options.cluster || options.ray;
const postgres = await Postgres.open();
const trial = onCluster
  ? new ClusterTrial(postgres, await openCluster({ memoryLimit: '400MB' }, options.ray))
  : new Trial(postgres);
const deadline = Date.now() + Number(options.seconds) * 1000;
const counts = { agreed: 0, skipped: 0, differed: 0, failed: 0 };
const skips = new Map<string, number>();
const faults = (): number => counts.differed + counts.failed;
let isInterrupted = false;
process.once('SIGINT', () => {
  isInterrupted = true;
});
const isDone = (): boolean =>
  isInterrupted ||
  counts.agreed + faults() >= Number(options.queries) ||
  Date.now() > deadline ||
  faults() >= Number(options.faults);

/** A fault's detail is a script that shows it. */
async function* shrunkOutcomes(seed: string): AsyncGenerator<Outcome> {
  const random = new Random(seed);
  const queries = randomCases(seed);
  await trial.prepare(randomSettings(random), randomTables(random));
  for (let at = 0; at < QUERIES_PER_ROUND; at++) {
    const query = queries.next().value;
    const outcome = await trial.run(query);
    const isFault = outcome.kind === 'differed' || outcome.kind === 'failed';
    yield isFault ? { ...outcome, detail: await trial.shrink(query, outcome) } : outcome;
  }
}

function outcomesOf(round: number): AsyncGenerator<Outcome> {
  const seed = `${options.seed} ${round}`;
  if (onCluster) return shrunkOutcomes(seed);
  if (options.writes) return playWrites(trial, seed, (round + 1) % ROUNDS_PER_STORED_ONE === 0);
  const isLive = options.live || (round + 1) % ROUNDS_PER_LIVE_ONE === 0;
  return isLive ? playRound(trial, randomLiveRound(new Random(seed))) : shrunkOutcomes(seed);
}

const mode = onCluster ? '--cluster ' : options.writes ? '--writes ' : options.live ? '--live ' : '';
// Each round has its own settings and tables, and depends only on the seed and its number.
for (let round = Number(options.round); !isDone(); round++) {
  for await (const { kind, detail } of outcomesOf(round)) {
    counts[kind]++;
    if (kind === 'skipped') {
      const reason = detail.replace(/"[^"]*"/g, '…');
      skips.set(reason, (skips.get(reason) ?? 0) + 1);
    } else if (kind !== 'agreed') {
      console.log(`-- ${mode}--seed ${options.seed} --round ${round}\n${detail}\n`);
    }
    if (isDone()) break;
  }
  if ((round + 1) % ROUNDS_PER_REPORT === 0) {
    console.log(
      `-- after round ${round}, ${Math.round(process.uptime())} s (${Math.round(process.cpuUsage().user / 1e6)} of CPU): ${JSON.stringify(counts)}`,
    );
    // Nothing else clears away the catalog rows of the tables that have come and gone.
    await postgres.run('vacuum');
  }
}

console.log(`${counts.agreed} agreed, ${counts.differed} differed, ${counts.failed} failed in Quoin alone`);
console.log(`${counts.skipped} skipped, for an error in PostgreSQL or for their size`);
for (const [reason, count] of [...skips].sort((a, b) => b[1] - a[1]))
  console.log(`${String(count).padStart(8)}  ${reason}`);
await Promise.all([trial.close(), postgres.close()]);
process.exitCode = faults() > 0 ? 1 : 0;
