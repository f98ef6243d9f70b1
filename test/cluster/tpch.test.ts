import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { hooksOf } from '../../dist/api/hooks.js';
import { Database } from '../../dist/api/index.js';
import { loadTpch, tpchQuery } from '../../dist/tpch/index.js';
import { SIZE_THRESHOLDS } from '../../planner/physical/fast-paths.ts';
import { type Check, duckdbChecks, failuresIn } from '../tpch/matrix.ts';
import { useCluster, useFolder } from './support.ts';

const SCALE = 0.01;
const folder = useFolder();
const shared = useCluster();
const pathOf = (table: string): string => join(folder, `${table}.parquet`);
let checks: Check[];

beforeAll(async () => {
  checks = await duckdbChecks(SCALE, [1]);
  const db = await Database.open({ workers: 0 });
  await loadTpch(db, { scale: SCALE });
  for (const { name } of await db.tables()) {
    await db.save(pathOf(name), `select * from ${name}`);
    await shared.cluster.load(name, pathOf(name), { replicated: name === 'nation' || name === 'region' });
  }
  await db.close();
});

describe('the 22 queries on three nodes', () => {
  it.each([
    ['exchanges chosen by cost', {}],
    ['gathers', { exchange: 'gather' }],
    ['broadcasts', { exchange: 'broadcast' }],
    ['shuffles, and every join filter sent', { exchange: 'shuffle', disabled: [SIZE_THRESHOLDS] }],
  ] as const)('are right with %s', async (_, tuning) => {
    await hooksOf(shared.cluster).retune('auto', tuning);
    expect(await failuresIn(shared.cluster, checks)).toEqual([]);
    expect(shared.transport.parcelsNotFreed).toBe(0);
  });

  it('sends fewer bytes with join filters than without', async () => {
    const bytesMoved = async (disabled: string[]): Promise<number> => {
      await hooksOf(shared.cluster).retune('auto', { exchange: 'shuffle', disabled: [SIZE_THRESHOLDS, ...disabled] });
      const { stages = [] } = await shared.cluster.explain(tpchQuery(3, { scale: SCALE }), [], { analyze: true });
      return stages.reduce((sum, stage) => sum + (stage.bytesMoved ?? 0), 0);
    };
    expect(await bytesMoved([])).toBeLessThan((await bytesMoved(['join-filters'])) / 2);
  });
});

describe('with lineitem and orders partitioned alike', () => {
  beforeAll(async () => {
    await hooksOf(shared.cluster).retune('auto', {});
    await shared.cluster.load('lineitem', pathOf('lineitem'), { partitionBy: 'l_orderkey' });
    await shared.cluster.load('orders', pathOf('orders'), { partitionBy: 'o_orderkey' });
  });

  it('the 22 queries are right', async () => {
    expect(await failuresIn(shared.cluster, checks)).toEqual([]);
  });

  it('their join moves no row of either', async () => {
    const text = 'select count(*), max(o_comment), max(l_comment) from lineitem join orders on l_orderkey = o_orderkey';
    const { stages = [], text: shown } = await shared.cluster.explain(text, [], { analyze: true });
    expect(stages).toMatchObject([
      { nodes: 3, exchange: 'gather', actualRows: 3 },
      { nodes: 1, dependsOn: [0], actualRows: 1 },
    ]);
    expect(shown).toMatch(/^Stage 0 on 3 nodes: gather {2}\[3 rows, \d{3,4} bytes moved/);
  });
});
