// ClickBench's 43 queries, on a made-up log of five million hits. The queries' licence keeps them out of this repository.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { madeUpTables } from './made-up.ts';
import type { Workload } from './workload.ts';

/** Holds `queries.sql`, with one query on each line, and `hits.sql`, by which DuckDB makes the log. */
const FOLDER = process.env.QUOIN_CLICKBENCH ?? '../shared/clickbench';

export function webLogWorkload(scale: number): Workload {
  const read = (name: string): string => readFileSync(join(FOLDER, name), 'utf8');
  const [macros, hits] = read('hits.sql').split('create table hits as');
  const rows = hits.replace(/;\s*$/, '').replace('range(5000000)', `range(${Math.round(5_000_000 * scale)})`);
  const texts = read('queries.sql').trim().split(/;\s*/).filter(Boolean);
  return {
    ...madeUpTables(`web-log-${scale}`, { hits: rows }),
    preamble: macros,
    queries: texts.map((text, index) => ({ name: `Q${index + 1}`, sql: () => text, cutsTies: / LIMIT /.test(text) })),
  };
}
