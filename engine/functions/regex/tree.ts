import { ANY_CHARACTER, type CharacterSet } from './characters.ts';

// A parsed regular expression, and what can be told from its form alone.

/** All that an assertion can ask about the character on one side of it. The `edge` is the start or end of the text. */
export type Side = 'edge' | 'newline' | 'word' | 'other';

/** Whether a part of a pattern takes as much of the text as it can, or as little. */
export type Preference = 'longest' | 'shortest';

/** A parsed regular expression. */
export type Pattern =
  | { readonly kind: 'character'; readonly set: CharacterSet }
  | { readonly kind: 'assertion'; readonly holds: (before: Side, after: Side) => boolean }
  | { readonly kind: 'sequence' | 'choice'; readonly parts: readonly Pattern[] }
  | { readonly kind: 'group'; readonly number: number; readonly body: Pattern }
  | Repetition;

export interface Repetition {
  readonly kind: 'repetition';
  readonly body: Pattern;
  readonly least: number;
  readonly most: number;
  /** Absent for an exact count, which leaves that to the body. */
  readonly preference?: Preference;
}

export const sequenceOf = (parts: readonly Pattern[]): Pattern =>
  parts.length === 1 ? parts[0] : { kind: 'sequence', parts };

export const repeated = (body: Pattern, least: number, most: number): Pattern => ({
  kind: 'repetition',
  body,
  least,
  most,
});

export function partsOf(pattern: Pattern): readonly Pattern[] {
  return 'parts' in pattern ? pattern.parts : 'body' in pattern ? [pattern.body] : [];
}

export const AT_START: Pattern = { kind: 'assertion', holds: (before) => before === 'edge' };
export const AT_END: Pattern = { kind: 'assertion', holds: (_, after) => after === 'edge' };

/** Whether a match can start only where the text does. */
export function isAnchored(pattern: Pattern): boolean {
  if (pattern.kind === 'choice') return pattern.parts.every(isAnchored);
  if (pattern.kind === 'repetition' && pattern.least === 0) return false;
  return pattern === AT_START || partsOf(pattern).slice(0, 1).some(isAnchored);
}

const inRow = (pattern: Pattern): readonly Pattern[] =>
  pattern.kind === 'sequence' || pattern.kind === 'group' ? partsOf(pattern).flatMap(inRow) : [pattern];

/** For a pattern that ends in `.*` or `.*$`, what comes before that. Once it has matched, the rest need not be read. */
export function headOf(pattern: Pattern): Pattern | undefined {
  const row = inRow(pattern);
  const parts = row.at(-1) === AT_END ? row.slice(0, -1) : row;
  const tail = parts.at(-1);
  const isUnlimited = tail?.kind === 'repetition' && tail.least === 0 && !Number.isFinite(tail.most);
  const takesAnything = isUnlimited && tail.body.kind === 'character' && tail.body.set === ANY_CHARACTER;
  return takesAnything ? sequenceOf(parts.slice(0, -1)) : undefined;
}

/** The longest run of plain characters that every match contains. */
export function requiredText(pattern: Pattern): string {
  let [longest, run] = ['', ''];
  for (const part of inRow(pattern)) {
    const isPlain = part.kind === 'character' && part.set.length === 2 && part.set[1] === part.set[0] + 1;
    run = isPlain ? run + String.fromCodePoint(part.set[0]) : '';
    if (run.length > longest.length) longest = run;
  }
  return longest;
}

/** The pattern that matches the same texts when they are read from right to left. */
export function reversed(pattern: Pattern): Pattern {
  if (pattern.kind === 'assertion') return { ...pattern, holds: (before, after) => pattern.holds(after, before) };
  if ('parts' in pattern) return { ...pattern, parts: pattern.parts.map(reversed).reverse() };
  return 'body' in pattern ? { ...pattern, body: reversed(pattern.body) } : pattern;
}

/** The number of its parts once each repetition is written out. */
export function sizeOf(pattern: Pattern): number {
  const inner = partsOf(pattern).reduce((sum, part) => sum + sizeOf(part), 1);
  if (pattern.kind !== 'repetition') return inner;
  return inner * (Number.isFinite(pattern.most) ? pattern.most : pattern.least + 1);
}
