import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { TPCH_TABLES, TpchGenerator, type TpchProgress } from '../../dist/tpch/generator/generate.js';
import { writeTpch } from '../../dist/tpch/load.js';
import { MODULUS, nextState } from '../../dist/tpch/random.js';
import { checksumOf } from './reference.ts';

/** The first digits of the MD5 of each file that dbgen writes, in the order of TPCH_TABLES. */
const DBGEN = {
  0.001: 'c235841b 2f588e0b a07f0ea8 f0f59eaf bd0cfd8d 4838fb47 2ebaccf1 c9aec6ed',
  0.01: 'c235841b 2f588e0b 9cce1618 56e0621c c6889c3e a8aa97ed c8d2008f 4c6d4435',
};

const directory = mkdtempSync(join(tmpdir(), 'quoin-test-'));
afterAll(() => rmSync(directory, { recursive: true }));

describe('the TPC-H generator', () => {
  it.each([0.001, 0.01] as const)('writes what dbgen writes at scale %s', async (scale) => {
    await writeTpch(directory, { scale });
    const sums = TPCH_TABLES.map((table) => createHash('md5').update(readFileSync(join(directory, `${table}.tbl`))));
    expect(sums.map((sum) => sum.digest('hex').slice(0, 8)).join(' ')).toBe(DBGEN[scale]);
    expect(readdirSync(directory)).toHaveLength(8);
  });

  it('writes the complaints that only larger scales have', async () => {
    expect(await checksumOf(new TpchGenerator(1), 'supplier')).toBe('565f8733ecdb2faf654a3efe0a422957');
  });

  it('steps its random stream as exact arithmetic does', () => {
    for (const state of [1, 65_535, 65_536, 127_773, 127_774, 1_407_677_000, MODULUS - 1]) {
      expect(nextState(state)).toBe(Number((BigInt(state) * 16_807n) % BigInt(MODULUS)));
    }
  });

  it('gives orders BIGINT keys where INTEGER is too small', async () => {
    const { value: batch } = await new TpchGenerator(358).batches('orders').next();
    expect([...batch.getChild('o_orderkey').slice(6, 9)]).toEqual([7n, 32n, 33n]);
  });

  it('reports progress that only grows, and ends at 1', async () => {
    const reports: TpchProgress[] = [];
    await writeTpch(directory, { scale: 0.002, onProgress: (progress) => reports.push(progress) });
    const fractions = reports.map(({ fraction }) => fraction);
    expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
    expect(reports.at(-1)).toEqual({ table: 'lineitem', fraction: 1 });
  });

  it.each([0, 0.0009, -1, Number.NaN, 1e9, '1'])('refuses the scale %s', async (scale) => {
    await expect(writeTpch(directory, { scale })).rejects.toMatchObject({ code: 'INPUT' });
  });

  it('leaves no partial file when it is cancelled', async () => {
    const target = join(directory, 'cancelled');
    const controller = new AbortController();
    const onProgress = ({ table }) => table === 'part' && controller.abort();
    const writing = writeTpch(target, { scale: 1, signal: controller.signal, onProgress });
    await expect(writing).rejects.toMatchObject({ code: 'CANCELLED' });
    expect(readdirSync(target).sort()).toEqual(['nation.tbl', 'region.tbl']);
  });
});
