import { type CharacterSet, CODE_POINTS, contains, countUpTo, NEWLINE } from './characters.ts';
import { type Pattern, partsOf, type Side } from './tree.ts';

/** The symbol for the start or end of the text. */
export const EDGE = 0;
/** Characters below this take at most two bytes, and find their symbol without a search. */
export const LISTED_CODES = 0x800;

/**
 * Sorts all characters into the few kinds that a pattern tells apart. Each kind is a *symbol*: `[a-z]+@` has one for
 * small letters, one for `@`, one for the newline and one for all the rest. Automata read symbols, whatever the script.
 */
export class Alphabet {
  /** The code points at which the symbol changes, and the symbol from each on. */
  readonly starts: readonly number[];
  readonly symbols: readonly number[];
  readonly listed: Int32Array;
  /** For each symbol, one of its characters, and how it looks to an assertion. */
  readonly examples: number[] = [-1];
  readonly sides: Side[] = ['edge'];

  constructor(pattern: Pattern, wordCharacters: CharacterSet) {
    const sets = new Set([wordCharacters, [NEWLINE, NEWLINE + 1]]);
    const collect = (part: Pattern): void => {
      if (part.kind === 'character') sets.add(part.set);
      partsOf(part).forEach(collect);
    };
    collect(pattern);
    this.starts = [...new Set([0, ...[...sets].flat()])].filter((code) => code < CODE_POINTS).sort((a, b) => a - b);
    const symbolOfKind = new Map<number, number>();
    this.symbols = kindsOfRanges(this.starts, sets).map((kind, range) => {
      const code = this.starts[range];
      if (!symbolOfKind.has(kind)) {
        symbolOfKind.set(kind, this.examples.push(code) - 1);
        this.sides.push(code === NEWLINE ? 'newline' : contains(wordCharacters, code) ? 'word' : 'other');
      }
      return symbolOfKind.get(kind) ?? EDGE;
    });
    this.listed = new Int32Array(LISTED_CODES);
    for (const [range, start] of this.starts.entries())
      this.listed.fill(this.symbols[range], start, this.starts[range + 1]);
  }

  get size(): number {
    return this.examples.length;
  }

  /** Of no character, it is the edge. */
  symbolOf(code: number | undefined): number {
    if (code === undefined) return EDGE;
    return code < LISTED_CODES ? this.listed[code] : this.symbols[countUpTo(this.starts, code) - 1];
  }
}

/** Numbers the ranges that begin at `starts`, so that two have one number if they lie in just the same sets. */
function kindsOfRanges(starts: readonly number[], sets: Iterable<CharacterSet>): number[] {
  const kinds = starts.map(() => 0);
  let kindCount = 1;
  for (const set of sets) {
    const inside = new Map<number, number>();
    for (let index = 0; index < set.length; index += 2) {
      for (let range = countUpTo(starts, set[index]) - 1; starts[range] < set[index + 1]; range++) {
        const kind = inside.get(kinds[range]) ?? kindCount++;
        inside.set(kinds[range], kind);
        kinds[range] = kind;
      }
    }
  }
  return kinds;
}
