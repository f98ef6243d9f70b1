import type { RE2JS } from 're2js';
import type { Label } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import type { Emitter } from '../definition.ts';
import { type Bytes, endOf } from './utf8.ts';

// Copies the library's automaton into a table with a row for each state and a column for each byte, so that a kernel
// tests text with one load a byte. It reads parts of re2js that may change, which is why its version is pinned.

/** The outcomes come before the states. `UNDECIDED` leaves the text to the host. */
export const [UNDECIDED, NO_MATCH, MATCH, FIRST_STATE] = [0, 1, 2, 3];
const MOST_STATES = 200;
/** No UTF-8 has this byte, so its column says what the end of the text leads to. */
export const END_COLUMN = 0xff;

// The library's own constants, which it does not export.
export const UNANCHORED = 0;
const ANCHORED_AT_START = 1;
export const ANCHORED_AT_BOTH_ENDS = 2;
export const [AT_START_OF_LINE, AT_START_OF_TEXT] = [1, 4];
export const END_OF_TEXT = -1;

interface State {
  /** Whether a match ended before the byte that led here. */
  readonly isMatch: boolean;
  readonly nfaStates: readonly number[];
}

/** Each byte that can start a character, with the first and last characters that it starts. */
export const FIRST_BYTES: readonly (readonly [byte: number, first: number, last: number])[] = [
  { from: 0x00, to: 0x80, bits: 0 },
  { from: 0xc0, to: 0xe0, bits: 6 },
  { from: 0xe0, to: 0xf0, bits: 12 },
  { from: 0xf0, to: 0xf5, bits: 18 },
].flatMap(({ from, to, bits }) =>
  Array.from({ length: to - from }, (_, index) => {
    const first = bits === 0 ? index : Math.max(index << bits, 0x80);
    return [from + index, first, ((index + 1) << bits) - 1] as const;
  }),
);

const tables = new WeakMap<RE2JS, Uint8Array>();

function tableOf(regex: RE2JS): Uint8Array {
  const { dfa, prog, cond } = regex.re2();
  const anchor = cond & AT_START_OF_TEXT ? ANCHORED_AT_START : UNANCHORED;
  const columns = FIRST_BYTES.filter(([, first, last]) => dfa.runeClass(first) === dfa.runeClass(last));
  const numbers = new Map<State, number>();
  const numberOf = (state: State | null): number => {
    if (!state) return UNDECIDED;
    if (state.isMatch || state.nfaStates.length === 0) return state.isMatch ? MATCH : NO_MATCH;
    if (!numbers.has(state) && numbers.size < MOST_STATES) numbers.set(state, FIRST_STATE + numbers.size);
    return numbers.get(state) ?? UNDECIDED;
  };
  numberOf(dfa.makeState([prog.start], AT_START_OF_LINE | AT_START_OF_TEXT, []));
  const rows: Uint8Array[] = [];
  for (const state of numbers.keys()) {
    const row = new Uint8Array(256);
    for (const [byte, code] of columns) row[byte] = numberOf(dfa.step(state, dfa.runeClass(code), code, anchor));
    // A character's first byte stands for all of it.
    row.fill(numberOf(state), 0x80, 0xc0);
    row[END_COLUMN] = numberOf(dfa.step(state, dfa.numClasses, END_OF_TEXT, anchor));
    rows.push(row);
  }
  return rows.length > 0 ? Buffer.concat(rows) : new Uint8Array(256);
}

/** Gives up where a character's first byte does not decide the next state, or the table had no room for that state. */
export function matchByTable(emitter: Emitter, regex: RE2JS, text: Bytes, giveUp: Label): I32 {
  const { f } = emitter;
  const table = tables.get(regex) ?? tableOf(regex);
  tables.set(regex, table);
  const rowZero = f.let(emitter.constantBytes(table).sub(FIRST_STATE << 8));
  const [state, position, end] = [f.variable(i32(FIRST_STATE)), f.variable(text.address), f.let(endOf(text))];
  const advance = (column: I32 | number): void => f.set(state, load.u8(rowZero.add(column).add(state.shl(8))));
  f.block((decided) => {
    f.while(position.ltU(end), () => {
      advance(load.u8(position));
      f.jumpIf(state.ltU(FIRST_STATE), decided);
      f.increment(position);
    });
    advance(END_COLUMN);
  });
  f.jumpIf(state.eq(UNDECIDED), giveUp);
  return state.eq(MATCH);
}
