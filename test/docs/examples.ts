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
  const paths = [...readdirSync(ROOT), ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)];
  return paths.filter((path) => path.endsWith('.md'));
}

/** A page's fenced code. A word after the language, as in `ts excerpt`, marks a quotation that cannot run alone. */
export function examplesOf(page: string): Example[] {
  const text = readFileSync(join(ROOT, page), 'utf8');
  return [...text.matchAll(/^```(.*)\n([\s\S]*?)^```$/gm)]
    .map((match) => ({ language: match[1], code: match[2], line: text.slice(0, match.index).split('\n').length }))
    .filter(({ language }) => ['ts', 'js', 'sql', 'sh', 'console'].includes(language));
}
