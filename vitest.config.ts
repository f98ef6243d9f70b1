import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    env: { QUOIN_CHECK_PLANS: '1' },
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // The built package starts threads from its own files, so Node must load it untransformed.
    server: { deps: { external: [/\/dist\//] } },
  },
});
