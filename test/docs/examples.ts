import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export interface Example {
  readonly language: string;
  readonly code: string;
  readonly line: number;
}

export function pages(): string[] {
  const paths = ['.', 'docs', 'docs/internals'].flatMap((folder) =>
    readdirSync(join(ROOT, folder)).map((name) => join(folder, name)),
  );
  return paths.filter((path) => path.endsWith('.md'));
}

function blocksOf(page: string): Example[] {
  const text = readFileSync(join(ROOT, page), 'utf8');
  return [...text.matchAll(/^```(.*)\n([\s\S]*?)^```$/gm)].map((match) => ({
    language: match[1],
    code: match[2],
    line: text.slice(0, match.index).split('\n').length,
  }));
}

const RUNNABLE = ['ts', 'js', 'sql', 'sh', 'console'];

/** A page's fenced code that can run alone. */
export function examplesOf(page: string): Example[] {
  return blocksOf(page).filter(({ language }) => RUNNABLE.includes(language));
}

/** All other fenced code but plain `text`. It names the file that it is quoted from, as in `ts planner/optimize.ts`. */
export function quotationsOf(page: string): { path: string; code: string }[] {
  return blocksOf(page)
    .filter(({ language }) => language !== 'text' && !RUNNABLE.includes(language))
    .map(({ language, code }) => ({ path: language.split(' ')[1], code }));
}
