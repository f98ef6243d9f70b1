import { QuoinError } from '../../../core/errors.ts';

// Rewrites PostgreSQL's regular expressions for RE2.

export interface Translated {
  readonly source: string;
  /**
   * PostgreSQL takes the longest match, unless the pattern as a whole is lazy. For such a pattern, this is the source
   * with every quantifier lazy.
   */
  readonly shortestSource?: string;
}

export interface Dialect {
  /** Spaces and comments in the pattern are ignored. */
  readonly isExpanded: boolean;
  /** A negated bracket expression does not match a newline. */
  readonly stopsAtNewline: boolean;
}

const LETTERS = String.raw`\p{Alphabetic}`;
const WORD = String.raw`${LETTERS}\p{Nd}_`;
const VISIBLE = String.raw`\pL\pM\pN\pP\pS\p{Cf}\p{Co}`;
const SPACE = ' \t-\r\u0085\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000';

/** RE2's own classes know only ASCII. */
const CLASSES: ReadonlyMap<string, string> = new Map([
  ['\\w', WORD],
  ['\\s', SPACE],
  ['[:word:]', WORD],
  ['[:space:]', SPACE],
  ['[:alpha:]', LETTERS],
  ['[:alnum:]', String.raw`${LETTERS}\p{Nd}`],
  ['[:upper:]', String.raw`\p{Uppercase}`],
  ['[:lower:]', String.raw`\p{Lowercase}`],
  ['[:punct:]', String.raw`\pP\pS`],
  ['[:graph:]', VISIBLE],
  ['[:print:]', String.raw`${VISIBLE}\p{Zs}`],
  ['[:cntrl:]', String.raw`\p{Cc}`],
]);

/** What `\W` and `\S` leave out, spelled so that both RE2 and JavaScript read it. */
const COMPLEMENTS: ReadonlyMap<string, string> = new Map(Object.entries({ '\\W': WORD, '\\S': SPACE }));

const ESCAPES: ReadonlyMap<string, string> = new Map(
  Object.entries({ y: '\\b', Y: '\\B', Z: '\\z', b: '\\x08', B: '\\\\', e: '\\x1b' }).concat(
    [...'AadDfnrtv'].map((letter) => [letter, `\\${letter}`]),
  ),
);

const TOKEN =
  /\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|x[\da-fA-F]+|0[0-7]{0,2}|[1-3][0-7]{2}|c.|.)|\[\[:[<>]:\]\]|\[:\w+:\]|\(\?(?:<?[=!]|:|#[^)]*\))|\{\d+(?:,\d*)?\}|./gsu;
const QUANTIFIER = /^(?:[*+?]|\{\d+,\d*\})$/;

const EXACT_COUNT = /^\{\d+\}$/;
const WORD_START = ['\\m', '[[:<:]]'];
const WORD_END = ['\\M', '[[:>:]]'];

const unsupported = (what: string): QuoinError =>
  new QuoinError('UNSUPPORTED', `In a regular expression, ${what} is not supported.`);

export const invalidRegex = (reason: string): QuoinError =>
  new QuoinError('DATA', `The regular expression is not valid: ${reason}.`);

const literal = (code: number): string => `\\x{${code.toString(16)}}`;

/** No letter, digit or space comes after this character. */
const LAST_CLASSIFIED = 0x3ffff;
const spelledOut = new Map<string, string>();

/** The ranges of the characters outside a class, since RE2 cannot negate one within brackets. */
function rangesOutside(members: string): string {
  const known = spelledOut.get(members);
  if (known) return known;
  const member = new RegExp(`[${members}]`, 'u');
  let [ranges, start] = ['', 0];
  for (let code = 0; code <= LAST_CLASSIFIED; code++) {
    if (!member.test(String.fromCodePoint(code))) continue;
    if (start < code) ranges += `${literal(start)}-${literal(code - 1)}`;
    start = code + 1;
  }
  ranges += `${literal(start)}-${literal(0x10ffff)}`;
  spelledOut.set(members, ranges);
  return ranges;
}

function translateEscape(token: string, inBrackets: boolean): string {
  const mark = token.slice(1);
  if (/^[1-9]$/.test(mark)) throw unsupported('a back-reference');
  if (/^[uUx]./.test(mark)) return literal(Number.parseInt(mark.slice(1), 16));
  if (/^[0-3]/.test(mark)) return literal(Number.parseInt(mark, 8));
  if (/^c./s.test(mark)) return literal(mark.charCodeAt(1) & 0x1f);
  const excluded = COMPLEMENTS.get(token);
  if (excluded) return inBrackets ? rangesOutside(excluded) : `[^${excluded}]`;
  const known = ESCAPES.get(mark);
  if (known) return known;
  if (/^[a-z]?$/i.test(mark)) throw invalidRegex(`${token} is not an escape`);
  return literal(mark.codePointAt(0) ?? 0);
}

type Preference = 'greedy' | 'lazy';
type Mark = Preference | '(' | ')' | '|' | 'atom';

/** Alternatives are greedy. A sequence follows the first of its parts that prefers either, and a quantifier overrules its group. */
function preferenceOf(outline: readonly Mark[]): Preference | undefined {
  const isQuantifier = (mark: Mark | undefined): mark is Preference => mark === 'greedy' || mark === 'lazy';
  const enclosing: (Preference | undefined)[] = [];
  let preference: Preference | undefined;
  for (const [index, mark] of outline.entries()) {
    if (mark === '(') {
      enclosing.push(preference);
      preference = undefined;
    } else if (mark === ')')
      preference = enclosing.pop() ?? (isQuantifier(outline[index + 1]) ? undefined : preference);
    else if (mark === '|') preference = 'greedy';
    else if (isQuantifier(mark)) preference ??= mark;
  }
  return preference;
}

export function translateRegex(pattern: string, { isExpanded, stopsAtNewline }: Dialect): Translated {
  const tokens = pattern.match(TOKEN) ?? [];
  let source = '';
  /** Where the open bracket expression's members start, if there is one. */
  let membersStart = -1;
  const outline: Mark[] = [];
  /** Where each greedy quantifier ends in the source. */
  const greedyEnds: number[] = [];
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index];
    const inBrackets = membersStart >= 0;
    const members = CLASSES.get(token);
    if (token.startsWith('(?#') && !inBrackets) continue;
    if (inBrackets || token.startsWith('\\')) outline.push('atom');
    if (members && (inBrackets || token.startsWith('\\'))) source += inBrackets ? members : `[${members}]`;
    else if (WORD_START.includes(token)) source += wordEdge(token, tokens[index + 1]);
    else if (WORD_END.includes(token)) source += wordEdge(token, tokens[index - 1]);
    else if (token.startsWith('\\')) source += translateEscape(token, inBrackets);
    else if (inBrackets) {
      if (token === '[' && /[.=]/.test(tokens[index + 1] ?? '')) throw unsupported('a collating element');
      const closes = token === ']' && index > membersStart;
      const excludesNewline = closes && stopsAtNewline && tokens[membersStart - 1] === '^';
      source += excludesNewline ? '\\n]' : token === '-' && tokens[index + 1] === ']' ? '\\-' : token;
      if (closes) membersStart = -1;
    } else if (isExpanded && (token === '#' || token.trim() === '')) {
      while (token === '#' && index < tokens.length && tokens[index] !== '\n') index++;
    } else {
      if (/^\(\?<?[=!]/.test(token)) throw unsupported('looking ahead or behind');
      if (token === '[') membersStart = index + (tokens[index + 1] === '^' ? 2 : 1);
      source += token;
      const isLazy = tokens[index + 1] === '?';
      if (QUANTIFIER.test(token)) {
        outline.push(isLazy ? 'lazy' : 'greedy');
        if (isLazy) source += tokens[++index];
        else greedyEnds.push(source.length);
      } else if (isLazy && EXACT_COUNT.test(token)) index++;
      else outline.push(token.startsWith('(') ? '(' : token === ')' || token === '|' ? token : 'atom');
    }
  }
  if (preferenceOf(outline) !== 'lazy') return { source };
  const parts = [0, ...greedyEnds].map((start, index) => source.slice(start, greedyEnds[index]));
  return { source, shortestSource: parts.join('?') };
}

/** RE2 knows a word's edges, but not which is the start. Next to a word character, it can be only one. */
function wordEdge(token: string, neighbour: string | undefined): string {
  if (/^(?:\w|\\[wd]|[+)\]([]|\(\?:)$/.test(neighbour ?? '')) return '\\b';
  throw new QuoinError('UNSUPPORTED', `In a regular expression, ${token} is supported only next to a word. Use \\y.`);
}
