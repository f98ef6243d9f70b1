import { Kysely, PostgresIntrospector, sql } from 'kysely';
import { expect, test } from 'vitest';
import { QuoinDialect } from '../../dist/api/kysely.js';
import { codeOf, numbers, RUNAWAY, scalar, untilStats, useDatabase } from './support.ts';

const IS_0_28 = 'getMetadata' in PostgresIntrospector.prototype;

const the = useDatabase({ workers: 0 }, (db) =>
  db.query(`
    create table pets (id bigint not null, ownerName text);
    insert into pets values (1, 'Ann'), (2, 'Ann'), (3, null);
    create view owners as select distinct ownerName from pets`),
);
const kyselyWith = (options?) => new Kysely({ dialect: new QuoinDialect(the.db, options) });

test('queries, writes and streams', async () => {
  const kysely = kyselyWith();
  const inserted = await kysely.insertInto('pets').values({ id: 4, ownerName: 'Bo' }).executeTakeFirst();
  expect(inserted.numInsertedOrUpdatedRows).toBe(1n);
  const query = kysely
    .selectFrom('pets')
    .select('id')
    .where('ownerName', 'in', ['Ann', 'Bo'])
    .orderBy('id', 'desc')
    .limit(2);
  expect(await query.execute()).toEqual([{ id: 4 }, { id: 2 }]);
  const streamed = [];
  for await (const row of query.stream()) streamed.push(row);
  expect(streamed).toEqual([{ id: 4 }, { id: 2 }]);
});

test('the options apply to every query', async () => {
  const kysely = kyselyWith({ exact: true, readOnly: true });
  expect(await kysely.selectFrom('pets').select('id').where('id', '=', 1).execute()).toEqual([{ id: 1n }]);
  expect(await codeOf(kysely.deleteFrom('pets').execute())).toBe('READ_ONLY');
});

test('introspection lists tables and views', async () => {
  expect(await kyselyWith().introspection.getTables()).toMatchObject([
    {
      name: 'pets',
      isView: false,
      columns: [{ name: 'id', dataType: 'BIGINT', isNullable: false }, { isNullable: true }],
    },
    { name: 'owners', isView: true, columns: [{ name: 'ownerName', dataType: 'TEXT' }] },
  ]);
});

test('destroy leaves the database open', async () => {
  await kyselyWith().destroy();
  expect(await scalar(the.db, 'select 1')).toBe(1);
});

test.skipIf(IS_0_28)('a signal cancels the query', async () => {
  await the.db.load('numbers', numbers(100_000));
  const controller = new AbortController();
  const outcome = sql.raw(RUNAWAY).execute(kyselyWith(), { signal: controller.signal });
  await untilStats(the.db, ({ running }) => running === 1);
  controller.abort();
  await expect(outcome).rejects.toThrow();
  expect(await the.db.stats()).toMatchObject({ running: 0 });
});
