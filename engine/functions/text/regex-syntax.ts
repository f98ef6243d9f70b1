import { QuoinError } from '../../../planner/errors.ts';

// Rewrites PostgreSQL's regular expressions and SIMILAR TO patterns for RE2.

export interface Translated {
  readonly source: string;
  /**
   * PostgreSQL takes the longest match, but the shortest if a pattern without alternatives starts with a lazy
   * quantifier. For such a pattern, this is the source with every quantifier lazy.
   */
  readonly shortestSource?: string;
}

export interface Dialect {
  /** Spaces and comments in the pattern are ignored. */
  readonly isExpanded: boolean;
  /** A negated bracket expression does not match a newline. */
  readonly stopsAtNewline: boolean;
}

const LETTERS = String.raw`\pL\p{Nl}`;
const WORD = String.raw`${LETTERS}\p{Nd}_`;
const NOT_WORD = String.raw`\pM\pS\pZ\pC\p{No}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}`;
const SPACE = String.raw`\s\v\x{85}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{2028}\x{2029}\x{205f}\x{3000}`;

/** RE2's own classes know only ASCII. */
const CLASSES: ReadonlyMap<string, string> = new Map([
  ['\\w', WORD],
  ['\\W', NOT_WORD],
  ['\\s', SPACE],
  ['[:word:]', WORD],
  ['[:space:]', SPACE],
  ['[:alpha:]', LETTERS],
  ['[:alnum:]', String.raw`${LETTERS}\p{Nd}`],
  ['[:upper:]', String.raw`\p{Lu}`],
  ['[:lower:]', String.raw`\p{Ll}`],
]);

const ESCAPES: ReadonlyMap<string, string> = new Map(
  Object.entries({ y: '\\b', Y: '\\B', Z: '\\z', b: '\\x08', B: '\\\\', e: '\\x1b' }).concat(
    [...'AadDfnrtv'].map((letter) => [letter, `\\${letter}`]),
  ),
);

const TOKEN =
  /\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|x[\da-fA-F]+|0[0-7]{0,2}|.)|\[:\w+:\]|\(\?(?:<?[=!]|:)|\{\d+(?:,\d*)?\}|./gsu;
const QUANTIFIER = /^(?:[*+?]|\{\d+,\d*\})$/;

const unsupported = (what: string): QuoinError =>
  new QuoinError('UNSUPPORTED', `In a regular expression, ${what} is not supported.`);

export const invalidRegex = (reason: string): QuoinError =>
  new QuoinError('DATA', `The regular expression is not valid: ${reason}.`);

const literal = (code: number): string => `\\x{${code.toString(16)}}`;

function translateEscape(token: string, inBrackets: boolean): string {
  const mark = token.slice(1);
  if (/^[1-9]$/.test(mark)) throw unsupported('a back-reference');
  if (/^[uUx]./.test(mark)) return literal(Number.parseInt(mark.slice(1), 16));
  if (mark.startsWith('0')) return literal(Number.parseInt(mark, 8));
  if (mark === 'S') return inBrackets ? token : `[^${SPACE}]`;
  const known = ESCAPES.get(mark);
  if (known) return known;
  if (/^[a-z]?$/i.test(mark)) throw invalidRegex(`${token} is not an escape`);
  return literal(mark.codePointAt(0) ?? 0);
}

export function translateRegex(pattern: string, { isExpanded, stopsAtNewline }: Dialect): Translated {
  const tokens = pattern.match(TOKEN) ?? [];
  let source = '';
  let depth = 0;
  /** Where the open bracket expression's members start, if there is one. */
  let membersStart = -1;
  let isLazy: boolean | undefined;
  let hasAlternatives = false;
  /** Where each greedy quantifier ends in the source. */
  const greedyEnds: number[] = [];
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index];
    const inBrackets = membersStart >= 0;
    const members = CLASSES.get(token);
    if (members && (inBrackets || token.startsWith('\\'))) source += inBrackets ? members : `[${members}]`;
    else if (token === '\\m' || token === '\\M')
      source += wordEdge(token, tokens[token === '\\m' ? index + 1 : index - 1]);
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
      if (token.startsWith('(') || token === ')') depth += token === ')' ? -1 : 1;
      hasAlternatives ||= token === '|' && depth === 0;
      source += token;
      if (!QUANTIFIER.test(token)) continue;
      isLazy ??= tokens[index + 1] === '?';
      if (tokens[index + 1] === '?') source += tokens[++index];
      else greedyEnds.push(source.length);
    }
  }
  if (hasAlternatives || !isLazy) return { source };
  const parts = [0, ...greedyEnds].map((start, index) => source.slice(start, greedyEnds[index]));
  return { source, shortestSource: parts.join('?') };
}

/** RE2 knows a word's edges, but not which is the start. Next to a word character, it can be only one. */
function wordEdge(token: string, neighbour: string | undefined): string {
  if (/^(?:\w|\\[wd]|[+)\]([]|\(\?:)$/.test(neighbour ?? '')) return '\\b';
  throw new QuoinError('UNSUPPORTED', `In a regular expression, ${token} is supported only next to a word. Use \\y.`);
}

/** The regular expression that a SIMILAR TO pattern stands for. Escaped double quotes mark its one group. */
export function similarToRegex(pattern: string, escapeMark = '\\'): string {
  if ([...escapeMark].length > 1)
    throw new QuoinError('DATA', 'The ESCAPE of SIMILAR TO must be one character, or empty.');
  const separators = ['){1,1}?(', '){1,1}(?:'];
  let [body, isEscaped, brackets] = ['', false, 0];
  for (const character of pattern) {
    if (isEscaped) {
      const separator = character === '"' && brackets === 0 ? separators.shift() : `\\${character}`;
      if (!separator) throw invalidRegex('it has more than two escaped double quotes');
      body += separator;
      isEscaped = false;
    } else if (character === escapeMark) isEscaped = true;
    else if (brackets > 0 || character === '[') {
      if (character === '[') brackets++;
      if (character === ']' && !/\[\^?$/.test(body.slice(-2))) brackets--;
      body += character === '\\' ? '\\\\' : character;
    } else {
      body +=
        character === '%'
          ? '.*'
          : character === '_'
            ? '.'
            : character === '('
              ? '(?:'
              : character.replace(/[\\.^$]/, '\\$&');
    }
  }
  return `^(?:${body})$`;
}
