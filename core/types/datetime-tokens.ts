import { MONTH_NAMES, WEEKDAY_NAMES } from './calendar.ts';

/**
 * A piece of a date or time in lower case, cut where PostgreSQL cuts it:
 *
 * | kind | examples |
 * | --- | --- |
 * | clock | `13:05:00.5` |
 * | joined | `2024-02-29`, `29-feb-24`, `europe/paris`, `utc+3` |
 * | number | `2024`, `130500.5` |
 * | offset | `+05:30` |
 * | word | `feb`, `pm`, `cet` |
 */
export interface Token {
  readonly kind: 'clock' | 'joined' | 'number' | 'offset' | 'word';
  readonly text: string;
}

const spellingsOf = (name: string): string[] => [name.toLowerCase(), name.slice(0, 3).toLowerCase()];

/** From 1. */
export const MONTH_OF_WORD: ReadonlyMap<string, number> = new Map([
  ...MONTH_NAMES.flatMap((name, index) => spellingsOf(name).map((word) => [word, index + 1] as const)),
  ['sept', 9],
]);
export const WEEKDAY_WORDS: ReadonlySet<string> = new Set([
  ...WEEKDAY_NAMES.flatMap(spellingsOf),
  ...['tues', 'weds', 'thur', 'thurs'],
]);

/** These end before a digit or a plus. Any other word goes on, as the name of a zone such as `utc+3`. */
const KEYWORDS = [
  ...MONTH_OF_WORD.keys(),
  ...WEEKDAY_WORDS,
  ...'t j jd julian am pm ad bc at on today tomorrow yesterday'.split(' '),
].join('|');

const PATTERNS: readonly (readonly [Token['kind'], RegExp])[] = [
  ['clock', /\d+:[\d:.]*/y],
  ['joined', /\d+([-/.])(?:\d+\1(?:\d|\1)*|(?!\d)(?:[a-z\d]|\1)*)|\d+[-/]\d+/y],
  ['number', /\d+(?:\.\d+)?|\.\d*/y],
  ['offset', /[+-]\s*\d[\d:.-]*/y],
  ['word', new RegExp(`(?:${KEYWORDS})(?=[\\d+])`, 'y')],
  ['joined', /[a-z]+[-/.+\d][\w+/.:-]*/y],
  ['word', /[a-z]+/y],
];
/** Spaces, and the punctuation that means nothing. */
const GAP = /[\s!-*,/:-@[-`{-~]*/y;

/** Undefined if the text has a character that no date has. */
export function datetimeTokens(text: string): Token[] | undefined {
  const lower = text.toLowerCase();
  const tokens: Token[] = [];
  let position = 0;
  const take = (pattern: RegExp): boolean => {
    pattern.lastIndex = position;
    if (!pattern.test(lower)) return false;
    position = pattern.lastIndex;
    return true;
  };
  while (take(GAP) && position < lower.length) {
    const start = position;
    const [kind] = PATTERNS.find(([, pattern]) => take(pattern)) ?? [];
    if (!kind) return undefined;
    tokens.push({ kind, text: lower.slice(start, position) });
  }
  return tokens;
}
