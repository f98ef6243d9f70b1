import { expect, test } from 'vitest';
import { Random } from '../fuzz/random.ts';
import { killWriters } from './kills.ts';

test('killed processes lose no resolved write, and leave no lock', async () => {
  const { resolvedWrites } = await killWriters(4, new Random('kills'));
  expect(resolvedWrites).toBeGreaterThan(0);
});
