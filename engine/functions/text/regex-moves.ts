import type { RE2JS } from 're2js';
import {
  AT_START_OF_LINE,
  AT_START_OF_TEXT,
  END_COLUMN,
  END_OF_TEXT,
  FIRST_BYTES,
  FIRST_STATE,
  MATCH,
  NO_MATCH,
  UNDECIDED,
} from './regex-table.ts';

// Turns the library's program into a table of the moves that a backtracking search can make, so that a kernel finds a
// match's groups with one load a byte. Like regex-table.ts, it reads parts of re2js that may change.

/**
 * A move takes one byte. Its low 8 bits are the next state, or an outcome. The rest number its detail, or are 0 if it
 * needs none.
 */
export const STATE_BITS = 8;
/** The move to try if this one fails, and a bit for each start and end of a group that lies before the byte. */
export const DETAIL = { alternative: 0, edges: 4, bytes: 8 } as const;

export interface Moves {
  /** For each state from `FIRST_STATE` on, and each byte, the first move to try: 32 bits each. */
  readonly rows: Uint8Array;
  readonly details: Uint8Array;
  /** The state to start in after each byte. `END_COLUMN` stands for the start of the text. */
  readonly starts: Uint8Array;
  readonly stateCount: number;
  readonly isAnchored: boolean;
  /** Whether the longest match wins, and not the first that is found. */
  readonly takesLongest: boolean;
}

const MOST_INSTRUCTIONS = 200;
const MOST_GROUPS = 15;

// The library's own constants, which it does not export.
const OP = { either: 1, edge: 3, assert: 4, match: 6, nothing: 7, oneOf: 8, one: 9, any: 10, anyInLine: 11 } as const;
const [AT_END_OF_LINE, AT_END_OF_TEXT, AT_WORD_EDGE, NOT_AT_WORD_EDGE] = [2, 8, 16, 32];

interface Instruction {
  readonly op: number;
  readonly out: number;
  readonly arg: number;
  matchRune(code: number): boolean;
}

/** All that an assertion can ask of the character on one side of it. */
type Side = 'none' | 'newline' | 'word' | 'other';

/** An instruction that takes a character or ends the match, and the edges of groups on the way to it. */
interface Step {
  readonly instruction: Instruction;
  readonly edges: number;
}

const NEWLINE = 0x0a;

function sideOf(code: number): Side {
  if (code === END_OF_TEXT) return 'none';
  return code === NEWLINE ? 'newline' : /\w/.test(String.fromCodePoint(code)) ? 'word' : 'other';
}

function assertionsBetween(before: Side, after: Side): number {
  const starts = { none: AT_START_OF_TEXT | AT_START_OF_LINE, newline: AT_START_OF_LINE, word: 0, other: 0 };
  const ends = { none: AT_END_OF_TEXT | AT_END_OF_LINE, newline: AT_END_OF_LINE, word: 0, other: 0 };
  return starts[before] | ends[after] | ((before === 'word') === (after === 'word') ? NOT_AT_WORD_EDGE : AT_WORD_EDGE);
}

/** The steps that can come next where these assertions hold, the preferred one first. */
function stepsFrom(program: readonly Instruction[], start: number, holding: number): Step[] {
  const seen = new Set<number>();
  const follow = (index: number, edges: number): Step[] => {
    if (seen.has(index)) return [];
    seen.add(index);
    const instruction = program[index];
    const { op, out, arg } = instruction;
    if (op === OP.either) return [...follow(out, edges), ...follow(arg, edges)];
    if (op === OP.edge) return follow(out, edges | (1 << arg));
    if (op === OP.assert) return arg & ~holding ? [] : follow(out, edges);
    return op === OP.nothing ? follow(out, edges) : [{ instruction, edges }];
  };
  return follow(start, 0);
}

/** Numbers things from `first`, in the order in which their keys are first seen. */
class Numbering<Item> {
  readonly items: Item[] = [];
  private readonly numbers = new Map<string, number>();

  constructor(private readonly first: number) {}

  numberOf(key: string, item: Item): number {
    const number = this.numbers.get(key) ?? this.first + this.items.push(item) - 1;
    this.numbers.set(key, number);
    return number;
  }
}

function tabulate(regex: RE2JS): Moves | undefined {
  const { prog, dfa, cond, longest } = regex.re2();
  const program: readonly Instruction[] = prog.inst;
  if (program.length > MOST_INSTRUCTIONS || regex.groupCount() > MOST_GROUPS) return undefined;
  const looksBack = program.some(
    ({ op, arg }) => op === OP.assert && arg & (AT_START_OF_LINE | AT_WORD_EDGE | NOT_AT_WORD_EDGE),
  );
  const states = new Numbering<readonly [index: number, before: Side]>(FIRST_STATE);
  const details = new Numbering<readonly [alternative: number, edges: number]>(1);
  const stateAt = (index: number, side: Side): number => {
    const before = looksBack || side === 'none' ? side : 'other';
    return states.numberOf(`${index} ${before}`, [index, before]);
  };
  /** Where an instruction leads on the characters from `first` to `last`, which start with one byte. */
  const outcomeOf = (instruction: Instruction, first: number, last: number, side: Side): number => {
    const { op, out } = instruction;
    if (op === OP.match) return MATCH;
    if (side === 'none') return NO_MATCH;
    const isChoosy = op === OP.oneOf || op === OP.one;
    if (isChoosy && dfa.runeClass(first) !== dfa.runeClass(last)) return UNDECIDED;
    const takes = isChoosy ? instruction.matchRune(first) : op === OP.any || (op === OP.anyInLine && first !== NEWLINE);
    return takes ? stateAt(out, side) : NO_MATCH;
  };

  const columns = [...FIRST_BYTES, [END_COLUMN, END_OF_TEXT, END_OF_TEXT]].map(([byte, first, last]) => {
    return { byte, first, last, side: byte < 0x80 || byte === END_COLUMN ? sideOf(first) : 'other' };
  });
  const starts = new Uint8Array(256).fill(stateAt(prog.start, 'other'));
  for (const { byte, side } of columns) starts[byte] = stateAt(prog.start, side);
  const rows: Int32Array[] = [];
  for (const [index, before] of states.items) {
    if (FIRST_STATE + states.items.length > 1 << STATE_BITS) return undefined;
    // A character's first byte stands for all of it, so the others leave the state as it is.
    const row = new Int32Array(256).fill(stateAt(index, before), 0x80, 0xc0);
    const steps: Partial<Record<Side, Step[]>> = {};
    for (const { byte, first, last, side } of columns) {
      steps[side] ??= stepsFrom(program, index, assertionsBetween(before, side));
      row[byte] = steps[side].reduceRight((alternative, { instruction, edges }) => {
        const next = outcomeOf(instruction, first, last, side);
        if (next === NO_MATCH) return alternative;
        if (alternative === NO_MATCH && edges === 0) return next;
        return next | (details.numberOf(`${alternative} ${edges}`, [alternative, edges]) << STATE_BITS);
      }, NO_MATCH);
    }
    rows.push(row);
  }
  return {
    rows: Buffer.concat(rows.map(({ buffer }) => new Uint8Array(buffer))),
    details: new Uint8Array(Int32Array.from([[NO_MATCH, 0], ...details.items].flat()).buffer),
    starts,
    stateCount: FIRST_STATE + rows.length,
    isAnchored: (cond & AT_START_OF_TEXT) !== 0,
    takesLongest: Boolean(longest),
  };
}

const tabulated = new WeakMap<RE2JS, Moves | undefined>();

/** Undefined if the pattern is too large. */
export function movesOf(regex: RE2JS): Moves | undefined {
  if (!tabulated.has(regex)) tabulated.set(regex, tabulate(regex));
  return tabulated.get(regex);
}
