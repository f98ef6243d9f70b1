// npm run verify:cluster -- [--scale 1] [--kill-scale 0.1] [--kills 50] [--seed 1]
// Runs TPC-H on three nodes that are each too small for its tables, and then kills nodes at random moments.
// The expected answers are the TPC's or DuckDB's. A scale or a count of 0 leaves that part out.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Cluster } from '../../dist/api/cluster.js';
import { Database } from '../../dist/api/index.js';
import { loadTpchOnCluster } from '../../dist/cli/tpch-cluster.js';
import { loadTpch } from '../../dist/tpch/index.js';
import { type Check, duckdbChecks, referenceChecks } from '../tpch/matrix.ts';
import { hasReferenceAnswers } from '../tpch/reference.ts';
import { attemptsToReachOutside, kill, rayletOf, watchProcesses } from './namespace.ts';

const NODES = 3;
const MOST_ON_ONE_NODE = 0.45;
const LIMIT_OVER_TABLES = 0.9;
const EXIT_SECONDS = 20;
const HANG_MS = 180_000;
const LAYOUTS = [{ partitionBy: 'o_orderkey' }, { partitionBy: 'o_custkey' }, { replicated: false }];

const defaults = { scale: '1', 'kill-scale': '0.1', kills: '50', seed: '1' };
const options = Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: value }]);
const flags = parseArgs({ options: Object.fromEntries(options) }).values as typeof defaults;

let state = Number(flags.seed);
function randomBelow(bound: number): number {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * bound);
}

function report(isRight: boolean, line: string): void {
  console.log(`${isRight ? 'ok    ' : 'FAILED'} ${line}`);
  if (!isRight) process.exitCode = 1;
}

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 1e6)} MB`;
}

/** What is wrong with the answer, if anything is. A hang shows as a timeout. */
function faultOf(cluster: Cluster, { name, sql, judge }: Check): Promise<string | undefined> {
  return cluster
    .query(sql, [], { timeoutMs: HANG_MS })
    .then((result) => judge({ columns: result.columns.map((column) => column.name), rows: result.arrays() }))
    .catch(String)
    .then((fault) => fault && `${name}: ${fault}`);
}

async function withTpch(
  scale: number,
  memoryLimit: number | undefined,
  use: (cluster: Cluster, folder: string) => Promise<void>,
): Promise<void> {
  const started = watchProcesses();
  const folder = mkdtempSync(join(tmpdir(), 'quoin-verify-'));
  const cluster = await Cluster.local({ nodes: NODES, workers: 1, memoryLimit });
  try {
    await loadTpchOnCluster(cluster, folder, { scale });
    await use(cluster, folder);
  } finally {
    await cluster.close();
    rmSync(folder, { recursive: true });
  }
  // A killed process takes a while to give back its memory. Esbuild belongs to tsx.
  const left = (): string[] => started().flatMap(({ name }) => (name === 'esbuild' ? [] : name));
  for (let seconds = 0; seconds < EXIT_SECONDS && left().length > 0; seconds++) await sleep(1000);
  report(left().length === 0, `processes left: ${left().join(', ') || 'none'}`);
}

async function checkDataThatNoNodeCanHold(scale: number): Promise<void> {
  const db = await Database.open();
  await loadTpch(db, { scale });
  const { tableBytes } = await db.stats();
  await db.close();
  const checks = hasReferenceAnswers(scale) ? referenceChecks(scale) : await duckdbChecks(scale, [1]);
  const memoryLimit = Math.floor(tableBytes * LIMIT_OVER_TABLES);
  console.log(
    `Scale ${scale} takes ${megabytes(tableBytes)} in one Quoin. Each node may use ${megabytes(memoryLimit)}.`,
  );
  await withTpch(scale, memoryLimit, async (cluster) => {
    const fullest = Math.max(...(await cluster.nodes()).map((node) => node.tableBytes));
    const share = fullest / tableBytes;
    report(share < MOST_ON_ONE_NODE, `the fullest node holds ${megabytes(fullest)}, or ${(100 * share).toFixed(1)}%`);
    const faults: (string | undefined)[] = [];
    for (const check of checks) faults.push(await faultOf(cluster, check));
    const wrong = faults.filter((fault) => fault !== undefined);
    report(wrong.length === 0, [`${checks.length - wrong.length} of ${checks.length} answers`, ...wrong].join('\n  '));
  });
}

/** Two streams of queries and one of loads run throughout. Half of the kills come before the last one is mended. */
async function checkKills(scale: number, kills: number): Promise<void> {
  const checks = await duckdbChecks(scale, [1]);
  await withTpch(scale, undefined, async (cluster, folder) => {
    const counts = { queries: 0, loads: 0, raylets: 0 };
    const faults: string[] = [];
    async function ask(): Promise<void> {
      const fault = await faultOf(cluster, checks[randomBelow(checks.length)]);
      if (fault) faults.push(fault);
      counts.queries++;
    }
    async function load(): Promise<void> {
      const options = { ...LAYOUTS[randomBelow(LAYOUTS.length)], signal: AbortSignal.timeout(HANG_MS) };
      await cluster.load('orders', join(folder, 'orders'), options).catch((error) => faults.push(`A load: ${error}`));
      counts.loads++;
    }
    // Work that loses too many nodes gives up, so all of it is let finish after each pair of kills.
    for (let killed = 0; killed < kills; ) {
      let isKilling = true;
      const working = [ask, ask, load].map(async (work) => {
        while (isKilling) await work();
      });
      for (const end = Math.min(killed + 2, kills); killed < end; killed++) {
        counts.raylets += Number((await killAtRandom(cluster)) === 'raylet');
      }
      isKilling = false;
      await Promise.all(working);
    }
    const work = `${counts.queries} queries and ${counts.loads} loads`;
    const summary = `${kills} kills, ${counts.raylets} of them of raylets, during ${work}`;
    report(faults.length === 0, [summary, ...faults].join('\n  '));
  });
}

async function killAtRandom(cluster: Cluster): Promise<'quoin' | 'raylet'> {
  const { pid } = (await cluster.nodes())[randomBelow(NODES)];
  await sleep(randomBelow(1500));
  const raylet = rayletOf(pid);
  // The node was dying already.
  if (raylet === undefined) return killAtRandom(cluster);
  const victim = randomBelow(3) === 0 ? 'raylet' : 'quoin';
  kill(victim === 'raylet' ? raylet : pid);
  return victim;
}

if (Number(flags.scale) > 0) await checkDataThatNoNodeCanHold(Number(flags.scale));
if (Number(flags.kills) > 0) await checkKills(Number(flags['kill-scale']), Number(flags.kills));
report(attemptsToReachOutside() === 0, `${attemptsToReachOutside()} attempts to reach an outside address`);
