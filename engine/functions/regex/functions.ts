import { QuoinError } from '../../../core/errors.ts';
import { packArray } from '../../../core/types/array.ts';
import { BOOLEAN, BYTEA, INTEGER, type SqlType, TEXT, type TypeKind } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { ArrayBuilder } from '../../values/arrays.ts';
import { bytesDatum } from '../../values/datum.ts';
import { HOSTED, hosted, hostOf, type Options, scalar, unlessInvalid } from '../define.ts';
import type { Emitter, Implementation, Inline, ScalarFunction } from '../definition.ts';
import { type Bytes, nextIndex } from '../text/utf8.ts';
import { countMatches, fromFirstMatch, piecesOf, replaceMatches, testForMatch } from './inline.ts';
import { type Match, Matcher } from './matcher.ts';
import { type Regex, regexOf } from './regex.ts';
import type { Group } from './search.ts';
import { similarToRegex } from './similar.ts';

// The SQL functions and operators of regular expressions.

function atLeast(least: bigint, value: bigint, what: string): number {
  if (value < least)
    throw new QuoinError(
      'invalid_parameter_value',
      `The ${what} of a regular expression function must be at least ${least}.`,
    );
  return Number(value);
}

const groupCount = (match: Match): number => match.length / 2 - 1;
const groupText = (text: string, match: Match, group: number): string | null =>
  match[2 * group] >= 0 ? text.slice(match[2 * group], match[2 * group + 1]) : null;

/** The matches from the character numbered `start` on. Finding their groups takes longer. */
function matchesOf(text: string, pattern: string, flags: string, start: bigint, withGroups: boolean): Iterable<Match> {
  const skipped = atLeast(1n, start, 'start') - 1;
  const regex = regexOf(pattern, flags);
  let from = 0;
  for (let count = 0; count < skipped && from <= text.length; count++) from = nextIndex(text, from);
  return new Matcher(regex, text).matches(from, withGroups ? regex.dissection : undefined);
}

function nthMatch(text: string, pattern: string, flags: string, start: bigint, nth: bigint): Match | undefined {
  let left = atLeast(1n, nth, 'match number');
  for (const match of matchesOf(text, pattern, flags, start, true)) if (--left === 0) return match;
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
    throw new QuoinError('invalid_parameter_value', 'The end option of regexp_instr must be 0 or 1.');
  const asked = atLeast(0n, group, 'group');
  const match = nthMatch(text, pattern, flags, start, nth);
  const number = match && groupNumber(groupCount(match), asked);
  const index = match && number !== undefined ? match[2 * number + Number(wantsEnd)] : -1;
  return index < 0 ? 0n : BigInt([...text.slice(0, index)].length + 1);
}

function countOf(text: string, pattern: string, start = 1n, flags = ''): bigint {
  let count = 0;
  for (const _ of matchesOf(text, pattern, flags, start, false)) count++;
  return BigInt(count);
}

/** Every group, or the whole match if the pattern has none. */
function listedGroups(groups: number): number[] {
  return groups === 0 ? [0] : Array.from({ length: groups }, (_, index) => index + 1);
}

/** An empty match does not split at either end of the text, or right after another match. */
export function splitByRegex(text: string, pattern: string, flags = ''): string[] {
  const parts: string[] = [];
  let from = 0;
  for (const [start, end] of matchesOf(text, pattern, flags, 1n, false)) {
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
  const hasGroups = pieces.some((piece) => typeof piece === 'number' && piece > 0);
  let [result, copied, count] = ['', 0, 0];
  for (const match of matchesOf(text, pattern, flags.replaceAll('g', ''), start, hasGroups)) {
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

const tryRegexOf = (pattern: string, flags: string): Regex | undefined => unlessInvalid(() => regexOf(pattern, flags));

function test(defaultFlags: string, isNegated: boolean): Implementation {
  return {
    specialize: ([, { constant: pattern }, flagsArgument]) => {
      const flags = flagsArgument ? flagsArgument.constant : defaultFlags;
      const regex = typeof pattern === 'string' && typeof flags === 'string' ? tryRegexOf(pattern, flags) : undefined;
      return (regex && testForMatch(regex, isNegated)) ?? HOSTED;
    },
    host: hostOf(
      (text: string, pattern: string, flags: string = defaultFlags) =>
        new Matcher(regexOf(pattern, flags), text).test() !== isNegated,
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

function inlineSubstring(pattern: string, start = 1n, nth = 1n, flags = '', group = 0n): Inline | undefined {
  const regex = start === 1n && nth === 1n && group >= 0n ? tryRegexOf(pattern, flags) : undefined;
  const number = regex && groupNumber(regex.groupCount, Number(group));
  return regex && number !== undefined ? fromFirstMatch(regex, [number], (_, [text]) => text) : undefined;
}

function inlineReplace(pattern: string, replacement: string, start = 1n, nth = 1n, flags = ''): Inline | undefined {
  const regex = start === 1n && (nth === 0n || nth === 1n) ? tryRegexOf(pattern, flags.replaceAll('g', '')) : undefined;
  return regex && replaceMatches(regex, replacement, nth === 0n);
}

const replaceByFlags = withConstants(replaceWithFlags, (pattern, replacement, flags) =>
  inlineReplace(pattern, replacement, 1n, flags.includes('g') ? 0n : 1n, flags),
);
const substringByPattern = withConstants(firstGroup, (pattern) => inlineSubstring(pattern, 1n, 1n, '', 1n));
const countByPattern = withConstants(countOf, (pattern, start = 1n, flags = '') => {
  const regex = start === 1n ? tryRegexOf(pattern, flags) : undefined;
  return regex && countMatches(regex);
});

function groupsOf(text: string, match: Match): Uint8Array {
  const texts = listedGroups(groupCount(match)).map((group) => groupText(text, match, group));
  return packArray(texts, TEXT);
}

function packGroups(emitter: Emitter, groups: readonly Group[]): Bytes {
  const built = new ArrayBuilder(emitter, TEXT, groups.length);
  for (const { address, length, isNull } of groups) built.push({ datum: bytesDatum(address, length), isNull });
  return built.finish();
}

/** `regexp_match`. */
export const GROUPS_OF_FIRST_MATCH: Implementation = withConstants(
  (text: string, pattern: string, flags: string = '') => {
    const match = nthMatch(text, pattern, flags, 1n, 1n);
    return match ? groupsOf(text, match) : null;
  },
  (pattern, flags = '') => {
    const regex = tryRegexOf(pattern, flags);
    return regex && fromFirstMatch(regex, listedGroups(regex.groupCount), packGroups);
  },
);

/** The rows of `regexp_matches`. Without the flag `g` there is one at most. */
export function groupsOfEveryMatch(text: string, pattern: string, flags = ''): Uint8Array {
  const found: Uint8Array[] = [];
  for (const match of matchesOf(text, pattern, flags.replaceAll('g', ''), 1n, true)) {
    found.push(groupsOf(text, match));
    if (!flags.includes('g')) break;
  }
  return packArray(found, BYTEA);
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
const substringBySimilar = withConstants(similarSubstring, (pattern, escapeMark) =>
  unlessInvalid(() => inlineSubstring(similarToRegex(pattern, escapeMark), 1n, 1n, '', 1n)),
);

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
  scalar('substring', [...TWO_TEXTS, 'text'], TEXT, substringBySimilar, MAKES_NULLS),
  ...withOptional('similar_to_escape', ['text'], ['text'], TEXT, hosted(similarToRegex)),
];
