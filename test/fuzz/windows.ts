/** Window calls whose results do not depend on how an engine orders ties. */

import type { Expressions } from './expressions.ts';
import type { Random } from './random.ts';
import type { Scope } from './scope.ts';
import { list, optional, type Sql, sql } from './sql-tree.ts';
import type { Type } from './tables.ts';

export function direction(random: Random): string {
  return random.pick(['', '', ' desc', ' nulls first', ' desc nulls last']);
}

/** With `mayCountRows`, the call may tell peers apart, so it orders by every column: ties are then identical rows. */
export function windowCall(
  random: Random,
  expressions: Expressions,
  scope: Scope,
  type: Type,
  mayCountRows: boolean,
): Sql {
  const partition = random.chance(0.6) ? optional(sql`partition by ${random.pick(scope.local).sql} `) : '';
  const keys = random.shuffled(scope.local);
  const orderOf = (count: number): Sql =>
    keys
      .slice(0, count)
      .map((key) => `${key.sql}${direction(random)}`)
      .join(', ');
  const operand = (): Sql => expressions.value({ ...scope, nesting: 0 }, type, 1);

  if (mayCountRows && random.chance(0.6)) {
    const ordered = sql`${partition}order by ${orderOf(keys.length)}`;
    const framed = sql`${ordered} ${optional(frame(random, 'rows'))}`;
    return random.weighted<Sql>(
      [type === 'int' ? 3 : 0, () => sql`(${random.pick(['row_number()', 'ntile(3)'])} over (${ordered}))::int`],
      [2, () => sql`${random.pick(['lag', 'lead'])}(${operand()}${random.pick(['', ', 2', ', 0'])}) over (${ordered})`],
      [0.5, () => sql`${random.pick(['lag', 'lead'])}(${operand()}, 1, ${operand()}) over (${ordered})`],
      [1, () => sql`${random.pick(['first_value', 'last_value'])}(${operand()}) over (${framed})`],
      [1, () => sql`nth_value(${operand()}, 2) over (${framed})`],
      [3, () => expressions.windowAggregate(scope, type, framed)],
    );
  }
  const ordered = sql`${partition}order by ${list([orderOf(random.between(1, 2))])}`;
  const distance = DISTANCES[keys[0].type];
  return random.weighted<Sql>(
    [type === 'int' ? 3 : 0, () => sql`(${random.pick(['rank', 'dense_rank'])}() over (${ordered}))::int`],
    [
      type === 'double' ? 2 : 0,
      () => sql`floor(8 * ${random.pick(['percent_rank', 'cume_dist'])}() over (${ordered}))`,
    ],
    [2, () => expressions.windowAggregate(scope, type, partition)],
    [2, () => expressions.windowAggregate(scope, type, ordered)],
    [1, () => expressions.windowAggregate(scope, type, sql`${ordered} ${frame(random, 'groups')}`)],
    [
      distance ? 2 : 0,
      () =>
        expressions.windowAggregate(
          scope,
          type,
          sql`${partition}order by ${orderOf(1)} ${frame(random, 'range', distance)}`,
        ),
    ],
  );
}

const BOUNDS = [
  'unbounded preceding',
  '2 preceding',
  '1 preceding',
  'current row',
  '1 following',
  '3 following',
  'unbounded following',
];

/** How to write a distance of `$&` in a RANGE frame, by the type of its order. */
const DISTANCES: Partial<Record<Type, string>> = {
  smallint: '$&',
  int: '$&',
  bigint: '$&',
  decimal: '$&.5',
  numeric: '$&.25',
  real: '$&',
  double: '$&',
  date: "interval '$& days'",
  time: "interval '$& hours'",
  timestamp: "interval '$& months'",
  timestamptz: "interval '$& hours'",
  interval: "interval '$& days'",
};

function frame(random: Random, unit: string, distance = '$&'): Sql {
  const bound = (at: number): string => BOUNDS[at].replace(/\d/, distance);
  const start = random.between(0, BOUNDS.length - 2);
  const end = random.between(Math.max(start, 1), BOUNDS.length - 1);
  // With EXCLUDE TIES, PostgreSQL's `nth_value` counts the current row even where the frame does not hold it.
  const holdsCurrentRow = start <= BOUNDS.indexOf('current row') && BOUNDS.indexOf('current row') <= end;
  const excluded = ['current row', 'group', holdsCurrentRow ? 'ties' : 'group'];
  const exclusion = random.chance(0.2) ? ` exclude ${random.pick(excluded)}` : '';
  return sql`${unit} between ${bound(start)} and ${bound(end)}${optional(exclusion)}`;
}
