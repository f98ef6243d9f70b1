import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { examplesOf, pages, quotationsOf, ROOT } from './examples.ts';
import { runExamples } from './project.ts';

describe.concurrent('the docs', () => {
  // The cluster's page needs Ray, so test/ray runs it.
  const runnable = pages().filter((page) => examplesOf(page).length > 0 && page !== 'docs/cluster.md');
  it.each(runnable)('%s has examples that run', async (page) => {
    const { status, stderr } = await runExamples(page);
    expect(status, stderr).toBe(0);
  });

  it.each(pages().flatMap(quotationsOf))('quote $path as it is', ({ path, code }) => {
    const unindented = (text) => text.replace(/\s+/g, ' ').trim();
    expect(unindented(readFileSync(join(ROOT, path), 'utf8'))).toContain(unindented(code));
  });

  it.each(pages())('%s links only to files that exist', (page) => {
    const prose = readFileSync(join(ROOT, page), 'utf8').replace(/^```[\s\S]*?^```$/gm, '');
    const links = [...prose.matchAll(/\]\((?!\w+:)([^)#\s]+)/g)].map((match) => match[1]);
    expect(links.filter((link) => !existsSync(join(ROOT, dirname(page), link)))).toEqual([]);
  });
});
