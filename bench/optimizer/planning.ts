import { Database } from '../../dist/api/index.js';
import { loadTpch, tpchQuery } from '../../dist/tpch/index.js';
import type { Figure } from '../results.ts';
import { median } from '../statistics.ts';

const MOST_TABLES = 64;
/** Joins read these under many aliases. */
const STORED_TABLES = 7;
/** Until about then, V8 spends as much time optimizing the planner as the planner takes. */
const WARM_UP_PASSES = 12;

/** Which earlier tables each table is joined to. */
type Shape = (table: number) => number[];

const SHAPES: Record<string, Shape> = {
  chain: (table) => [table - 1],
  star: () => [0],
  clique: (table) => Array.from({ length: table }, (_, other) => other),
};

/** Each pair of tables has its own columns, so that no equality implies another. */
function joinOf(size: number, partnersOf: Shape): string {
  const tables = Array.from({ length: size }, (_, table) => table);
  const conditions = tables
    .slice(1)
    .flatMap((table) => partnersOf(table).map((other) => `t${other}.c${table} = t${table}.c${other}`));
  return `select count(*) from ${tables.map((table) => `stored${table % STORED_TABLES} t${table}`)} where ${conditions.join(' and ')}`;
}

/** The median time of a whole `db.explain`: parsing, binding, samples, all planning, and the plan's text. */
async function planningTime(db: Database, query: string, rounds: number): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    // The comment keeps the parser's cache from knowing the text.
    await db.explain(`${query} -- ${start}`);
    times.push(performance.now() - start);
  }
  return median(times);
}

export async function planningTimes(): Promise<Figure[]> {
  const db = await Database.open({ workers: 0 });
  await loadTpch(db, { scale: 0.1 });
  let tpch: number[] = [];
  for (let pass = 0; pass <= WARM_UP_PASSES; pass++) {
    tpch = [];
    for (let query = 1; query <= 22; query++) tpch.push(await planningTime(db, tpchQuery(query), 7));
  }
  const figures: Figure[] = [
    { name: 'TPC-H, the median query', value: median(tpch), unit: 'ms' },
    { name: 'TPC-H, the slowest query', value: Math.max(...tpch), unit: 'ms' },
  ];
  for (let table = 0; table < STORED_TABLES; table++) {
    const columns = Array.from(
      { length: MOST_TABLES },
      (_, at) => `i % ${50 + ((table * 31 + at * 17) % 400)} as c${at}`,
    );
    const size = 500 + ((table * 997) % 4000);
    await db.query(`create table stored${table} as select ${columns} from generate_series(1, ${size}) as series(i)`);
  }
  for (const size of [17, MOST_TABLES]) {
    for (const [name, shape] of Object.entries(SHAPES)) {
      figures.push({
        name: `a ${name} of ${size} tables`,
        value: await planningTime(db, joinOf(size, shape), 5),
        unit: 'ms',
      });
    }
  }
  await db.close();
  return figures;
}
