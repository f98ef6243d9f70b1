import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Ray starts only in a network namespace (`npm run test:ray`). Here, a test that tried would find no Python.
    exclude: ['test/ray/**'],
    env: { QUOIN_CHECK_PLANS: '1', QUOIN_PYTHON: '/no-ray-outside-a-network-namespace' },
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // The built package starts threads from its own files, so Node must load it untransformed.
    server: { deps: { external: [/\/dist\//] } },
  },
});
