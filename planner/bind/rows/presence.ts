import { foldCase } from '../../../core/names.ts';

const OUTER_JOIN = /\b(?:left|right|full|merge)\b/i;
const WORD = /(\w+)"?(\s*\.(?!\s*\*))?/g;

/**
 * Tells from a statement's text whether it may need to know a table's row of NULLs from an outer join's padding: it has
 * such a join, and the name comes a second time with no column after it.
 */
export function wholeRowTest(text: string): (table: string) => boolean {
  if (!OUTER_JOIN.test(text)) return () => false;
  const counts = new Map<string, number>();
  for (const [, word, dot] of foldCase(text).matchAll(WORD)) if (!dot) counts.set(word, (counts.get(word) ?? 0) + 1);
  return (table) => counts.get(foldCase(table)) !== 1;
}
