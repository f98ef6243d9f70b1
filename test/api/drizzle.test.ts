import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { and, arrayContains, asc, avg, count, desc, eq, exists, gt, ilike, inArray, sql, sum } from 'drizzle-orm';
import { drizzle as onPglite } from 'drizzle-orm/pglite';
import { migrate as migratePglite } from 'drizzle-orm/pglite/migrator';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { drizzle, migrate } from '../../dist/api/drizzle.js';
import { MIGRATIONS, orders, PEOPLE, PURCHASES, people, schema } from './drizzle-schema.ts';
import { useDatabase } from './support.ts';

const the = useDatabase({ workers: 0 });
const root = mkdtempSync(join(tmpdir(), 'quoin-drizzle-'));
let pglite: PGlite;
beforeAll(async () => {
  pglite = await PGlite.create();
  await pglite.exec("set time zone 'UTC'");
});
afterAll(async () => {
  rmSync(root, { recursive: true });
  await pglite.close();
});

/** A folder as drizzle-kit writes it. */
function folderOf(migrations: readonly string[]) {
  const migrationsFolder = mkdtempSync(join(root, 'migrations-'));
  mkdirSync(join(migrationsFolder, 'meta'));
  const entries = migrations.map((text, idx) => {
    writeFileSync(join(migrationsFolder, `${idx}.sql`), text);
    return { idx, when: 1_700_000_000_000 + idx, tag: String(idx), breakpoints: true };
  });
  writeFileSync(join(migrationsFolder, 'meta', '_journal.json'), JSON.stringify({ entries }));
  return { migrationsFolder };
}

async function emptyScope() {
  const scope = await the.db.scope();
  onTestFinished(() => scope.close());
  return scope;
}

async function both() {
  await pglite.exec('drop schema if exists public, drizzle cascade; create schema public');
  const [postgres, quoin] = [onPglite(pglite, { schema }), drizzle(await emptyScope(), { schema })];
  await migratePglite(postgres, folderOf(MIGRATIONS));
  await migrate(quoin, folderOf(MIGRATIONS));
  for (const orm of [postgres, quoin]) {
    await orm.insert(people).values(PEOPLE);
    await orm.insert(orders).values(PURCHASES);
  }
  return [postgres, quoin];
}

const names = (orm) => orm.select({ name: people.name }).from(people).orderBy(people.id);
const stateOf = (error) => error.cause?.sqlState ?? error.cause?.code ?? error.message;

const CALLS = {
  'every type of column': (orm) =>
    Promise.all([people, orders].map((table) => orm.select().from(table).orderBy(table.id))),
  'a join that pads': (orm) =>
    orm.select().from(people).leftJoin(orders, eq(orders.personId, people.id)).orderBy(people.id, orders.id),
  aggregates: (orm) =>
    orm
      .select({ id: orders.personId, count: count(), sum: sum(orders.total), mean: avg(orders.total) })
      .from(orders)
      .groupBy(orders.personId)
      .orderBy(orders.personId),
  filters: (orm) =>
    names(orm).where(
      and(
        ilike(people.name, '%a%'),
        inArray(people.id, [1, 2, 3]),
        arrayContains(people.tags, ['new']),
        exists(orm.select().from(orders).where(eq(orders.personId, people.id))),
      ),
    ),
  $count: (orm) => orm.$count(orders, gt(orders.total, '5')),
  'relations to many': (orm) =>
    orm.query.people.findMany({ orderBy: asc(people.id), with: { orders: { orderBy: desc(orders.id) } } }),
  'nested relations with limits': (orm) =>
    orm.query.orders.findMany({
      columns: { id: true },
      orderBy: asc(orders.id),
      extras: { doubled: sql`${orders.total} * 2`.as('doubled') },
      with: {
        person: {
          with: { boss: true, orders: { limit: 1, offset: 1, orderBy: asc(orders.total), where: gt(orders.id, 0) } },
        },
      },
    }),
  findFirst: (orm) => orm.query.people.findFirst({ where: eq(people.id, 3), with: { boss: true, orders: true } }),
  'a prepared query': async (orm) => {
    const byId = orm.query.people
      .findFirst({ where: eq(people.id, sql.placeholder('id')), with: { orders: { orderBy: asc(orders.id) } } })
      .prepare('by_id');
    return [await byId.execute({ id: 1 }), await byId.execute({ id: 2 }), await byId.execute({ id: 9 })];
  },
  writes: async (orm) => [
    await orm
      .insert(people)
      .values([{ name: 'Ada' }, { name: 'Dan' }])
      .onConflictDoUpdate({ target: people.name, set: { settings: { fresh: [1] } } })
      .returning(),
    await orm
      .update(orders)
      .set({ total: sql`${orders.total} + 1`, note: { a: null } })
      .where(eq(orders.id, 1))
      .returning(),
    await orm.delete(people).where(eq(people.id, 2)).returning({ name: people.name }),
    await orm.$count(orders),
  ],
  'a violated key': (orm) => orm.insert(people).values({ name: 'Ada' }).catch(stateOf),
  execute: async (orm) =>
    (await orm.execute(sql`select id, total, placed, note, wait from ${orders} where id = ${1}`)).rows,
  transactions: async (orm) => {
    const answer = await orm.transaction(
      async (tx) => {
        await tx.insert(people).values({ name: 'kept' });
        const inner = tx.transaction(async (nested) => {
          await nested.insert(people).values({ name: 'undone' });
          await nested.insert(people).values({ name: 'kept' });
        });
        return [
          await inner.catch(stateOf),
          await tx.query.people.findMany({ columns: { name: true }, orderBy: people.id }),
        ];
      },
      { isolationLevel: 'serializable' },
    );
    const undone = orm.transaction(async (tx) => {
      await tx.delete(orders);
      tx.rollback();
    });
    const rolledBack = await undone.catch(stateOf);
    const refused = await orm.transaction((tx) => tx.delete(orders), { accessMode: 'read only' }).catch(stateOf);
    return [answer, rolledBack, refused, await names(orm), await orm.$count(orders)];
  },
};

test.each(Object.entries(CALLS))('%s, as on PostgreSQL', async (_, call) => {
  const [postgres, quoin] = await both();
  expect(await call(quoin)).toEqual(await call(postgres));
});

test('a write tells how many rows it changed', async () => {
  const [, quoin] = await both();
  expect((await quoin.delete(orders)).rowCount).toBe(PURCHASES.length);
});

test('each migration runs once, and one that fails undoes those before it', async () => {
  const scope = await emptyScope();
  const orm = drizzle(scope);
  const steps = ['create table log (n integer)', 'insert into log values (1)', 'insert into log values (2)'];
  await Promise.all([migrate(orm, folderOf(steps.slice(0, 2))), migrate(orm, folderOf(steps.slice(0, 2)))]);
  await expect(migrate(orm, folderOf([...steps, 'select 1 / 0']))).rejects.toThrow('1 / 0');
  expect((await scope.query('select n from log')).arrays()).toEqual([[1]]);
  // Drizzle's own migrators work too.
  await migratePglite(orm, folderOf(steps));
  expect((await scope.query('select n from log order by n')).arrays()).toEqual([[1], [2]]);
});

test('options apply to every query, and a wrong one is refused', async () => {
  const scope = await emptyScope();
  expect(await drizzle(scope, { readOnly: true }).execute(sql`create table t (n integer)`).catch(stateOf)).toBe(
    '25006',
  );
  expect(() => drizzle(scope, { timeoutMs: 'soon' })).toThrow('timeoutMs');
  expect(() => drizzle({})).toThrow('Database.open');
});
