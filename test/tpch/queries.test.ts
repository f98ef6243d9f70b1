import { beforeAll, describe, expect, it } from 'vitest';
import { TPCH_QUERIES, tpchQuery } from '../../dist/tpch/index.js';
import { differenceFrom } from '../support/answers.ts';
import { type Check, duckdbChecks, failuresOf, referenceChecks, SETUPS } from './matrix.ts';
import { hasReferenceAnswers } from './reference.ts';

describe('tpchQuery', () => {
  it('fills every parameter, the same way for the same seed', () => {
    for (const { number } of TPCH_QUERIES) {
      const texts = [1, 2, 3, 4, 5, 6].map((seed) => tpchQuery(number, { seed }));
      expect([...texts, tpchQuery(number)].join()).not.toMatch(/:\d|undefined|NaN/);
      expect(new Set(texts).size).toBeGreaterThan(1);
      expect(tpchQuery(number, { seed: 1 })).toBe(texts[0]);
    }
  });

  it("scales Q11's share of the stock", () => {
    expect(tpchQuery(11, { scale: 0.01 })).toContain('* 0.0001\n');
    expect(tpchQuery(11, { scale: 0.01, seed: 1 })).toContain('* 0.01\n');
    expect(tpchQuery(11, { scale: 1000 })).toContain('* 0.0000001\n');
  });

  it.each([0, 23, 1.5])('has no query %s', (number) => {
    expect(() => tpchQuery(number)).toThrow(expect.objectContaining({ code: 'INPUT' }));
  });
});

describe('the comparison of answers', () => {
  const rowsOf = (text: string) => text.split(' ').map((row) => [Number(row[0]), row[1]]);
  it.each([
    ['', '2c 1b 1a', true],
    ['order by n', '1b 1a 2c', true],
    ['order by n limit 3', '1a 1b 2z', true],
    ['order by n limit 4', '1a 1b 2z', false],
    ['order by n', '2c 1a 1b', false],
    ['order by n, t', '1b 1a 2c', false],
    ['', '1a 1a 2c', false],
    ['', '1a 1b', false],
  ])('with "%s", takes %s for 1a 1b 2c: %s', (order, found, same) => {
    const difference = differenceFrom(
      rowsOf('1a 1b 2c'),
      { columns: ['n', 't'], rows: rowsOf(found) },
      `select ${order}`,
    );
    expect(difference === undefined).toBe(same);
  });
});

describe('the 22 queries at scale 0.01', () => {
  let checks: Check[];
  beforeAll(async () => {
    checks = [...(await duckdbChecks(0.01, [1])), ...(hasReferenceAnswers(0.01) ? referenceChecks(0.01) : [])];
  });

  // Centralized joins leave the workers little to do, so one such set-up is enough here; verify:tpch runs all.
  const setups = SETUPS.filter(({ workers, joinMode }) => joinMode === 'distributed' || workers === 2);
  it.each(setups)('are right with $workers workers and $joinMode joins', async (setup) => {
    expect(await failuresOf(checks, 0.01, setup)).toEqual([]);
  });
});

describe.runIf(hasReferenceAnswers(0.1))('the 22 queries at scale 0.1', () => {
  it('give the reference answers', async () => {
    expect(await failuresOf(referenceChecks(0.1), 0.1, { workers: 2, joinMode: 'auto' })).toEqual([]);
  });
});
