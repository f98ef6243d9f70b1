import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { Cluster } from '../../dist/api/cluster.js';
import { ENDLESS, folderWith } from '../cli/command.ts';
import { Duck, quoteText } from '../support/duckdb.ts';
import { attemptsToReachOutside, kill, rayletOf, ticksUsedBy, watchProcesses } from './namespace.ts';

const folder = folderWith({});
const SOURCES = {
  sales: 'select i::int as id, (i * 7 % 5000)::int as shop, (i % 97)::int as amount from range(300000) as _(i)',
  shops: "select i::int as id, 'town ' || i % 13 as town from range(5000) as _(i)",
};
const TOTALS = `select town, count(*)::int as n, sum(amount)::int as total, count(distinct sales.id % 1000)::int as kinds
  from sales join shops on shops.id = shop group by 1 order by 1`;
const VICTIMS = [
  ['Quoin', (pid: number) => pid],
  ['raylet', rayletOf],
] as const;

describe('a cluster on Ray', () => {
  const started = watchProcesses();
  let cluster: Cluster;
  let totals: unknown[][];

  const loadSales = (): Promise<unknown> => cluster.load('sales', join(folder, 'sales.parquet'), { partitionBy: 'id' });
  const expectTotals = async (): Promise<void> => expect((await cluster.query(TOTALS)).arrays()).toEqual(totals);

  /** The node is frozen first, so that the work is sure to be under way when it dies. */
  async function killDuring<T>(node: number, victimOf: (pid: number) => number | undefined, work: () => Promise<T>) {
    const { pid } = (await cluster.nodes())[node];
    process.kill(pid, 'SIGSTOP');
    const working = work();
    await setTimeout(300);
    const victim = victimOf(pid);
    kill(victim);
    if (victim !== pid) process.kill(pid, 'SIGCONT');
    return working;
  }

  beforeAll(async () => {
    const duck = await Duck.open();
    for (const [name, query] of Object.entries(SOURCES)) {
      const path = quoteText(join(folder, `${name}.parquet`));
      await duck.run(`create table ${name} as ${query}; copy ${name} to ${path} (row_group_size 20000)`);
    }
    totals = await duck.arrays(TOTALS);
    duck.close();
    cluster = await Cluster.local({ nodes: 2, workers: 1, memoryLimit: '150MB' });
    await loadSales();
    await cluster.load('shops', join(folder, 'shops.parquet'), { replicated: false });
  });
  afterAll(() => cluster.close());

  it('answers several queries at once', async () => {
    await Promise.all(Array.from({ length: 6 }, expectTotals));
  });

  it('stops a query on every node when it times out', async () => {
    const endless = 'select count(*) from sales a, sales b where (a.id + b.id) % 7 = 9';
    await expect(cluster.query(endless, [], { timeoutMs: 500 })).rejects.toMatchObject({ code: 'TIMEOUT' });
    const pids = (await cluster.nodes()).map(({ pid }) => pid);
    await vi.waitFor(async () => {
      const before = pids.map(ticksUsedBy);
      await setTimeout(500);
      expect(pids.map(ticksUsedBy)).toEqual(before);
    }, 30_000);
    await expectTotals();
  });

  it.each(VICTIMS)("answers rightly when a node's %s is killed in a query", async (_, victimOf) => {
    const before = await cluster.nodes();
    await killDuring(0, victimOf, expectTotals);
    await vi.waitFor(async () => expect((await cluster.nodes())[0].pid).not.toBe(before[0].pid), 30_000);
    await expectTotals();
    expect((await cluster.nodes())[1].pid).toBe(before[1].pid);
  });

  it.each(VICTIMS)("loads every row once when a node's %s is killed in a load", async (_, victimOf) => {
    expect(await killDuring(1, victimOf, loadSales)).toMatchObject({ rowCount: 300_000 });
    await expectTotals();
  });

  it('fails a stream that has delivered rows', async () => {
    const { pid } = (await cluster.nodes())[0];
    const stream = cluster.stream('select a.id, b.id from sales a join sales b using (shop)');
    await stream.next();
    kill(pid);
    const drain = async (): Promise<void> => {
      for await (const _batch of stream);
    };
    await expect(drain()).rejects.toMatchObject({ code: 'WORKER_LOST' });
    await expectTotals();
  });

  it('names a file that has changed or gone when a node reads it again', async () => {
    const [changed, gone] = ['changed', 'gone'].map((name) => join(folder, `${name}.csv`));
    for (const path of [changed, gone]) writeFileSync(path, 'n\n1\n2\n');
    await cluster.load('changed', changed, { replicated: false });
    await cluster.load('gone', gone, { replicated: false });
    appendFileSync(changed, '3\n');
    rmSync(gone);
    kill((await cluster.nodes())[1].pid);
    await expect(cluster.query('select sum(n) from changed')).rejects.toThrow(changed);
    await expect(cluster.query('select sum(n) from gone')).rejects.toThrow(gone);
    await expectTotals();
  });

  it('fails only the query for which one node has no room', async () => {
    await expectTotals();
    const before = await cluster.nodes();
    const skewed = `select max(r) from (
      select rank() over (partition by id / 1000000 order by repeat(id::text, 150)) as r from sales) as ranked`;
    await expect(cluster.query(skewed)).rejects.toMatchObject({ code: 'OUT_OF_MEMORY' });
    await expectTotals();
    expect((await cluster.nodes()).map(({ pid }) => pid)).toEqual(before.map(({ pid }) => pid));
  });

  it('is lost with its head, and leaves no process', async () => {
    const running = cluster.query(ENDLESS);
    kill(started().find(({ name }) => name === 'gcs_server')?.pid);
    await expect(running).rejects.toMatchObject({ code: 'WORKER_LOST' });
    await expect(cluster.query(TOTALS)).rejects.toMatchObject({ code: 'WORKER_LOST' });
    await expect(loadSales()).rejects.toMatchObject({ code: 'WORKER_LOST' });
    await vi.waitFor(() => expect(started()).toEqual([]), 20_000);
    expect(attemptsToReachOutside()).toBe(0);
  });
});
