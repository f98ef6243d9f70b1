import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { Command, Option } from 'commander';
import { loadTpch, TPCH_QUERIES, type TpchOptions, tpchQuery, writeTpch } from '../tpch/index.ts';
import type { Queryable } from './advice.ts';
import { addEngineFlags, type EngineFlags, number, openDatabase, rethrowInTermsOfFlags, wholeNumber } from './flags.ts';
import { interruptSignal } from './interrupt.ts';
import { withProgress } from './progress.ts';
import { printResult, saveProfile } from './run-sql.ts';
import { counted, duration, print, remark } from './terminal.ts';
import { loadTpchOnCluster } from './tpch-cluster.ts';

// The `quoin tpch` command.

interface Flags extends EngineFlags {
  readonly scale: number;
  readonly query?: readonly number[];
  readonly seed?: number;
  readonly explain?: boolean;
  readonly rows?: boolean;
  readonly profile?: string;
  readonly write?: string;
  readonly nodes?: number;
}

interface Query {
  readonly name: string;
  readonly title: string;
  readonly sql: string;
}

/** A database or a cluster. */
interface Engine {
  readonly db: Queryable;
  load(options: TpchOptions): Promise<void>;
  /** One figure for each node. */
  tableBytes(): Promise<number[]>;
}

function commandLine(): Command {
  const write = new Option('--write <dir>', 'write the eight .tbl files instead, as dbgen would');
  const command = new Command('quoin tpch')
    .description('Generates the TPC-H data, runs its 22 queries and prints their times.')
    .option('--scale <n>', 'the size of the data, from 0.001 up; 1 is six million line items', number, 1)
    .option('--query <n>', 'only this query, or a list such as 2,9,21', (list: string) =>
      list.split(',').map(wholeNumber),
    )
    .option('--seed <n>', 'random parameters instead of the validation ones', wholeNumber)
    .option('--explain', "print each query's plan, with actual rows")
    .option('--rows', "print each query's result")
    .option('--profile <file.html>', 'draw the plan; several queries get a file each, such as file-q2.html')
    .option('--nodes <n>', 'run on a local cluster, which needs Ray; the engine flags are for each node', wholeNumber)
    .addOption(write.conflicts(['query', 'seed', 'explain', 'rows', 'profile', 'nodes']));
  return addEngineFlags(command);
}

/** Runs the generator under a progress bar, and returns how long it took. */
function generating(
  scale: number,
  signal: AbortSignal,
  generate: (options: TpchOptions) => Promise<void>,
): Promise<string> {
  return withProgress('Generating', async (progress) => {
    const start = performance.now();
    await generate({
      scale,
      signal,
      onProgress: ({ table, fraction }) => progress.update(`Generating ${table}`, fraction),
    });
    return duration(performance.now() - start);
  });
}

function timeLine(name: string, title: string, ms: number): string {
  return `${name.padEnd(4)}${title.padEnd(36)}${ms.toFixed(1).padStart(9)} ms`;
}

async function runQueries(db: Queryable, queries: readonly Query[], flags: Flags, signal: AbortSignal): Promise<void> {
  const times: number[] = [];
  for (const { name, title, sql } of queries) {
    const start = performance.now();
    const rows = (await db.query(sql, [], { signal })).arrays();
    const ms = performance.now() - start;
    times.push(ms);
    await print(`${timeLine(name, title, ms)}  ${counted(rows.length, 'row')}\n`);
    if (flags.explain) await print(`\n${(await db.explain(sql, [], { analyze: true, signal })).text}\n\n`);
    if (flags.rows) await printResult(db, sql, { escapeFormulas: false }, signal);
    if (flags.profile !== undefined) {
      const extension = extname(flags.profile);
      const stem = flags.profile.slice(0, flags.profile.length - extension.length);
      const path = queries.length > 1 ? `${stem}-${name.toLowerCase()}${extension}` : flags.profile;
      await saveProfile(db, path, { sql, title: `TPC-H ${name} at scale ${flags.scale}: ${title}` }, signal);
    }
  }
  if (times.length === 1) return;
  const total = times.reduce((sum, ms) => sum + ms);
  const mean = Math.exp(times.reduce((sum, ms) => sum + Math.log(ms), 0) / times.length);
  await print(`${timeLine('', 'Total', total)}\n${timeLine('', 'Geometric mean', mean)}\n`);
}

async function withDatabase(flags: Flags, use: (engine: Engine) => Promise<void>): Promise<void> {
  const db = await openDatabase(flags);
  try {
    await use({
      db,
      load: (options) => loadTpch(db, options),
      tableBytes: async () => [(await db.stats()).tableBytes],
    });
  } finally {
    await db.close();
  }
}

async function withCluster(
  { nodes, workers, memoryLimit }: Flags,
  use: (engine: Engine) => Promise<void>,
): Promise<void> {
  const { Cluster } = await import('../cluster/index.ts');
  const cluster = await Cluster.local({ nodes, workers, memoryLimit }).catch(rethrowInTermsOfFlags);
  const folder = await mkdtemp(join(tmpdir(), 'quoin-tpch-'));
  try {
    await use({
      db: cluster,
      load: (options) => loadTpchOnCluster(cluster, folder, options),
      tableBytes: async () => (await cluster.nodes()).map((node) => node.tableBytes),
    });
  } finally {
    await cluster.close();
    await rm(folder, { recursive: true });
  }
}

export async function runTpchCommand(args: readonly string[]): Promise<void> {
  const flags = commandLine().parse(args, { from: 'user' }).opts<Flags>();
  const { scale, seed, write } = flags;
  const signal = interruptSignal();
  if (write !== undefined) {
    remark(
      `Wrote the eight tables to ${write} in ${await generating(scale, signal, (options) => writeTpch(write, options))}.`,
    );
    return;
  }
  const queries = (flags.query ?? TPCH_QUERIES.map((query) => query.number)).map((query) => ({
    sql: tpchQuery(query, { scale, seed }),
    name: `Q${query}`,
    title: TPCH_QUERIES[query - 1].title,
  }));
  await (flags.nodes === undefined ? withDatabase : withCluster)(flags, async ({ db, load, tableBytes }) => {
    const elapsed = await generating(scale, signal, load);
    const rows = (await db.tables()).reduce((sum, table) => sum + table.rowCount, 0);
    const megabytes = (await tableBytes()).map((bytes) => Math.ceil(bytes / 1e6)).join(' + ');
    remark(`Generated and loaded ${counted(rows, 'row')} at scale ${scale} in ${elapsed}. They hold ${megabytes} MB.`);
    await runQueries(db, queries, flags, signal);
    remark('These are first runs, derived from TPC-H and not comparable to audited results.');
  });
}
