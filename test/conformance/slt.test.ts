import { describe, expect, test } from 'vitest';
import { runSlt, sltFiles } from './slt.ts';
import { HAS_SUITES } from './suites.ts';

describe.runIf(HAS_SUITES)('a fixed sample of sqllogictest', () => {
  test.each(HAS_SUITES ? sltFiles() : [])('%s', async (file) => {
    const { passed, failures } = await runSlt(file, 101, { workers: 0 });
    expect(failures).toEqual([]);
    expect(passed).toBeGreaterThan(5);
  });
});
