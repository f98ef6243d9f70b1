import { afterAll, beforeAll, expect, test } from 'vitest';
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
  return Array.from({ length: SALES }, (_, n) => ({ region: 'north', product: n % 2 ? 'tea' : 'cocoa', amount }));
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
