import { createHash } from 'node:crypto';
import type { Workload } from './workload.ts';

/** DuckDB's SQL for a number from 0 up to `range`, which is a hash of the row number `i`. */
export function random(stream: number, range: number): string {
  return `(hash(hash(i) + ${stream}::hugeint) % ${range})::integer`;
}

/** The data of a workload, from a DuckDB query for each table. */
export function madeUpTables(name: string, queries: Record<string, string>): Omit<Workload, 'queries'> {
  const tables = Object.entries(queries);
  return {
    dataKey: `${name}-${createHash('md5').update(tables.join()).digest('hex').slice(0, 8)}`,
    async generate(save) {
      for (const [table, query] of tables) await save(table, query);
    },
  };
}
