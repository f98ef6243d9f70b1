import { appendFileSync, rmSync } from 'node:fs';
import { afterEach, beforeAll, expect, it, vi } from 'vitest';
import { inProcessCluster } from '../support/clusters.ts';
import { useCluster, useFolder, writeNumbers } from './support.ts';

const ROWS = 3000;
const JOIN = `select count(*), sum(a.n) from spread a join hashed b on a.n = b.n + 1 join copied c on c.n = b.n % 10`;
const JOINED = [[ROWS - 1, (ROWS * (ROWS - 1)) / 2]];

const folder = useFolder();
const shared = useCluster({ workers: 0 });

/** Kills the node that the next call but so many goes to, or its neighbour. */
function killAtCall(count: number, neighbour = 0): void {
  let calls = 0;
  shared.transport.beforeCall = (node) => {
    if (calls++ === count) shared.transport.kill((node + neighbour) % 3, { keepParcels: count % 2 === 0 });
  };
}

beforeAll(async () => {
  const path = writeNumbers(folder, ROWS);
  await shared.cluster.load('spread', path, { replicated: false });
  await shared.cluster.load('hashed', path, { partitionBy: 'n' });
  await shared.cluster.load('copied', writeNumbers(folder, 10), { replicated: true });
});

afterEach(async () => {
  shared.transport.beforeCall = () => {};
  await vi.waitFor(() => expect(shared.transport.parcelsNotFreed).toBe(0), { timeout: 60_000 });
});

it.each([0, 2, 3, 5, 6])('a query gives the right answer after a kill at its call %i', async (call) => {
  killAtCall(call, call % 3);
  const results = await Promise.all([shared.cluster.query(JOIN), shared.cluster.query(JOIN)]);
  expect(results.map((result) => result.arrays())).toEqual([JOINED, JOINED]);
});

it.each([2, 5, 9, 14])('a load gives every row once after a kill at its call %i', async (call) => {
  killAtCall(call, 1);
  await shared.cluster.load('again', writeNumbers(folder, 500), { partitionBy: 'n' });
  expect((await shared.cluster.query('select count(*), count(distinct n) from again')).arrays()).toEqual([[500, 500]]);
});

it('a query that has had some rows gives none of them twice', async () => {
  await shared.cluster.query('select count(*) from spread');
  killAtCall(4);
  const result = await shared.cluster.query('select n from spread, generate_series(1, 5000)');
  expect(result.rowCount).toBe(5000 * ROWS);
});

it('a stream that has delivered rows fails', async () => {
  const stream = shared.cluster.stream('select n from spread, generate_series(1, 100000)');
  await stream.next();
  shared.transport.kill(1);
  const readOn = async (): Promise<void> => {
    while (!(await stream.next()).done);
  };
  await expect(readOn()).rejects.toMatchObject({ code: 'WORKER_LOST' });
});

it.each([
  ['changed', (path: string) => appendFileSync(path, '7\n')],
  ['gone', (path: string) => rmSync(path)],
])('a file that has %s is named, and spoils only its own table', async (_, spoil) => {
  const path = writeNumbers(folder, 77);
  await shared.cluster.load('spoilt', path, { replicated: false });
  spoil(path);
  shared.transport.kill(2);
  const query = shared.cluster.query('select count(*) from spoilt');
  await expect(query).rejects.toMatchObject({ code: 'INPUT', message: expect.stringContaining(path) });
  expect((await shared.cluster.query(JOIN)).arrays()).toEqual(JOINED);
});

it('fails without a head, and after it is closed', async () => {
  const { cluster, transport } = inProcessCluster({ nodes: 1, workers: 0 });
  await cluster.load('t', writeNumbers(folder, 10), { partitionBy: 'n' });
  expect((await cluster.query('select count(distinct n) from t')).arrays()).toEqual([[10]]);
  transport.killHead();
  await expect(cluster.query('select 1')).rejects.toMatchObject({ code: 'WORKER_LOST' });
  await cluster.close();
  await expect(cluster.query('select 1')).rejects.toMatchObject({ code: 'CLOSED' });
  await expect(cluster.load('t', writeNumbers(folder, 10))).rejects.toMatchObject({ code: 'CLOSED' });
});
