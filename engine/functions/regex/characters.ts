import { inCase } from '../text/letter-case.ts';

// Sets of characters, as a pattern's classes and brackets name them.

/** A set of characters, as the ascending code points at which it starts and stops: `[a-c]` is `[97, 100]`. */
export type CharacterSet = readonly number[];

export const CODE_POINTS = 0x110000;
export const NEWLINE = 0x0a;
export const ANY_CHARACTER: CharacterSet = [0, CODE_POINTS];

/** How many of the ascending numbers are at most `code`. */
export function countUpTo(ascending: readonly number[], code: number): number {
  let [low, high] = [0, ascending.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ascending[middle] <= code) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const contains = (set: CharacterSet, code: number): boolean => countUpTo(set, code) % 2 === 1;

export function unionOf(sets: readonly CharacterSet[]): CharacterSet {
  const ranges = [...new Set(sets)].flatMap((set) =>
    set.flatMap((start, index) => (index % 2 === 0 ? [[start, set[index + 1]]] : [])),
  );
  const union: number[] = [];
  for (const [start, stop] of ranges.sort(([a], [b]) => a - b)) {
    const last = union.length - 1;
    if (last > 0 && start <= union[last]) union[last] = Math.max(union[last], stop);
    else union.push(start, stop);
  }
  return union;
}

export function complementOf(set: CharacterSet): CharacterSet {
  const opened = set[0] === 0 ? set.slice(1) : [0, ...set];
  return opened.at(-1) === CODE_POINTS ? opened.slice(0, -1) : [...opened, CODE_POINTS];
}

/** Unicode has no letter, digit or sign from here on. */
const END_OF_LETTERS = 0x34000;
const [FIRST_SURROGATE, AFTER_SURROGATES] = [0xd800, 0xe000];

/** The characters below `end` that JavaScript finds in a bracket expression, so Node's tables of Unicode are ours. */
function charactersIn(members: string, end = END_OF_LETTERS): CharacterSet {
  const units = new Uint16Array(2 * end);
  let length = 0;
  for (let code = 0; code < end; code = code + 1 === FIRST_SURROGATE ? AFTER_SURROGATES : code + 1) {
    if (code > 0xffff) units[length++] = 0xd7c0 + (code >> 10);
    units[length++] = code > 0xffff ? 0xdc00 + (code & 0x3ff) : code;
  }
  const all = Buffer.from(units.buffer, 0, 2 * length).toString('utf16le');
  return [...all.matchAll(new RegExp(`[${members}]{1,4096}`, 'gu'))].flatMap(({ index, 0: run }) => [
    all.codePointAt(index) ?? end,
    all.codePointAt(index + run.length) ?? end,
  ]);
}

const VISIBLE = String.raw`\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co}`;

/** What `[[:name:]]` holds, and a code point that all of it lies below. */
const CLASSES: ReadonlyMap<string, readonly [members: string, end?: number]> = new Map([
  ['alnum', [String.raw`\p{Alphabetic}\p{Nd}`]],
  ['alpha', [String.raw`\p{Alphabetic}`]],
  ['ascii', [String.raw`\0-\x7f`, 0x80]],
  ['blank', [' \t', 0x80]],
  ['cntrl', [String.raw`\p{Cc}`, 0x100]],
  ['digit', ['0-9', 0x80]],
  ['graph', [VISIBLE, CODE_POINTS]],
  ['lower', [String.raw`\p{Lowercase}`]],
  ['print', [String.raw`${VISIBLE}\p{Zs}`, CODE_POINTS]],
  ['punct', [String.raw`\p{P}\p{S}`]],
  ['space', [' \t-\r\u0085\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000', 0x3001]],
  ['upper', [String.raw`\p{Uppercase}`]],
  ['word', [String.raw`\p{Alphabetic}\p{Nd}_`]],
  ['xdigit', ['0-9a-fA-F', 0x80]],
]);

const classSets = new Map<string, CharacterSet>();

/** Characters below this have classes and case: all of them, or under the collation "C" only those of ASCII. */
export type LetterLimit = 0x80 | typeof CODE_POINTS;

export const isClassName = (name: string): boolean => CLASSES.has(name);

export function namedClass(name: string, limit: LetterLimit): CharacterSet {
  const key = `${name} ${limit}`;
  const [members, end = END_OF_LETTERS] = CLASSES.get(name) ?? [''];
  const set = classSets.get(key) ?? unionOf([charactersIn(members, Math.min(end, limit))]);
  classSets.set(key, set);
  return set;
}

/** A character, and its small and capital forms. */
type Forms = readonly [code: number, ...others: number[]];

function formsIn(first: number, end: number): Forms[] {
  return Array.from({ length: end - first }, (_, index) => {
    const [code, character] = [first + index, String.fromCodePoint(first + index)];
    return [
      code,
      ...[inCase(character, 'lower'), inCase(character, 'upper')].map((form) => form.codePointAt(0) ?? code),
    ];
  });
}

/** A wider range is looked up among the few thousand characters that have another case. */
const WIDEST_LISTED_RANGE = 256;
let casedForms: readonly Forms[] | undefined;

function formsOfAllCased(): readonly Forms[] {
  casedForms ??= charactersIn(String.raw`\p{Changes_When_Casemapped}`).flatMap((start, index, set) =>
    index % 2 === 0 ? formsIn(start, set[index + 1]) : [],
  );
  return casedForms;
}

/** The characters from `first` to `last`, and the small and capital form of each. */
export function inBothCases(first: number, last: number, limit: LetterLimit): CharacterSet {
  const isInRange = (code: number): boolean => code >= first && code <= last;
  const others = (last - first < WIDEST_LISTED_RANGE ? formsIn(first, last + 1) : formsOfAllCased())
    .filter(([code]) => isInRange(code) && code < limit)
    .flatMap((forms) => forms.filter((code) => !isInRange(code)));
  return unionOf([[first, last + 1], ...others.map((code) => [code, code + 1])]);
}
