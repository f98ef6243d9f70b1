import { Database } from '../../dist/api/index.js';
import { loadTpch, tpchQuery } from '../../dist/tpch/index.js';
import { joinsOf } from '../../test/optimizer/plan-nodes.ts';
import { formatNumber, markdownTable } from '../report/tables.ts';
import { median } from '../statistics.ts';

/** How many times each join's estimate is too high or too low. */
export async function estimateErrors(): Promise<string> {
  // A join filter drops rows early, so that a lower join gives fewer than its inputs alone would.
  const db = await Database.open({ tuning: { disabled: ['join-filters'] } });
  await loadTpch(db, { scale: 1 });
  const joins: { name: string; estimated: number; actual: number; error: number }[] = [];
  for (let query = 1; query <= 22; query++) {
    const { root } = await db.explain(tpchQuery(query), [], { analyze: true });
    for (const { detail, estimatedRows: estimated, actualRows: actual = 0 } of joinsOf(root)) {
      const ratio = Math.max(estimated, 1) / Math.max(actual, 1);
      joins.push({ name: `Q${query} ${detail.slice(0, 60)}`, estimated, actual, error: Math.max(ratio, 1 / ratio) });
    }
  }
  await db.close();
  const errors = joins.map(({ error }) => error).sort((a, b) => a - b);
  const worst = joins.sort((a, b) => b.error - a.error).slice(0, 8);
  return [
    `Over ${errors.length} joins, estimates are off by ${formatNumber(median(errors))} times at the median and ` +
      `${formatNumber(errors[Math.ceil(errors.length * 0.9) - 1])} times at the 90th percentile. The worst:`,
    markdownTable(
      ['join', 'estimated', 'actual', 'times'],
      worst.map(({ name, estimated, actual, error }) => [
        name,
        estimated.toFixed(0),
        String(actual),
        formatNumber(error),
      ]),
    ),
  ].join('\n\n');
}
