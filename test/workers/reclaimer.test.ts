import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { MemoryBudget } from '../../core/memory-budget.ts';
import { Reclaimer } from '../../workers/um/memory/reclaimer.ts';

vi.mock('../../workers/collect-garbage.ts', () => ({ collectGarbage: async () => {} }));

const MB = 2 ** 20;

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function withLimit(limit: number) {
  const [collectGarbage, budget] = [vi.fn(), MemoryBudget.withLimit(limit)];
  const reclaimer = new Reclaimer({ started: [{ collectGarbage }] }, budget);
  const collectionsAfter = async (ms: number) => {
    await vi.advanceTimersByTimeAsync(ms);
    return collectGarbage.mock.calls.length;
  };
  return { reclaimer, budget, collectionsAfter };
}

test.each([
  ['a table, with room to spare', 'table', 100, 8000, 0],
  ['a large table', 'table', 600, 80_000, 1],
  ['a table, with little room', 'table', 100, 1000, 1],
  ['heaps', 'heap', 40, 8000, 1],
] as const)('%s: collected at once or within 15 seconds', async (_, what, megabytes, limit, atOnce) => {
  const { reclaimer, collectionsAfter } = withLimit(limit * MB);
  reclaimer.noteGarbage(what, megabytes * MB);
  expect([await collectionsAfter(10), await collectionsAfter(15_000)]).toEqual([atOnce, 1]);
});

test('a dropped table goes as soon as others need its room', async () => {
  const { reclaimer, budget, collectionsAfter } = withLimit(8000 * MB);
  reclaimer.noteGarbage('table', 100 * MB);
  budget.reserve('tables', 7000 * MB);
  reclaimer.collectIfDue();
  expect(await collectionsAfter(10)).toBe(1);
});
