import { Database } from '../../dist/api/index.js';
import { loadTpch, tpchQuery } from '../../dist/tpch/index.js';
import { joinsOf } from '../../test/optimizer/plan-nodes.ts';
import type { Figure } from '../results.ts';
import { median } from '../statistics.ts';

/** How many times each join's estimate is too high or too low. */
export async function estimateErrors(): Promise<Figure[]> {
  // A join filter drops rows early, so that a lower join gives fewer than its inputs alone would.
  const db = await Database.open({ tuning: { disabled: ['join-filters'] } });
  await loadTpch(db, { scale: 1 });
  const joins: { query: number; error: number }[] = [];
  for (let query = 1; query <= 22; query++) {
    const { root } = await db.explain(tpchQuery(query), [], { analyze: true });
    for (const { estimatedRows: estimated, actualRows: actual = 0 } of joinsOf(root)) {
      const ratio = Math.max(estimated, 1) / Math.max(actual, 1);
      joins.push({ query, error: Math.max(ratio, 1 / ratio) });
    }
  }
  await db.close();
  const errors = joins.map(({ error }) => error).sort((a, b) => a - b);
  const [worst] = joins.sort((a, b) => b.error - a.error);
  return [
    { name: `median error over ${errors.length} joins`, value: median(errors), unit: 'times' },
    { name: '90th percentile', value: errors[Math.ceil(errors.length * 0.9) - 1], unit: 'times' },
    { name: `worst (Q${worst.query})`, value: worst.error, unit: 'times' },
  ];
}
