import { QuoinError } from '../../core/errors.ts';
import { severalDimensions } from '../../core/types/parse-array.ts';
import { arrayOf, itemTypeOf, type SqlType } from '../../core/types/sql-type.ts';
import { CellVariable } from '../kernels/expressions/cell-variable.ts';
import { allowInterruptAt } from '../runtime/interrupts.ts';
import { ArrayBuilder } from '../values/arrays.ts';
import { Collection, itemAt } from './collection.ts';
import type { AggregateFunction, AggregateInput, AggregateResult } from './definition.ts';
import { sortItems } from './item-order.ts';

function planArrayAgg(input: AggregateInput, type: SqlType): AggregateResult {
  const [value] = input.args;
  const rows = new Collection(input, [value], 0, true);
  const shape = { type, nullable: input.mayBeEmpty };
  return {
    shape,
    costly: true,
    read: (k, group) => {
      const { f } = k;
      const result = new CellVariable(f, shape);
      f.if(rows.count(group).ne(0), () => {
        const { items, count } = rows.list(k, group);
        rows.writePrefixes(k, items, count);
        const sorted = sortItems(k, rows, items, count);
        const built = new ArrayBuilder(k, itemTypeOf(type), count);
        f.forRange(0, count, (index) => {
          const item = f.let(itemAt(sorted, index));
          allowInterruptAt(f, item);
          built.push(rows.valueAt(k, item, value));
        });
        result.set({ datum: built.finish() });
      });
      return result;
    },
  };
}

const returns: AggregateFunction['returns'] = ([{ type }]) => {
  if (type.kind === 'array') throw severalDimensions();
  if (type.kind === 'null') throw new QuoinError('TYPE', 'array_agg of NULL has no type. Add a cast.');
  return arrayOf(type);
};

export const ARRAY_AGG: AggregateFunction = {
  name: 'array_agg',
  parameters: ['any'],
  strictArgs: 0,
  returns,
  plan: planArrayAgg,
};
