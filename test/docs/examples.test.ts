import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { folderWith, outcomeOf } from '../cli/command.ts';
import { examplesOf, pages, quotationsOf, ROOT } from './examples.ts';

/** A project that has installed Quoin, and the libraries that the examples use with it. */
const project = folderWith({});
mkdirSync(join(project, 'node_modules'));
symlinkSync(ROOT, join(project, 'node_modules/quoin'));
for (const name of ['apache-arrow', 'kysely', 'tsx'])
  symlinkSync(join(ROOT, 'node_modules', name), join(project, 'node_modules', name));

describe.concurrent('the docs', () => {
  it.each(pages().filter((page) => examplesOf(page).length > 0))('%s has examples that run', async (page) => {
    const cwd = join(project, page);
    mkdirSync(cwd, { recursive: true });
    const child = spawn(process.execPath, ['--import', 'tsx', join(ROOT, 'test/docs/run-page.ts'), page], { cwd });
    const { status, stderr } = await outcomeOf(child);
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
