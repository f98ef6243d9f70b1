import { createRequire } from 'node:module';
import type { RE2JS } from 're2js';
import { QuoinError } from '../../../core/errors.ts';
import { BOOLEAN, INTEGER, type SqlType, TEXT, type TypeKind } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { quoteText } from '../../../core/types/value-errors.ts';
import { boolDatum } from '../../values/datum.ts';
import { bytesOf, guarded, HOSTED, hosted, hostOf, type Options, orHost, scalar, unlessInvalid } from '../define.ts';
import type { Emitter, Implementation, Inline, ScalarFunction } from '../definition.ts';
import { countMatches, fromFirstMatch, piecesOf, replaceMatches } from './regex-inline.ts';
import type { Group } from './regex-search.ts';
import { invalidRegex, type Translated, translateRegex } from './regex-syntax.ts';
import { ANCHORED_AT_BOTH_ENDS, matchByTable, UNANCHORED } from './regex-table.ts';
import { replaceClass } from './replace-class.ts';
import { similarToRegex } from './similar.ts';
import { type Bytes, nextIndex } from './utf8.ts';

const MOST_CACHED = 64;
/** A pattern may open with `***=`, which makes the rest plain text, or with flags such as `(?i)`. */
const PREFIX = /^(?:\*{3}(=)|(?:\*{3}:)?(?:\(\?([a-z]+)\))?)/;

interface Compiled {
  /** Finds where a match starts and ends. */
  readonly search: RE2JS;
  /**
   * Shares the match out among the groups, if `search` would do that otherwise. There is one for each number of
   * characters, 0 or 1, that it skips before the match and after it.
   */
  readonly dissect?: readonly (readonly RE2JS[])[];
}

const compiled = new Map<string, Compiled>();

/** Of flags that contradict each other, the last one counts. */
const lastOf = (flags: string, choices: string): string | undefined =>
  [...flags].findLast((flag) => choices.includes(flag));

function compile(pattern: string, outerFlags: string): Compiled {
  const { RE2JS: Regex }: { RE2JS: typeof RE2JS } = createRequire(import.meta.url)('re2js');
  const [prefix = '', isPlain, embedded = ''] = (outerFlags.includes('q') ? null : PREFIX.exec(pattern)) ?? [];
  const flags = outerFlags + (isPlain ? 'q' : embedded);
  const body = pattern.slice(prefix.length);
  const unknown = /[^cimnpqstwx]/.exec(flags)?.[0];
  if (unknown) {
    const code = 'be'.includes(unknown) ? 'UNSUPPORTED' : 'DATA';
    throw new QuoinError(code, `This regular expression cannot take the flag ${quoteText(unknown)}.`);
  }
  const lines = lastOf(flags, 'mnpsw') ?? 's';
  const { source, shortestSource }: Translated = flags.includes('q')
    ? { source: Regex.quote(body) }
    : translateRegex(body, { isExpanded: lastOf(flags, 'tx') === 'x', stopsAtNewline: 'mnp'.includes(lines) });
  const options =
    (lastOf(flags, 'ci') === 'i' ? Regex.CASE_INSENSITIVE : 0) |
    ('sw'.includes(lines) ? Regex.DOTALL : 0) |
    ('mnw'.includes(lines) ? Regex.MULTILINE : 0) |
    (shortestSource ? 0 : Regex.LONGEST_MATCH);
  try {
    const search = Regex.compile(shortestSource ?? source, options);
    if (!shortestSource || shortestSource === source) return { search };
    const margins = ['', '(?s:.)'];
    const dissect = margins.map((before) => margins.map((after) => Regex.compile(before + source + after, options)));
    return { search, dissect };
  } catch (error) {
    throw invalidRegex(
      String(error instanceof Error ? error.message : error).replace(/^error parsing regexp: |: `.*/gs, ''),
    );
  }
}

function regexOf(pattern: string, flags: string): Compiled {
  const key = `${flags.length}/${flags}${pattern}`;
  let regex = compiled.get(key);
  if (!regex) {
    regex = compile(pattern, flags);
    if (compiled.size >= MOST_CACHED) compiled.clear();
    compiled.set(key, regex);
  }
  return regex;
}

function atLeast(least: bigint, value: bigint, what: string): number {
  if (value < least)
    throw new QuoinError('DATA', `The ${what} of a regular expression function must be at least ${least}.`);
  return Number(value);
}

/** Where the whole match starts and ends, then where each group does: at -1 if it took no part. */
type Match = readonly number[];

const groupCount = (match: Match): number => match.length / 2 - 1;
const groupText = (text: string, match: Match, group: number): string | null =>
  match[2 * group] >= 0 ? text.slice(match[2 * group], match[2 * group + 1]) : null;

const matchIn = (text: string, regex: RE2JS, from: number, anchor: number): Match | null =>
  regex.re2().matchWithGroup(text, from, text.length, anchor, regex.groupCount() + 1)[1];

/** The library anchors a match only at the ends of a text, so it is cut out, with the neighbours that assertions see. */
function dissected(text: string, dissect: Required<Compiled>['dissect'], [start, end]: Match): Match | undefined {
  const [before, after] = [Number(start > 0), Number(end < text.length)];
  const within = matchIn(text.slice(start - before, end + after), dissect[before][after], 0, ANCHORED_AT_BOTH_ENDS);
  return within
    ?.map((index) => (index < 0 ? index : start - before + index))
    .with(0, start)
    .with(1, end);
}

/** The matches from the character numbered `start` on. The library's `Matcher` would search twice for each. */
function* matchesOf(text: string, pattern: string, flags: string, start: bigint): Generator<Match> {
  const skipped = atLeast(1n, start, 'start') - 1;
  const { search, dissect } = regexOf(pattern, flags);
  let from = 0;
  for (let count = 0; count < skipped && from <= text.length; count++) from = nextIndex(text, from);
  while (from <= text.length) {
    const match = matchIn(text, search, from, UNANCHORED);
    if (!match) return;
    yield (dissect && dissected(text, dissect, match)) ?? match;
    from = match[1] > match[0] ? match[1] : nextIndex(text, match[1]);
  }
}

function nthMatch(text: string, pattern: string, flags: string, start: bigint, nth: bigint): Match | undefined {
  let left = atLeast(1n, nth, 'match number');
  for (const match of matchesOf(text, pattern, flags, start)) if (--left === 0) return match;
  return undefined;
}

/** A pattern without groups counts as its own first group. */
function groupNumber(groups: number, asked: number): number | undefined {
  return asked <= groups ? asked : asked === 1 ? 0 : undefined;
}

function substringOf(text: string, pattern: string, start = 1n, nth = 1n, flags = '', group = 0n): string | null {
  const asked = atLeast(0n, group, 'group');
  const match = nthMatch(text, pattern, flags, start, nth);
  const number = match && groupNumber(groupCount(match), asked);
  return match && number !== undefined ? groupText(text, match, number) : null;
}

function positionOf(
  text: string,
  pattern: string,
  start = 1n,
  nth = 1n,
  wantsEnd = 0n,
  flags = '',
  group = 0n,
): bigint {
  if (wantsEnd !== 0n && wantsEnd !== 1n)
    throw new QuoinError('DATA', 'The end option of regexp_instr must be 0 or 1.');
  const asked = atLeast(0n, group, 'group');
  const match = nthMatch(text, pattern, flags, start, nth);
  const number = match && groupNumber(groupCount(match), asked);
  const index = match && number !== undefined ? match[2 * number + Number(wantsEnd)] : -1;
  return index < 0 ? 0n : BigInt([...text.slice(0, index)].length + 1);
}

function countOf(text: string, pattern: string, start = 1n, flags = ''): bigint {
  return BigInt([...matchesOf(text, pattern, flags, start)].length);
}

/** Every group, or the whole match if the pattern has none. */
function listedGroups(groups: number): number[] {
  return groups === 0 ? [0] : Array.from({ length: groups }, (_, index) => index + 1);
}

/** An empty match does not split at either end of the text, or right after another match. */
export function splitByRegex(text: string, pattern: string, flags = ''): string[] {
  const parts: string[] = [];
  let from = 0;
  for (const [start, end] of matchesOf(text, pattern, flags, 1n)) {
    if (start === text.length || end === from) continue;
    parts.push(text.slice(from, start));
    from = end;
  }
  return [...parts, text.slice(from)];
}

/** Replaces the match numbered `nth`, or all if it is 0. */
function replaceFrom(text: string, pattern: string, replacement: string, start = 1n, nth = 1n, flags = ''): string {
  const wanted = atLeast(0n, nth, 'match number');
  const pieces = piecesOf(replacement);
  let [result, copied, count] = ['', 0, 0];
  for (const match of matchesOf(text, pattern, flags.replaceAll('g', ''), start)) {
    if (++count < wanted) continue;
    result += text.slice(copied, match[0]);
    for (const piece of pieces) result += typeof piece === 'string' ? piece : (groupText(text, match, piece) ?? '');
    copied = match[1];
    if (count === wanted) break;
  }
  return result + text.slice(copied);
}

const replaceWithFlags = (text: string, pattern: string, replacement: string, flags: string): string =>
  replaceFrom(text, pattern, replacement, 1n, flags.includes('g') ? 0n : 1n, flags);
const firstGroup = (text: string, pattern: string): string | null => substringOf(text, pattern, 1n, 1n, '', 1n);

const tryRegexOf = (pattern: string, flags: string): Compiled | undefined =>
  unlessInvalid(() => regexOf(pattern, flags));

function test(defaultFlags: string, isNegated: boolean): Implementation {
  return {
    specialize: ([, { constant: pattern }, flagsArgument]) => {
      const flags = flagsArgument ? flagsArgument.constant : defaultFlags;
      const regex = typeof pattern === 'string' && typeof flags === 'string' ? tryRegexOf(pattern, flags) : undefined;
      if (!regex) return HOSTED;
      return guarded((emitter, args) =>
        orHost(emitter, args, 'bool', (giveUp) =>
          boolDatum(matchByTable(emitter, regex.search, bytesOf(args[0]), giveUp).xor(Number(isNegated))),
        ),
      );
    },
    host: hostOf(
      (text: string, pattern: string, flags: string = defaultFlags) =>
        regexOf(pattern, flags).search.test(text) !== isNegated,
    ),
  };
}

/** Generated code if `inline` has some for the arguments after the text, which must be constants. Otherwise `compute`. */
function withConstants<Constants extends (Value | undefined)[]>(
  compute: (text: string, ...constants: Constants) => Value,
  inline: (...constants: NoInfer<Constants>) => Inline | undefined,
): Implementation {
  return {
    specialize: ([, ...others]) => {
      const constants = others.map(({ constant }) => constant);
      return constants.includes(undefined) ? HOSTED : (inline(...(constants as Constants)) ?? HOSTED);
    },
    host: hostOf(compute),
  };
}

/** Undefined also if the pattern takes a second search to share a match out among its groups. */
function searchOf(pattern: string, flags: string): RE2JS | undefined {
  const regex = tryRegexOf(pattern, flags);
  return regex?.dissect ? undefined : regex?.search;
}

function inlineSubstring(pattern: string, start = 1n, nth = 1n, flags = '', group = 0n): Inline | undefined {
  const regex = start === 1n && nth === 1n && group >= 0n ? searchOf(pattern, flags) : undefined;
  const number = regex && groupNumber(regex.groupCount(), Number(group));
  return regex && number !== undefined ? fromFirstMatch(regex, [number], (_, [text]) => text) : undefined;
}

function inlineReplace(pattern: string, replacement: string, start = 1n, nth = 1n, flags = ''): Inline | undefined {
  const regex = start === 1n && (nth === 0n || nth === 1n) ? searchOf(pattern, flags.replaceAll('g', '')) : undefined;
  if (!regex) return undefined;
  const byClass = nth === 0n && /^[gi]*$/.test(flags) ? replaceClass(regex, pattern, replacement) : undefined;
  return byClass ?? replaceMatches(regex, replacement, nth === 0n);
}

const replaceByFlags = withConstants(replaceWithFlags, (pattern, replacement, flags) =>
  inlineReplace(pattern, replacement, 1n, flags.includes('g') ? 0n : 1n, flags),
);
const substringByPattern = withConstants(firstGroup, (pattern) => inlineSubstring(pattern, 1n, 1n, '', 1n));
const countByPattern = withConstants(countOf, (pattern, start = 1n, flags = '') => {
  const regex = start === 1n ? tryRegexOf(pattern, flags)?.search : undefined;
  return regex && countMatches(regex);
});

/** `regexp_match`, given how the host and generated code each make a list. */
export function listOfGroups(
  pack: (texts: readonly (string | null)[]) => Uint8Array,
  packInline: (emitter: Emitter, texts: readonly Group[]) => Bytes,
): Implementation {
  return withConstants(
    (text: string, pattern: string, flags: string = '') => {
      const match = nthMatch(text, pattern, flags, 1n, 1n);
      return match ? pack(listedGroups(groupCount(match)).map((group) => groupText(text, match, group))) : null;
    },
    (pattern, flags = '') => {
      const regex = searchOf(pattern, flags);
      return regex && fromFirstMatch(regex, listedGroups(regex.groupCount()), packInline);
    },
  );
}

/** One overload for each number of the optional parameters. */
function withOptional(
  name: string,
  required: readonly TypeKind[],
  optional: readonly TypeKind[],
  returns: SqlType,
  implementation: Implementation,
  options?: Options,
): ScalarFunction[] {
  return Array.from({ length: optional.length + 1 }, (_, count) =>
    scalar(name, [...required, ...optional.slice(0, count)], returns, implementation, options),
  );
}

const TWO_TEXTS: readonly TypeKind[] = ['text', 'text'];
const MAKES_NULLS: Options = { makesNulls: true };
const similarSubstring = (text: string, pattern: string, escapeMark: string): string | null =>
  firstGroup(text, similarToRegex(pattern, escapeMark));

export const REGEX: readonly ScalarFunction[] = [
  scalar('~', TWO_TEXTS, BOOLEAN, test('', false)),
  scalar('~*', TWO_TEXTS, BOOLEAN, test('i', false)),
  scalar('!~', TWO_TEXTS, BOOLEAN, test('', true)),
  scalar('!~*', TWO_TEXTS, BOOLEAN, test('i', true)),
  ...withOptional('regexp_like', TWO_TEXTS, ['text'], BOOLEAN, test('', false)),
  ...withOptional('regexp_count', TWO_TEXTS, ['integer', 'text'], INTEGER, countByPattern),
  ...withOptional(
    'regexp_instr',
    TWO_TEXTS,
    ['integer', 'integer', 'integer', 'text', 'integer'],
    INTEGER,
    hosted(positionOf),
  ),
  ...withOptional(
    'regexp_substr',
    TWO_TEXTS,
    ['integer', 'integer', 'text', 'integer'],
    TEXT,
    withConstants(substringOf, inlineSubstring),
    MAKES_NULLS,
  ),
  scalar('regexp_replace', [...TWO_TEXTS, 'text', 'text'], TEXT, replaceByFlags),
  ...withOptional(
    'regexp_replace',
    [...TWO_TEXTS, 'text'],
    ['integer', 'integer', 'text'],
    TEXT,
    withConstants(replaceFrom, inlineReplace),
  ),
  scalar('substring', TWO_TEXTS, TEXT, substringByPattern, MAKES_NULLS),
  scalar('substring', [...TWO_TEXTS, 'text'], TEXT, hosted(similarSubstring), MAKES_NULLS),
  ...withOptional('similar_to_escape', ['text'], ['text'], TEXT, hosted(similarToRegex)),
];
