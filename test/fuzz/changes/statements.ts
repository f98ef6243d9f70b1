/** Generates writes whose outcome does not depend on the order in which an engine meets the rows. */

import { list, type Sql, sql } from '../sql-tree.ts';
import type { Clauses, KeyFreedom } from './clauses.ts';
import type { Column, Key, Row, Statement, Table } from './schema.ts';
import { isIn, plainKeysOf, refersTo } from './schema.ts';

export function randomWrite(clauses: Clauses, table: Table): Statement {
  const { shape } = clauses;
  const canConflict = !table.checksAtEnd;
  return shape.weighted<Statement>(
    [4, () => randomInsert(clauses, table)],
    [canConflict ? 4 : 0, () => upsert(clauses, table)],
    [4, () => update(clauses, table)],
    [2, () => remove(clauses, table)],
    [3, () => merge(clauses, table)],
    [1.5, () => writesInWith(clauses, table)],
  );
}

function namesOf(columns: readonly Column[], prefix = ''): string {
  return columns.map(({ name }) => prefix + name).join(', ');
}

/** The columns that an INSERT names. It draws numbers for the others only if `mayDraw`. */
function insertion({ shape, schema }: Clauses, table: Table, mayDraw: boolean, needed: readonly string[] = []) {
  const isLeftOut = ({ name, sequence, isRequired }: Column): boolean => {
    if (name === 'id' || needed.includes(name)) return false;
    return sequence ? mayDraw && !schema.lostSequences.has(sequence) : shape.chance(isRequired ? 0.02 : 0.12);
  };
  const columns = shape.shuffled(table.columns).filter((column) => !isLeftOut(column));
  const overrides = columns.some(({ isAlways }) => isAlways) && shape.chance(0.97);
  return {
    columns,
    head: `(${namesOf(columns)})${overrides ? ' overriding system value' : ''}`,
    draws: table.columns.flatMap((column) => (columns.includes(column) ? [] : (column.sequence ?? []))),
  };
}

function valuesOf(clauses: Clauses, columns: readonly Column[], rows: readonly Row[], mayDefault: boolean): Sql[] {
  const cell = (row: Row, { name, sequence }: Column): Sql =>
    mayDefault && name !== 'id' && !sequence && clauses.shape.chance(0.04) ? 'default' : clauses.bare(row[name]);
  return rows.map((row) => sql`(${list(columns.map((column) => cell(row, column)))})`);
}

/** The rows as a table `s` with the columns of `table`. */
function sourceOf(clauses: Clauses, { columns }: Table, rows: readonly Row[]): Sql {
  const tuples = rows.map((row) => sql`(${list(columns.map((column) => clauses.typed(row[column.name], column)))})`);
  return sql`(values ${list(tuples)}) as s (${namesOf(columns)})`;
}

/** Rows whose ids differ. Some have the keys of stored rows, and a few those of one another. */
function newRows(clauses: Clauses, table: Table, count: number, keptShare: number): Row[] {
  const rows: Row[] = [];
  while (rows.length < count) {
    const twin = clauses.data.chance(keptShare / 6) ? rows.at(-1) : undefined;
    const row = twin ?? clauses.newRow(table, keptShare);
    rows.push(rows.some(({ id }) => id === row.id) ? { ...row, id: String(clauses.schema.newIds(1)) } : row);
  }
  return rows;
}

/** A query that gives some of the table's own rows again, with new ids and a changed column. */
function copiesOf(clauses: Clauses, table: Table, columns: readonly Column[]): Sql {
  const { shape, schema } = clauses;
  const [changed, row] = [shape.pick(table.keys)?.columns.at(-1), clauses.row(table, 0)];
  const newId = sql`${clauses.typed(String(schema.newIds(7) - 1), { type: 'int' })} + row_number() over (order by s.id)`;
  const items = columns.map((column) => {
    if (column.name === 'id') return newId;
    return column.name === changed ? clauses.typed(row[changed], column) : `s.${column.name}`;
  });
  return sql`select ${list(items)} from ${table.name} as s where ${clauses.condition(table, 's')} order by s.id limit 6`;
}

export function randomInsert(clauses: Clauses, table: Table, suffix = clauses.returning(table)): Statement {
  const { shape } = clauses;
  const count = shape.pick([1, 1, 1, 2, 3, 5]);
  const { columns, head, draws } = insertion(clauses, table, shape.chance(count === 1 ? 0.85 : 0.3));
  const rows = newRows(clauses, table, count, 0.04);
  const isCopy = count > 1 && shape.chance(0.25);
  const source = isCopy
    ? copiesOf(clauses, table, columns)
    : shape.chance(0.8)
      ? sql`values ${list(valuesOf(clauses, columns, rows, true))}`
      : sql`select ${namesOf(columns)} from ${sourceOf(clauses, table, rows)} order by id`;
  const text = sql`insert into ${table.name} as t ${head} ${source}${suffix}`;
  return { sql: text, targets: [table], draws, isSingle: count === 1 };
}

function arbiterOf({ shape }: Clauses, { name, isIndex, parts, where }: Key): string {
  if (name && !isIndex && shape.chance(0.3)) return `on constraint ${name}`;
  return `(${shape.shuffled(parts).join(', ')})${where && shape.chance(0.95) ? ` where ${where}` : ''}`;
}

function upsert(clauses: Clauses, table: Table): Statement {
  const { shape } = clauses;
  const key = shape.pick<Key | undefined>(table.keys);
  const count = shape.pick([1, 1, 2, 3, 6]);
  const sets = key && shape.chance(0.65) && clauses.assignments(table, count === 1 ? 'any' : 'none', 'excluded');
  if (!key || !sets) {
    const arbiter = key && shape.chance(0.5) ? `${arbiterOf(clauses, key)} ` : '';
    return insertOrElse(clauses, table, count, `${arbiter}do nothing`);
  }
  // Two rows with one key are an error only if the first passes the WHERE, so it must not tell them apart.
  const where = shape.weighted<Sql>(
    [7, () => ''],
    [2, () => clauses.condition(table, 't')],
    [count === 1 ? 2 : 0, () => shape.pick([clauses.condition(table, 'excluded'), 't.* is distinct from excluded.*'])],
  );
  const action = sql`${arbiterOf(clauses, key)} do update set ${sets}${where ? sql` where ${where}` : ''}`;
  return insertOrElse(clauses, table, count, action, key);
}

function insertOrElse(clauses: Clauses, table: Table, count: number, action: Sql, key?: Key): Statement {
  const { shape } = clauses;
  const { columns, head, draws } = insertion(clauses, table, shape.chance(0.25), key?.columns);
  const rows = newRows(clauses, table, count, 0.5);
  const returning = clauses.returning(table);
  const insert = (source: Sql): Sql =>
    sql`insert into ${table.name} as t ${head} ${source} on conflict ${action}${returning}`;
  const common = { targets: [table], draws, isSingle: count === 1 };
  if (shape.chance(0.25)) {
    const parts = key && [...key.parts, ...(key.where ? [key.where] : [])].join(', ');
    const chosen = sql`select ${parts ? `distinct on (${parts}) ` : ''}* from ${sourceOf(clauses, table, rows)} order by ${parts ? `${parts}, ` : ''}id`;
    return { ...common, sql: insert(sql`select ${namesOf(columns)} from (${chosen}) as s order by id`) };
  }
  const tuples = valuesOf(clauses, columns, rows, !key);
  const rowByRow = tuples.map((tuple) => insert(sql`values ${tuple}`));
  return { ...common, sql: insert(sql`values ${list(tuples)}`), rowByRow };
}

/** An append, with the INSERT that means the same. */
export function randomLoad(clauses: Clauses, table: Table): Statement {
  const { shape } = clauses;
  const key = table.checksAtEnd ? undefined : table.keys.find(({ isPrimary }) => isPrimary);
  const onConflict = key && shape.pick(['update', 'update', 'ignore', undefined] as const);
  const isSingle = onConflict === 'update' && (table.keys.length > 1 || refersTo(table, table));
  const rows = newRows(clauses, table, isSingle ? 1 : shape.between(1, 5), onConflict ? 0.5 : 0.04);
  const names = namesOf(table.columns);
  const numbered = rows.map((row, at) => sql`select *, ${at} as place from ${sourceOf(clauses, table, [row])}`);
  const source = sql`(${list(numbered, ' union all ')}) as s`;
  const chosen = {
    update: sql`distinct on (${String(key?.parts)}) ${names} from ${source} order by ${String(key?.parts)}, place desc
      on conflict (${String(key?.parts)}) do update set (${names}) = row(${namesOf(table.columns, 'excluded.')})`,
    ignore: sql`${names} from ${source} order by place on conflict (${String(key?.parts)}) do nothing`,
    none: sql`${names} from ${source}`,
  }[onConflict ?? 'none'];
  const load = { table: table.name, rows, onConflict };
  return { sql: sql`insert into ${table.name} (${names}) select ${chosen}`, targets: [table], load };
}

function freedomIn(table: Table, isSingle: boolean): KeyFreedom {
  return isSingle || table.checksAtEnd ? 'any' : 'uniform';
}

function update(clauses: Clauses, table: Table, returning = clauses.returning(table)): Statement {
  const { shape, schema } = clauses;
  const isSingle = shape.chance(0.35);
  const other = shape.pick(schema.tables);
  const from = shape.pick(['none', 'none', 'none', 'one match', 'any matches']);
  const sets = clauses.assignments(table, freedomIn(table, isSingle), from === 'one match' ? 's' : undefined);
  const join = {
    'one match': `from ${table.name} as s where s.id = t.id + 1 and`,
    'any matches': `from ${other.name} as s where ${clauses.link(table, 't', other, 's')} and`,
  }[from];
  const condition = isSingle ? clauses.oneRow(table, 't') : clauses.condition(table, 't');
  const text = sql`update ${table.name} as t set ${sets ?? 'id = t.id'} ${join ?? 'where'} ${condition}${returning}`;
  return { sql: text, targets: [table] };
}

function remove(clauses: Clauses, table: Table, returning = clauses.returning(table)): Statement {
  const { shape, schema } = clauses;
  const other = shape.pick(schema.tables);
  const link = clauses.link(table, 't', other, 's');
  const choice = shape.weighted<Sql>(
    [2, () => sql`where ${clauses.oneRow(table, 't')}`],
    [4, () => sql`where ${clauses.condition(table, 't')}`],
    [2, () => sql`using ${other.name} as s where ${link} and ${clauses.condition(other, 's')}`],
    [0.5, () => `where not exists (select from ${other.name} as s where ${link})`],
  );
  return { sql: sql`delete from ${table.name} as t ${choice}${returning}`, targets: [table] };
}

function merge(clauses: Clauses, table: Table): Statement {
  const { shape } = clauses;
  const key = shape.pick<Key | undefined>(plainKeysOf(table));
  const joined = key?.columns ?? [shape.pick(table.columns).name];
  const count = shape.pick([1, 1, 2, 3, 6]);
  const bySource = shape.chance(0.25);
  const isSingle = count === 1 && key !== undefined && !bySource;
  const kinds = ['matched update', 'matched delete', 'insert', 'matched nothing', 'source update', 'source delete'];
  let chosen = shape.shuffled(kinds.slice(0, bySource ? 6 : 4)).slice(0, shape.between(1, 4));
  // One row must not take a key that another gives up, or refer to a row that another deletes.
  const canHandOver = table.keys.some((other) => other !== key || other.nullsAreEqual) && !table.checksAtEnd;
  if (!isSingle && refersTo(table, table)) chosen = chosen.slice(0, 1);
  if (!isSingle && canHandOver && chosen.includes('insert')) chosen = chosen.filter((kind) => !kind.endsWith('delete'));
  const freedom = isSingle || table.checksAtEnd ? 'any' : chosen.length === 1 ? 'uniform' : 'none';

  const { columns, head, draws } = insertion(clauses, table, count === 1, joined);
  const whens = chosen.map((kind, at) => {
    const [side, action = side] = kind.split(' ');
    const isLast = !chosen.slice(at + 1).some((later) => later.startsWith(side));
    const seen = { insert: 's', source: 't' }[side] ?? shape.pick(['s', 't']);
    const condition = isLast && shape.chance(0.6) ? '' : sql` and ${clauses.condition(table, seen)}`;
    const sets = action === 'update' && clauses.assignments(table, freedom, side === 'matched' ? 's' : undefined);
    const effect = { insert: `insert ${head} values (${namesOf(columns, 's.')})`, delete: 'delete' }[action];
    const when = { insert: 'not matched', source: 'not matched by source' }[side] ?? side;
    return sql`when ${when}${condition} then ${sets ? sql`update set ${sets}` : (effect ?? 'do nothing')}`;
  });
  const on = joined.map((name) => `t.${name} = s.${name}`).join(' and ');
  const returning = clauses.returning(table, 'merge_action()', 's.id');
  const rows = newRows(clauses, table, count, 0.6);
  const mergeOf = (some: readonly Row[]): Sql =>
    sql`merge into ${table.name} as t using ${sourceOf(clauses, table, some)} on ${on} ${list(whens, ' ')}${returning}`;
  const rowByRow = rows.map((row) => mergeOf([row]));
  return { sql: mergeOf(rows), targets: [table], draws, isSingle, rowByRow };
}

function writesInWith(clauses: Clauses, table: Table): Statement {
  const { shape, schema } = clauses;
  const other = shape.pick(schema.tables);
  const anyWrite = (target: Table, returning: string): Statement =>
    shape.pick([randomInsert, update, remove])(clauses, target, returning);
  const together = (first: Statement, second: Statement): Statement => ({
    sql: sql`with a as (${first.sql}) ${second.sql}`,
    targets: [table, other],
    draws: [...(first.draws ?? []), ...(second.draws ?? [])],
  });
  if (!schema.areRelated(table, other)) return together(anyWrite(table, ''), anyWrite(other, ' returning t.*'));
  if (other !== table && shape.chance(0.5))
    return together(randomInsert(clauses, table), randomInsert(clauses, other, ' returning t.*'));
  const hasFreeColumn = table.columns.slice(1).some((column) => !column.isAlways && !isIn(table.keys, column));
  if (hasFreeColumn && !refersTo(table, table) && shape.chance(0.4)) {
    const sets = clauses.assignments(table, 'none') ?? '';
    return together(
      { sql: sql`delete from ${table.name} as t where t.id % 4 = 0 and ${clauses.condition(table, 't')}` },
      { sql: sql`update ${table.name} as t set ${sets} where t.id % 4 = 1 returning old.*, new.*` },
    );
  }
  const reading = `select * from a left join ${other.name} as s on ${clauses.link(table, 'a', other, 's')}`;
  return together(anyWrite(table, ' returning t.*'), { sql: reading });
}
