import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Bench } from 'tinybench';
import { Database } from '../../dist/api/index.js';
import { loadTpch } from '../../dist/tpch/index.js';
import { CACHE } from '../data.ts';
import type { SuiteResult } from '../results.ts';
import type { Settings } from '../settings.ts';
import { median } from '../statistics.ts';

const API = new URL('../../dist/api/index.js', import.meta.url);
const COMMAND = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

function importToFirstAnswer(workers: number): number {
  const script = join(CACHE, 'first-answer.mjs');
  writeFileSync(
    script,
    `const start = performance.now();
     const { Database } = await import(${JSON.stringify(API)});
     const db = await Database.open({ workers: ${workers} });
     (await db.query('select 1')).rows();
     console.log(String(performance.now() - start));`,
  );
  return Number(execFileSync(process.execPath, [script], { encoding: 'utf8' }));
}

function commandOnSmallFile(): number {
  const file = join(CACHE, 'small.csv');
  writeFileSync(file, `team,points\n${Array.from({ length: 1000 }, (_, row) => `team ${row % 7},${row}\n`).join('')}`);
  const start = performance.now();
  execFileSync(process.execPath, [COMMAND, file, '-c', 'select team, sum(points) from small group by team']);
  return performance.now() - start;
}

async function repeatedSmallQuery(workers: number): Promise<number> {
  const db = await Database.open({ workers });
  await db.load(
    'small',
    Array.from({ length: 1000 }, (_, id) => ({ id, team: `team ${id % 7}`, points: id % 100 })),
  );
  let calls = 0;
  const run = async (): Promise<void> => {
    (
      await db.query('select team, sum(points) as total from small where id >= $1 group by team', [calls++ % 900])
    ).rows();
  };
  const [{ result }] = await new Bench({ time: 2000, warmupTime: 4000, throws: true }).add('query', run).run();
  await db.close();
  return result.state === 'completed' ? result.latency.p50 : Number.NaN;
}

export async function fixedCosts({ workers, rounds = 9 }: Settings): Promise<SuiteResult> {
  mkdirSync(CACHE, { recursive: true });
  const medianOf = (measure: () => number): number => median(Array.from({ length: rounds }, measure));
  const figures = [
    {
      name: 'From `import` to the answer of `select 1`',
      value: medianOf(() => importToFirstAnswer(workers)),
      unit: 'ms',
    },
    {
      name: 'A repeated query with a parameter, grouping 1,000 rows',
      value: await repeatedSmallQuery(workers),
      unit: 'ms',
    },
    {
      name: 'The `quoin` command on a 1,000-row CSV file, from start to exit',
      value: medianOf(commandOnSmallFile),
      unit: 'ms',
    },
  ];
  return { title: 'Fixed costs', scores: [], figures };
}

export async function generateAndLoad({ workers, scale = 1 }: Settings): Promise<SuiteResult> {
  const db = await Database.open({ workers });
  const start = performance.now();
  await loadTpch(db, { scale });
  const figures = [
    { name: 'Generating and loading', value: (performance.now() - start) / 1000, unit: 's' },
    { name: 'Held by the tables', value: (await db.stats()).tableBytes / 1e6, unit: 'MB' },
  ];
  await db.close();
  return { title: `Loading TPC-H, scale ${scale}`, scores: [], figures };
}
