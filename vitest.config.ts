import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // The built package starts threads from its own files, so Node must load it untransformed.
    server: { deps: { external: [/\/dist\//] } },
  },
});
