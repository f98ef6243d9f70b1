import { Database } from '../../dist/api/index.js';
import { joinCost, WEIGHTS, type Weights } from '../../planner/join-order/cost.ts';
import type { Figure } from '../results.ts';
import { median } from '../statistics.ts';
import { medianTimes } from './timing.ts';

const LARGE_ROWS = 2 ** 21;
const SMALL_ROWS = [2 ** 8, 2 ** 13, 2 ** 16, 2 ** 18, 2 ** 20];
const NAMES = Object.keys(WEIGHTS) as (keyof Weights)[];

interface Trial {
  readonly sql: string;
  /** What the cost function expects of the query. */
  readonly cost: (weights: Weights) => number;
}

interface Measurement extends Trial {
  readonly nanoseconds: number;
}

/** Dense keys index their table directly; scattered ones are hashed. The planner uses one set of weights for both. */
const KEY_FORMS = [(key: string) => key, (key: string) => `(${key}) * 2654435761 % 281474976710597`];

/** Tables in which every `large.all_match` is in `small`, and one `large.few_match` in 16. */
function setupOf(smallRows: number, keyOf: (key: string) => string): string {
  const shuffled = 'i * 1000003 % 2147483647';
  const series = (rows: number): string => `generate_series(0::bigint, ${rows - 1}) as series(i)`;
  return `drop table if exists large; drop table if exists small;
    create table large as select ${keyOf(`${shuffled} % ${smallRows}`)} as all_match,
      ${keyOf(`${shuffled} % ${smallRows * 16}`)} as few_match, i % 1000 as v from ${series(LARGE_ROWS)};
    create table small as select ${keyOf('i')} as k, ${keyOf('i / 4')} as repeated,
      i * 4294967296 as a, i * 4294967297 as b, i * 4294967298 as c, i * 4294967299 as d from ${series(smallRows)}`;
}

function trialsOf(smallRows: number): Trial[] {
  const large = { rows: LARGE_ROWS, width: 0 };
  const inner = (condition: string, columns: readonly string[], matches: number | undefined): Trial => ({
    sql: `select ${['v', ...columns].map((column) => `max(${column})`)} from large join small on ${condition}`,
    cost: (weights) =>
      joinCost('inner', large, { rows: smallRows, width: 8 * columns.length }, 'right', matches, weights),
  });
  const semi: Trial = {
    sql: 'select max(a) from small where k in (select few_match from large)',
    cost: (weights) => joinCost('semi', { rows: smallRows, width: 8 }, large, 'left', LARGE_ROWS / 16, weights),
  };
  return [
    inner('all_match = k', ['a'], LARGE_ROWS),
    inner('all_match = repeated', ['a'], LARGE_ROWS),
    inner('few_match = k', ['a'], LARGE_ROWS / 16),
    inner('few_match = k', ['a', 'b', 'c', 'd'], LARGE_ROWS / 16),
    inner('few_match = repeated', ['a'], LARGE_ROWS / 16),
    ...(smallRows * 8 <= LARGE_ROWS ? [semi] : []),
  ];
}

/** What every plan spends on reading the large side, which is no part of a join's cost. */
const SCAN = 'select max(few_match) from large';

const LOOP: Trial = {
  sql: 'select count(*) from (select * from large limit 20000) large join (select * from small limit 256) small on v > a',
  cost: (weights) =>
    joinCost('inner', { rows: 20_000, width: 0 }, { rows: 256, width: 8 }, 'right', undefined, weights),
};

async function measure(): Promise<Measurement[]> {
  const db = await Database.open({
    workers: 0,
    tuning: { disabled: ['join-order', 'aggregate-before-join', 'range-joins'] },
  });
  const measurements: Measurement[] = [];
  for (const keyOf of KEY_FORMS) {
    for (const smallRows of SMALL_ROWS) {
      await db.query(setupOf(smallRows, keyOf));
      const trials = [...trialsOf(smallRows), ...(smallRows === SMALL_ROWS[0] ? [LOOP] : [])];
      const queries = [SCAN, ...trials.map(({ sql }) => sql)].map((sql) => () => db.query(sql));
      const [scanMs, ...times] = await medianTimes(queries, 3);
      const joinMs = (index: number): number => times[index] - (trials[index] === LOOP ? 0 : scanMs);
      // Noise must not make a time negative.
      measurements.push(
        ...trials.map((trial, index) => ({ ...trial, nanoseconds: Math.max(joinMs(index), 0.5) * 1e6 })),
      );
    }
  }
  await db.close();
  return measurements;
}

/** The weights, none negative, with the least squared logarithm of predicted over measured time. */
function fit(measurements: readonly Measurement[]): Weights {
  const lossOf = (weights: Weights): number =>
    measurements.reduce((sum, { cost, nanoseconds }) => sum + Math.log(cost(weights) / nanoseconds) ** 2, 0);
  let best = Object.fromEntries(NAMES.map((name) => [name, 1])) as Weights;
  for (let factor = 2; factor > 1.001; factor **= 0.98) {
    for (const name of NAMES) {
      for (const change of [factor, 1 / factor]) {
        const tried = { ...best, [name]: best[name] * change };
        if (lossOf(tried) < lossOf(best)) best = tried;
      }
    }
  }
  return best;
}

export async function fitWeights(): Promise<Figure[]> {
  const measurements = await measure();
  const fitted = fit(measurements);
  const errorsOf = (weights: Weights): number[] =>
    measurements.map(({ cost, nanoseconds }) => Math.max(cost(weights) / nanoseconds, nanoseconds / cost(weights)));
  return [
    { name: 'median error of the weights in use', value: median(errorsOf(WEIGHTS)), unit: 'times' },
    { name: 'worst error', value: Math.max(...errorsOf(WEIGHTS)), unit: 'times' },
    ...NAMES.map((name) => ({ name: `fitted ${name}`, value: fitted[name], unit: 'ns' })),
    { name: 'median error of the fitted weights', value: median(errorsOf(fitted)), unit: 'times' },
  ];
}
