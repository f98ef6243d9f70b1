import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { hooksOf } from '../../dist/api/hooks.js';
import { Database } from '../../dist/api/index.js';
import { codeOf, numbers, RUNAWAY, scalar, untilStats, useDatabase } from '../api/support.ts';

const ROWS = 100_000;
const SELF_JOIN = 'select count(distinct a.n) from numbers a join numbers b on a.n * 7 = b.n * 7';

describe('when a PP dies', () => {
  const the = useDatabase({ joinMode: 'distributed' }, (db) => db.load('numbers', numbers(ROWS)));

  test('its query runs again, and nothing is lost', async () => {
    const { tableBytes } = await the.db.stats();
    for (let kill = 0; kill < 3; kill++) {
      await scalar(the.db, SELF_JOIN);
      const answers = Promise.all([
        scalar(the.db, SELF_JOIN),
        the.db.query('select n, n + 1 from numbers, generate_series(1, 4)'),
      ]);
      await sleep(kill * 2);
      await hooksOf(the.db).killWorker(kill % 2);
      expect(await answers).toMatchObject([ROWS, { rowCount: 4 * ROWS }]);
    }
    expect(await the.db.stats()).toMatchObject({ tableBytes, queryBytes: 0, running: 0 });
  });

  test('a stream that has delivered rows fails', async () => {
    const read = async () => {
      let killed = false;
      for await (const _ of the.db.stream('select a.n from numbers a, numbers b')) {
        if (!killed) await Promise.all([0, 1].map(hooksOf(the.db).killWorker));
        killed = true;
      }
    };
    expect(await codeOf(read())).toBe('WORKER_LOST');
    expect(await scalar(the.db, SELF_JOIN)).toBe(ROWS);
  });
});

test('when the UM dies, every pending and later call rejects', async () => {
  const db = await Database.open({ workers: 1 });
  await db.load('numbers', numbers(ROWS));
  const scope = await db.scope();
  const pending = [db.query(RUNAWAY), scope.stream(RUNAWAY).next()].map(codeOf);
  await untilStats(db, ({ running }) => running === 2);
  await hooksOf(db).killCoordinator();
  const later = [db.query('select 1'), db.load('t', numbers(1)), scope.tables()].map(codeOf);
  expect(await Promise.all([...pending, ...later])).toEqual(Array(5).fill('WORKER_LOST'));
  await scope.close();
  await db.close();
});
