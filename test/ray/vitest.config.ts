import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

export default defineConfig({
  test: {
    ...base.test,
    include: ['test/ray/*.test.ts'],
    exclude: [],
    env: { QUOIN_CHECK_PLANS: '1' },
    setupFiles: ['test/ray/namespace.ts'],
    // A test takes every new process in the namespace for its own.
    maxWorkers: 1,
    testTimeout: 300_000,
  },
});
