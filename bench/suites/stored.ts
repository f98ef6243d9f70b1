import { closeSync, fstatSync, mkdirSync, mkdtempSync, openSync, readdirSync, readSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { Database } from '../../dist/api/index.js';
import { CACHE, tableFilesOf } from '../data.ts';
import { loadQuoin } from '../engines.ts';
import type { Figure, SuiteResult } from '../results.ts';
import type { Settings } from '../settings.ts';
import { median } from '../statistics.ts';
import { workloadOf } from '../workloads/workload.ts';

const CREATE = 'create table orders (id bigint primary key, customer integer, status text, total decimal(12, 2))';
const INSERT = "insert into orders values ($1, $2, 'open', 12.50)";
const COUNT = 'select count(*)::integer from orders';
const MOST_CLIENTS = 64;
const ROUND_MS = 1000;

/** A database on the disk, which several clients insert into at once. */
interface Store {
  insert(client: number, id: number): Promise<unknown>;
  count(): Promise<unknown>;
  close(): Promise<void> | void;
}

async function quoinStore(folder: string, workers: number): Promise<Store> {
  const db = await Database.open({ path: join(folder, 'quoin'), workers });
  await db.query(CREATE);
  return {
    insert: (client, id) => db.query(INSERT, [id, client]),
    count: async () => (await db.query(COUNT)).arrays()[0][0],
    close: () => db.close(),
  };
}

/** Each client has a connection and a prepared statement of its own. */
async function duckdbStore(folder: string, workers: number): Promise<Store> {
  const instance = await DuckDBInstance.create(join(folder, 'duck.db'), { threads: String(Math.max(1, workers)) });
  const connections = await Promise.all(Array.from({ length: MOST_CLIENTS }, () => instance.connect()));
  await connections[0].run(CREATE);
  const inserts = await Promise.all(connections.map((connection) => connection.prepare(INSERT)));
  return {
    insert(client, id) {
      inserts[client].bind([id, client]);
      return inserts[client].run();
    },
    count: async () => (await connections[0].runAndReadAll(COUNT)).getRows()[0][0],
    close() {
      for (const connection of connections) connection.closeSync();
      instance.closeSync();
    },
  };
}

/** Commits of one row each. The engines take turns, and the first round warms them up. */
async function commitRates(folder: string, { workers, quoinOnly, rounds = 5 }: Settings): Promise<Figure[]> {
  const stores = [await quoinStore(folder, workers), ...(quoinOnly ? [] : [await duckdbStore(folder, workers)])];
  const inserted = stores.map(() => 0);
  const rateOf = async (engine: number, clients: number): Promise<number> => {
    const [before, start] = [inserted[engine], performance.now()];
    const work = async (_: unknown, client: number): Promise<void> => {
      while (performance.now() - start < ROUND_MS) await stores[engine].insert(client, ++inserted[engine]);
    };
    await Promise.all(Array.from({ length: clients }, work));
    return (1000 * (inserted[engine] - before)) / (performance.now() - start);
  };

  const figures: Figure[] = [];
  for (const clients of [1, MOST_CLIENTS]) {
    const rates = stores.map((): number[] => []);
    for (let round = 0; round <= rounds; round++) {
      for (const engine of stores.keys()) rates[engine].push(await rateOf(engine, clients));
    }
    const [quoin, duckdb] = rates.map((ofRounds) => median(ofRounds.slice(1)));
    const name = `Commits from ${clients === 1 ? 'one client' : `${clients} clients`}`;
    figures.push({ name, value: quoin, unit: 'a second' });
    if (quoinOnly) continue;
    figures.push({ name: "Over DuckDB's", value: quoin / duckdb, unit: 'times as many', target: 'at least 1' });
  }
  for (const [engine, store] of stores.entries()) {
    if ((await store.count()) !== inserted[engine]) throw new Error('An engine has not kept every row.');
    await store.close();
  }
  return figures;
}

/** Both read from the system's cache, which leaves the bare read no disk to wait for. */
async function openingTimes(folder: string, { scale = 1, workers, rounds = 5 }: Settings): Promise<Figure[]> {
  const path = join(folder, 'tpch');
  const q3 = workloadOf({ name: 'tpch', scale, only: ['3'] }).queries[0].sql(1);
  const answerOf = async (db: Database): Promise<string> => JSON.stringify((await db.query(q3)).arrays());
  const loaded = await loadQuoin(await tableFilesOf({ name: 'tpch', scale }), workers);
  const expected = await answerOf(loaded);
  await loaded.backup(path);
  await loaded.close();

  const [readMs, openMs]: number[][] = [[], []];
  let bytes = 0;
  for (let round = 0; round < rounds; round++) {
    let start = performance.now();
    bytes = readdirSync(path).reduce((sum, name) => sum + bareRead(join(path, name)), 0);
    readMs.push(performance.now() - start);

    start = performance.now();
    const db = await Database.open({ path, workers });
    const answer = await answerOf(db);
    openMs.push(performance.now() - start);
    await db.close();
    if (answer !== expected) throw new Error('The stored tables give another answer.');
  }
  const target = `at most ${Math.round(4 * median(readMs) + 500)}`;
  return [
    { name: 'Stored TPC-H takes', value: bytes / 1e6, unit: 'MB' },
    { name: 'A bare read of its files', value: median(readMs), unit: 'ms' },
    { name: 'Opening it and answering Q3', value: median(openMs), unit: 'ms', target },
  ];
}

/** Reads a file into memory, in pieces that a Buffer can hold, and returns its size. */
function bareRead(path: string): number {
  const file = openSync(path, 'r');
  const { size } = fstatSync(file);
  for (let done = 0; done < size; ) done += readSync(file, Buffer.allocUnsafe(Math.min(size - done, 2 ** 30)));
  closeSync(file);
  return size;
}

/** A database with a `path`: how long it takes to open, and how fast it commits. */
export async function stored(settings: Settings): Promise<SuiteResult> {
  mkdirSync(CACHE, { recursive: true });
  const folder = mkdtempSync(join(CACHE, 'stored-'));
  try {
    const figures = [...(await commitRates(folder, settings)), ...(await openingTimes(folder, settings))];
    return { title: `Stored, scale ${settings.scale ?? 1}`, scores: [], figures };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
