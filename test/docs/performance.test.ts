import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { withResults } from '../../bench/report/page.ts';
import { readResults, SAVED_RESULTS } from '../../bench/results.ts';
import { ROOT } from './examples.ts';

it('performance.md has the figures of bench/results.json, as `npm run bench:report` writes them', () => {
  const page = readFileSync(join(ROOT, 'docs/performance.md'), 'utf8');
  expect(page).toBe(withResults(page, readResults(SAVED_RESULTS)));
});
