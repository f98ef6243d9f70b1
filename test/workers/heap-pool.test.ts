import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { MemoryBudget } from '../../core/memory-budget.ts';
import { Arena } from '../../engine/runtime/arena.ts';
import { HeapPool } from '../../workers/um/memory/heap-pool.ts';

const MB = 1e6;
let pool: HeapPool;

beforeEach(() => {
  vi.useFakeTimers();
  pool = new HeapPool(MemoryBudget.withLimit(4000 * MB), { retire: () => {}, collectIfDue: () => {} });
});
afterEach(() => vi.useRealTimers());

function use(pooled, bytes) {
  const arena = new Arena(pooled.heap);
  arena.allocate(bytes);
  arena.free();
  pool.giveBack(pooled);
}

test('the largest heap is lent first', () => {
  const [large, small] = [pool.borrow(), pool.borrow()];
  use(large, 20 * MB);
  use(small, 1 * MB);
  expect(pool.borrow()).toBe(large);
});

test.each([
  ['small queries let a large heap go', 1 * MB, false],
  ['large queries keep it', 100 * MB, true],
])('%s', (_, bytes, isKept) => {
  use(pool.borrow(), 200 * MB);
  for (let second = 0; second < 40; second++) {
    use(pool.borrow(), bytes);
    vi.advanceTimersByTime(1000);
  }
  expect(pool.idleBytes >= 200 * MB).toBe(isKept);
});
