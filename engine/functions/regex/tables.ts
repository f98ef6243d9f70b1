import { type Alphabet, LISTED_CODES } from './alphabet.ts';
import type { Automaton, AutomatonState } from './automaton.ts';

// An alphabet and its automata, written out for the routines of scans.ts. There a symbol is known by its *column*: the
// offset of its 16-bit move in a state's row.

export const MOVE_BYTES = 2;
/** A column fits a byte. */
export const MOST_SYMBOLS = 127;

/** The column of each listed character, and then the ranges of the others: each one's first code, over its column. */
export const ALPHABET = { rangeCount: LISTED_CODES, ranges: LISTED_CODES + 4, columnBits: 8 } as const;

export function alphabetTable({ listed, starts, symbols }: Alphabet): Uint8Array {
  const ranges = starts
    .map((start, range) => (start << ALPHABET.columnBits) | (MOVE_BYTES * symbols[range]))
    .slice(starts.findLastIndex((start) => start <= LISTED_CODES));
  const columns = new Uint8Array(listed).map((symbol) => MOVE_BYTES * symbol);
  return Buffer.concat([columns, new Uint8Array(Int32Array.from([ranges.length, ...ranges]).buffer)]);
}

/** A move is the offset of the next state's row, or an outcome, plus `ACCEPTS` if a match ends before the symbol. */
export const ACCEPTS = 1;
/** The outcomes: no match can follow, or the table had no room for the state. */
export const [DEAD, UNDECIDED] = [0, 2];
const MOST_STATES = 512;
const MOST_TABLE_BYTES = 1 << 16;
/** Tables are made on the coordinator's thread, and each move may visit every place of the pattern. */
const MOST_VISITS = 1_000_000;

export interface StateTable {
  /** The first row has the state to start in after each symbol. Just before each other row lies its state's number. */
  readonly bytes: Uint8Array;
  readonly stateCount: number;
}

function tabulate(automaton: Automaton): StateTable {
  const symbols = [...automaton.alphabet.examples.keys()];
  const rowBytes = MOVE_BYTES * (symbols.length + 1);
  const affordable = MOST_VISITS / (automaton.placeCount * symbols.length);
  const mostStates = Math.min(MOST_STATES, Math.floor(MOST_TABLE_BYTES / rowBytes) - 1, affordable);
  const numbers = new Map<AutomatonState, number>();
  const rowOf = (state: AutomatonState): number => {
    if (state.places.length === 0) return DEAD;
    if (!numbers.has(state) && numbers.size < mostStates) numbers.set(state, numbers.size);
    const number = numbers.get(state);
    return number === undefined ? UNDECIDED : (number + 1) * rowBytes;
  };
  const moves = symbols.map((symbol) => rowOf(automaton.startAfter(symbol)));
  for (const [state, number] of numbers) {
    moves.push(number);
    for (const symbol of symbols) {
      const { accepts, to } = automaton.move(state, symbol);
      moves.push(rowOf(to) + (accepts ? ACCEPTS : 0));
    }
  }
  return { bytes: new Uint8Array(Uint16Array.from(moves).buffer), stateCount: numbers.size };
}

const tables = new WeakMap<Automaton, StateTable>();

export function stateTable(automaton: Automaton): StateTable {
  const table = tables.get(automaton) ?? tabulate(automaton);
  tables.set(automaton, table);
  return table;
}
