import { TPCH_QUERIES, tpchQuery } from '../../dist/tpch/index.js';
import { withTpchSources } from '../../test/support/duckdb.ts';
import type { Workload } from './workload.ts';

export function tpchWorkload(scale: number): Workload {
  return {
    dataKey: `tpch-${scale}`,
    queries: TPCH_QUERIES.map(({ number }) => ({
      name: `Q${number}`,
      sql: (seed) => tpchQuery(number, { scale, seed }),
    })),
    generate: (save) => withTpchSources(scale, (table, source) => save(table, `from ${source}`)),
  };
}

/** DuckDB's SQL for a one-to-one map of 48-bit numbers that leaves no trace of order or density. */
export function scattered(value: string): string {
  const multiply = (input: string, odd: number): string =>
    `((${input})::uhugeint * ${odd}::uhugeint & ${2 ** 48 - 1}::uhugeint)::bigint`;
  const spread = multiply(`${value} + 1`, 0x9e37_79b9_7f4b);
  return multiply(`xor(${spread}, ${spread} >> 24)`, 0xbf58_476d_1ce5);
}

/** TPC-H without its sorted and dense keys, which most real data lacks: rows shuffled, and every key scattered. */
export function scrambledWorkload(scale: number): Workload {
  return {
    ...tpchWorkload(scale),
    dataKey: `scrambled-${scale}`,
    generate: (save) =>
      withTpchSources(scale, (table, source) => {
        const keys = source.match(/\w+key(?=:)/g) ?? [];
        const replacements = keys.map((key) => `${scattered(key)} as ${key}`);
        return save(table, `select * replace (${replacements.join()}) from ${source} as t order by hash(t)`);
      }),
  };
}
