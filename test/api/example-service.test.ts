import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { createService } from '../../examples/sales-service/service.ts';
import { untilStats, useDatabase } from './support.ts';

const SALES = 10_000;
const RUNAWAY = 'select count(*) from sales a, sales b, sales c where a.amount + b.amount + c.amount < random()';

const the = useDatabase();
let amount = 0;
let patient: Awaited<ReturnType<typeof serve>>;
let hasty: typeof patient;

/** Each fetch gives every sale a higher amount, so a sum shows which load it read. */
async function fetchSales() {
  amount++;
  return Array.from({ length: SALES }, (_, n) => ({
    id: n,
    region: 'north',
    product: n % 2 ? 'tea' : 'cocoa',
    amount,
  }));
}

async function serve(timeoutMs) {
  const app = await createService(the.db, { fetchSales, timeoutMs });
  const origin = await app.listen({ host: '127.0.0.1', port: 0 });
  const post = (path, body = {}, signal?) =>
    fetch(origin + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
      signal,
    });
  return { app, post, get: async (path) => (await fetch(origin + path)).json() };
}

beforeAll(async () => {
  patient = await serve(600_000);
  hasty = await serve(20);
});

afterAll(async () => {
  for (const { app } of [patient, hasty]) {
    app.server.closeAllConnections();
    await app.close();
  }
});

test('serves JSON, and treats a parameter as text', async () => {
  expect(await patient.get('/revenue?product=tea')).toEqual([{ region: 'north', revenue: (amount * SALES) / 2 }]);
  expect(await patient.get(`/revenue?product=${encodeURIComponent("' or true --")}`)).toEqual([]);
});

test("a client's own SQL is read-only, cut off and timed", async () => {
  expect((await patient.post('/report', { sql: 'drop table sales' })).status).toBe(403);
  expect((await patient.post('/report', { sql: 'selec' })).status).toBe(400);
  const endless = await patient.post('/report', { sql: 'select a.amount from sales a, sales b, sales c' });
  expect(await endless.json()).toMatchObject({ truncated: true });
  expect((await hasty.post('/report', { sql: RUNAWAY })).status).toBe(504);
});

test('a query stops when its client leaves', async () => {
  const leave = new AbortController();
  const request = patient.post('/report', { sql: RUNAWAY }, leave.signal);
  await untilStats(the.db, ({ running }) => running === 1);
  leave.abort();
  await expect(request).rejects.toThrow();
  await untilStats(the.db, ({ running }) => running === 0);
});

test('every answer during refreshes is that of one whole load', async () => {
  const first = amount;
  let refreshing = true;
  const refreshes = (async () => {
    for (let round = 0; round < 5; round++) await patient.post('/refresh');
    refreshing = false;
  })();
  const seen = [];
  while (refreshing) seen.push((await patient.get('/revenue'))[0].revenue / SALES);
  await refreshes;
  expect(seen.filter((each) => !Number.isInteger(each) || each < first)).toEqual([]);
  expect(await patient.get('/revenue')).toEqual([{ region: 'north', revenue: (first + 5) * SALES }]);
});

test('takes upserts, whole or not at all, and has them after a restart', async () => {
  const path = mkdtempSync(join(tmpdir(), 'quoin-test-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  const sale = (id: number, region: string, amount: number) => ({ id, region, product: 'tea', amount });
  const start = async () => {
    const db = await Database.open({ path, workers: 0 });
    const app = await createService(db, {
      fetchSales: async () => [sale(1, 'north', 1), sale(2, 'north', 2)],
      timeoutMs: 600_000,
    });
    return {
      put: async (body) => (await app.inject({ method: 'PUT', url: '/sales', body })).statusCode,
      revenue: async () => (await app.inject('/revenue')).json(),
      stop: () => app.close().then(() => db.close()),
    };
  };
  const expected = [
    { region: 'north', revenue: 1 },
    { region: 'south', revenue: 50.5 },
  ];

  const first = await start();
  const batch = [sale(2, 'south', 20), sale(3, 'south', 30.5)];
  expect([await first.put(batch), await first.put(batch), await first.put([])]).toEqual([200, 200, 200]);
  expect(await first.put([sale(1, 'east', 5), sale(4, 'east', -1)])).toBe(400);
  expect(await first.put([{ id: 5 }])).toBe(400);
  expect(await first.revenue()).toEqual(expected);
  await first.stop();

  const second = await start();
  expect(await second.put(batch)).toBe(200);
  expect(await second.revenue()).toEqual(expected);
  await second.stop();
});
