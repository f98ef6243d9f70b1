/** Generates queries that lean on keys: lookups, joins and groupings. */

import { type Sql, sql } from '../sql-tree.ts';
import type { Clauses } from './clauses.ts';
import { plainKeysOf, type Table } from './schema.ts';

export function randomLookup(clauses: Clauses, table: Table): Sql {
  const { shape, schema } = clauses;
  const other = shape.pick(schema.tables);
  const [own, joined] = [`${table.name} as t`, `${other.name} as s`];
  const link = clauses.link(table, 't', other, 's');
  const key = shape.pick(plainKeysOf(table));
  const parts = (key?.columns ?? ['id']).map((name) => `t.${name}`).join(', ');
  const join = shape.pick(['join', 'join', 'left join', 'right join']);
  const condition = (): Sql => (shape.chance(0.5) ? clauses.condition(table, 't') : clauses.condition(other, 's'));
  return shape.weighted<Sql>(
    [5, () => sql`select * from ${own} where ${clauses.condition(table, 't')}`],
    [3, () => sql`select * from ${own} ${join} ${joined} on ${link} where ${condition()}`],
    [1, () => `select s.id, count(*) from ${own} ${join} ${joined} on ${link} group by s.id`],
    [1, () => `select t.id from ${own} where ${shape.pick(['', 'not '])}exists (select from ${joined} where ${link})`],
    [1, () => `select count(*) from (select distinct ${parts} from ${own}) as keys`],
    [
      1,
      () =>
        `select ${key?.isPrimary && !table.checksAtEnd ? 't.*' : 'min(t.id)'}, count(s.id) from ${own} ${join} ${joined} on ${link} group by ${parts}`,
    ],
  );
}
