import { Database } from '../../dist/api/index.js';
import { orderCases } from '../../test/optimizer/order-cases.ts';
import { formatNumber, markdownTable } from '../report/tables.ts';
import { medianTimes } from './timing.ts';

const ROWS = 2_048_000;

/** Join filters apply every join's selectivity at the scan, whatever the order, so each case runs both ways. */
export async function compareOrders(): Promise<string> {
  const cases = orderCases(ROWS);
  const rows = cases.map(({ name }) => [name.slice(0, 3)]);
  for (const disabled of [['join-filters'], []]) {
    const planned = await Database.open({ workers: 0, tuning: { disabled } });
    const asWritten = await Database.open({ workers: 0, tuning: { disabled: [...disabled, 'join-order'] } });
    for (const [index, { setup, tempting }] of cases.entries()) {
      await Promise.all([planned.query(setup), asWritten.query(setup)]);
      const times = await medianTimes([() => planned.query(tempting), () => asWritten.query(tempting)], 15);
      rows[index].push(...times.map(formatNumber));
    }
    await Promise.all([planned.close(), asWritten.close()]);
  }
  return markdownTable(
    ['case', 'planned, ms', 'rule of thumb', 'planned, with join filters', 'rule of thumb, with them'],
    rows,
  );
}
