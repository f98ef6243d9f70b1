import { describe, expect, test } from 'vitest';
import { useDatabase } from '../api/support.ts';
import { runSlt, sltFiles } from './slt.ts';
import { HAS_SUITES } from './suites.ts';

describe.runIf(HAS_SUITES)('a fixed sample of sqllogictest', () => {
  const shared = useDatabase({ workers: 0 });

  test.each(HAS_SUITES ? sltFiles() : [])('%s', async (file) => {
    const { passed, failures } = await runSlt(shared.db, file, 101);
    expect(failures).toEqual([]);
    expect(passed).toBeGreaterThan(5);
  });
});
