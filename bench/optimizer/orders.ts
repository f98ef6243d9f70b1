import { Database } from '../../dist/api/index.js';
import { orderCases } from '../../test/optimizer/order-cases.ts';
import type { Figure } from '../results.ts';
import { medianTimes } from './timing.ts';

const ROWS = 2_048_000;

/** Join filters apply every join's selectivity at the scan, whatever the order, so each case runs both ways. */
export async function compareOrders(): Promise<Figure[]> {
  const cases = orderCases(ROWS);
  const figures: Figure[] = [];
  for (const disabled of [['join-filters'], []]) {
    const planned = await Database.open({ workers: 0, tuning: { disabled } });
    const asWritten = await Database.open({ workers: 0, tuning: { disabled: [...disabled, 'join-order'] } });
    for (const { name, setup, tempting } of cases) {
      await Promise.all([planned.query(setup), asWritten.query(setup)]);
      const times = await medianTimes([() => planned.query(tempting), () => asWritten.query(tempting)], 15);
      const label = `${name.slice(0, 3)} ${disabled.length > 0 ? 'without' : 'with'} join filters`;
      figures.push(
        { name: `${label}, planned`, value: times[0], unit: 'ms' },
        { name: 'by rule of thumb', value: times[1], unit: 'ms' },
      );
    }
    await Promise.all([planned.close(), asWritten.close()]);
  }
  return figures;
}
