import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { type Routine, routine } from '../../../wasm/routine.ts';
import { I32, i32 } from '../../../wasm/scalars.ts';
import { EDGE } from './alphabet.ts';
import { ACCEPTS, ALPHABET, DEAD, MOVE_BYTES, UNDECIDED } from './tables.ts';

// The loops that run an automaton's table over UTF-8. Each reads a character at most a fixed number of times.

/** In place of an address: there is no match, the table cannot tell, or there is a match somewhere. */
export const [NOT_FOUND, GAVE_UP, FOUND] = [0, 1, 2];

/** The column and the length of a character of three or four bytes, by a binary search of the alphabet's ranges. */
const readLongCharacter = routine('readLongCharacter', [I32, I32], [I32, I32], (f, alphabet, address) => {
  const bitsAt = (offset: number): I32 => load.u8(address, offset).and(0x3f);
  const hasFour = f.let(load.u8(address).geU(0xf0));
  const firstThree = f.let(load.u8(address).and(0x0f).shl(12).or(bitsAt(1).shl(6)).or(bitsAt(2)));
  const code = f.let(hasFour.select(firstThree.shl(6).or(bitsAt(3)), firstThree));
  const [range, count] = [
    f.variable(alphabet.add(ALPHABET.ranges)),
    f.variable(load.i32(alphabet, ALPHABET.rangeCount)),
  ];
  f.while(count.gtU(1), () => {
    const half = f.let(count.shrU(1));
    const middle = f.let(range.add(half.shl(2)));
    f.set(range, load.i32(middle).shrU(ALPHABET.columnBits).leU(code).select<I32>(middle, range));
    f.set(count, count.sub(half));
  });
  f.return(load.u8(range), hasFour.add(3));
});

/** A character's column, and the address on its far side. */
interface Step {
  readonly column: I32;
  readonly next: I32;
}

/** Reads a text's characters as columns. Past either end it gives the edge. */
export class Reader {
  constructor(
    private readonly f: FunctionBuilder,
    private readonly alphabet: I32,
    private readonly start: I32,
    private readonly end: I32,
  ) {}

  after(position: I32): Step {
    const { f, alphabet } = this;
    const byte = f.let(load.u8(position));
    const [column, next] = [f.variable(load.u8(alphabet.add(byte))), f.variable(position.add(1))];
    f.if(byte.geU(0x80).or(position.eq(this.end)), () =>
      f.block((done) => {
        f.set(column, i32(EDGE));
        f.jumpIf(position.eq(this.end), done);
        f.if(byte.ltU(0xe0), () => {
          f.set(column, load.u8(alphabet.add(byte.and(0x1f).shl(6).or(load.u8(position, 1).and(0x3f)))));
          f.increment(next);
          f.jump(done);
        });
        const [found, length] = f.call(readLongCharacter, alphabet, position);
        f.set(column, found);
        f.set(next, position.add(length));
      }),
    );
    return { column, next };
  }

  before(position: I32): Step {
    const { f } = this;
    const isEdge = f.let(position.eq(this.start));
    const byte = f.let(load.u8(position.sub(isEdge.isZero())));
    const [column, next] = [f.variable(load.u8(this.alphabet.add(byte))), f.variable(position.sub(1))];
    f.if(byte.geU(0x80).or(isEdge), () =>
      f.if(
        isEdge,
        () => f.set(column, i32(EDGE)),
        () => {
          f.while(load.u8(next).and(0xc0).eq(0x80), () => f.increment(next, -1));
          f.set(column, this.after(next).column);
        },
      ),
    );
    return { column, next };
  }
}

const moveOf = (table: I32, row: I32 | number, column: I32): I32 => load.u16(table.add(column).add(row));
const rowAfter = (move: I32): I32 => move.and(~ACCEPTS);
const startRow = (table: I32, column: I32): I32 => moveOf(table, 0, column);

/** Every scan takes these first: the alphabet, the start and end of the text, and the automaton's table. */
type Scan<Others extends I32[], Results extends I32[]> = Routine<[I32, I32, I32, I32, ...Others], Results>;
const COMMON = [I32, I32, I32, I32] as const;

/** Gives `FOUND` as soon as any match ends. */
export const findAny: Scan<[], [I32]> = routine('findAny', [...COMMON], [I32], (f, alphabet, start, end, table) => {
  const reader = new Reader(f, alphabet, start, end);
  const [position, row] = [f.variable(start), f.variable(startRow(table, i32(EDGE)))];
  f.loop((again) => {
    const { column, next } = reader.after(position);
    f.set(row, moveOf(table, row, column));
    f.if(row.and(ACCEPTS), () => f.return(i32(FOUND)));
    f.set(position, next);
    f.jumpIf(row.gtU(UNDECIDED), again);
  });
  f.return(row.eq(DEAD).select(i32(NOT_FOUND), i32(GAVE_UP)));
});

/**
 * The start and end of the first match that starts between `from` and `lastStart`. The `trail` is that of matcher.ts:
 * for each `stride` bytes of the text, as many bytes with a bit for each state that a scan has had there.
 */
export const findMatch: Scan<[I32, I32, I32, I32, I32], [I32, I32]> = routine(
  'findMatch',
  [...COMMON, I32, I32, I32, I32, I32],
  [I32, I32],
  (f, alphabet, start, end, table, from, lastStart, takesShortest, trail, stride) => {
    const reader = new Reader(f, alphabet, start, end);
    const checkpointOf = (position: I32): I32 => position.sub(start).and(i32(0).sub(stride));
    const isNewAt = (position: I32, row: I32): I32 => {
      const state = f.let(load.u16(table.add(row).sub(MOVE_BYTES)));
      const address = f.let(trail.add(checkpointOf(position)).add(state.shrU(3)));
      const [bits, bit] = [f.let(load.u8(address)), f.let(i32(1).shl(state.and(7)))];
      f.storeNarrow(1, address, bits.or(bit));
      return bits.and(bit).isZero();
    };
    const [candidate, columnBefore] = [f.variable(from), f.variable(reader.before(from).column)];
    const tryCandidate = (firstMove: I32, second: I32): void => {
      const [position, next, move] = [f.variable<I32>(candidate), f.variable(second), f.variable(firstMove)];
      const matchEnd = f.variable(i32(NOT_FOUND));
      f.block((stop) =>
        f.loop((again) => {
          f.set(matchEnd, move.and(ACCEPTS).select<I32>(position, matchEnd));
          f.jumpIf(move.and(takesShortest), stop);
          const row = f.let(rowAfter(move));
          f.if(row.leU(UNDECIDED), () => {
            f.jumpIf(row.eq(DEAD), stop);
            f.return(i32(GAVE_UP), i32(GAVE_UP));
          });
          f.if(position.sub(start).xor(next.sub(start)).geU(stride), () => f.jumpIf(isNewAt(next, row).isZero(), stop));
          f.set(position, next);
          const step = reader.after(position);
          f.set(move, moveOf(table, row, step.column));
          f.set(next, step.next);
          f.jump(again);
        }),
      );
      f.if(matchEnd, () => f.return(candidate, matchEnd));
    };
    f.while(candidate.leU(lastStart), () => {
      const { column, next } = reader.after(candidate);
      const move = f.let(moveOf(table, startRow(table, columnBefore), column));
      f.if(move.ne(DEAD), () => tryCandidate(move, next));
      f.set(candidate, next);
      f.set(columnBefore, column);
    });
    f.return(i32(NOT_FOUND), i32(NOT_FOUND));
  },
);

/**
 * The first and the last end, up to `limit`, of a match that starts at `from`. Between them, each character's byte in
 * `marks` says whether one ends before it.
 */
export const markEnds: Scan<[I32, I32, I32], [I32, I32]> = routine(
  'markEnds',
  [...COMMON, I32, I32, I32],
  [I32, I32],
  (f, alphabet, start, end, table, from, limit, marks) => {
    const reader = new Reader(f, alphabet, start, end);
    const [position, row] = [f.variable(from), f.variable(startRow(table, reader.before(from).column))];
    const [first, last] = [f.variable(i32(NOT_FOUND)), f.variable(i32(NOT_FOUND))];
    f.loop((again) => {
      const { column, next } = reader.after(position);
      const move = f.let(moveOf(table, row, column));
      f.storeNarrow(1, marks.add(position.sub(start)), move.and(ACCEPTS));
      f.set(last, move.and(ACCEPTS).select<I32>(position, last));
      f.set(first, first.select<I32>(first, last));
      f.set(row, rowAfter(move));
      f.set(position, next);
      f.jumpIf(row.gtU(UNDECIDED).and(position.leU(limit)), again);
    });
    f.if(row.eq(UNDECIDED), () => f.return(i32(GAVE_UP), i32(GAVE_UP)));
    f.return(first, last);
  },
);

/**
 * Chooses among the ends that `markEnds` found for a left part: the last or else the first from which the right part,
 * whose reversed automaton this takes, matches up to `limit`. There is one.
 */
export const chooseEnd: Scan<[I32, I32, I32, I32, I32], [I32]> = routine(
  'chooseEnd',
  [...COMMON, I32, I32, I32, I32, I32],
  [I32],
  (f, alphabet, start, end, table, first, last, limit, marks, takesShortest) => {
    const reader = new Reader(f, alphabet, start, end);
    const [position, row] = [f.variable(limit), f.variable(startRow(table, reader.after(limit).column))];
    const chosen = f.variable(first);
    f.loop((again) => {
      const { column, next } = reader.before(position);
      const move = f.let(moveOf(table, row, column));
      f.if(position.leU(last), () => {
        f.if(move.and(load.u8(marks.add(position.sub(start)))), () => {
          f.if(takesShortest.isZero(), () => f.return(position));
          f.set(chosen, position);
        });
        f.if(position.eq(first), () => f.return(chosen));
      });
      f.set(row, rowAfter(move));
      f.set(position, next);
      f.jumpIf(row.gtU(UNDECIDED), again);
    });
    f.return(row.eq(DEAD).select<I32>(chosen, i32(GAVE_UP)));
  },
);
