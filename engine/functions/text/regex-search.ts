import type { FunctionBuilder, Label, Variable } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32, i64 } from '../../../wasm/scalars.ts';
import { allowInterruptIfLong } from '../../kernels/interrupts.ts';
import { bytesDatum } from '../../values/datum.ts';
import type { Emitter } from '../definition.ts';
import { DETAIL, type Moves, STATE_BITS } from './regex-moves.ts';
import { END_COLUMN, FIRST_STATE, MATCH, NO_MATCH, UNDECIDED } from './regex-table.ts';
import { afterCharacter, type Bytes } from './utf8.ts';

/** A search needs some words of room for each byte, so a longer text is left to the host. */
const LONGEST_TEXT = 1 << 16;
const ROW_BYTES = 256 * 4;
const NOWHERE = -1;

/** A group's text. It is empty and NULL if the group took no part in the match. */
export type Group = Bytes & { readonly isNull: I32 };

/**
 * Finds matches and their groups by backtracking. A state that is reached again at the same place can lead to nothing
 * new, and is not tried again, so finding all of a text's matches takes time that is linear in its length.
 */
export class Search {
  private readonly f: FunctionBuilder;
  private readonly rowZero: I32;
  private readonly details: I32;
  private readonly starts: I32;
  /** For each place in the text, a bit for each state. */
  private readonly tried: I32;
  private readonly triedBytes: number;
  /** The moves that are yet to be tried, each with its place and the edges as they were. */
  private readonly stack: I32;
  /** The starts and ends of the groups, by the numbers of their bits in a move's detail. */
  private readonly edgeBits: readonly number[];
  /** Places in the text: the best match so far, and then its edges. */
  private readonly start: Variable<I32>;
  private readonly end: Variable<I32>;
  private readonly edges: readonly Variable<I32>[];

  /** It follows only the groups that are wanted, and gives up where `moves` cannot tell characters apart. */
  constructor(
    emitter: Emitter,
    private readonly moves: Moves,
    private readonly text: Bytes,
    wanted: readonly number[],
    private readonly giveUp: Label,
  ) {
    const { f } = emitter;
    this.f = f;
    f.jumpIf(text.length.gtU(LONGEST_TEXT), giveUp);
    allowInterruptIfLong(f, text.length);
    this.rowZero = f.let(emitter.constantBytes(moves.rows).sub(FIRST_STATE * ROW_BYTES));
    this.details = f.let(emitter.constantBytes(moves.details));
    this.starts = f.let(emitter.constantBytes(moves.starts));
    this.edgeBits = [...new Set(wanted)].flatMap((group) => (group > 0 ? [2 * group, 2 * group + 1] : []));
    [this.start, this.end] = [f.variable(i32(0)), f.variable(i32(0))];
    this.edges = this.edgeBits.map(() => f.variable(i32(NOWHERE)));
    const places = f.let(text.length.add(1));
    this.triedBytes = Math.ceil(moves.stateCount / 8);
    this.tried = f.let(emitter.allocate(places.mul(this.triedBytes)));
    f.forRange(0, places.mul(this.triedBytes), (offset) => f.store(this.tried.add(offset), i64(0)), 8);
    this.stack = f.let(emitter.allocate(places.mul(4 * (2 + this.edges.length))));
  }

  /** Visits the matches in order, until a jump to `stop`. */
  forEachMatch(visit: (stop: Label) => void): void {
    const { f, text, start, end } = this;
    f.while(start.leU(this.moves.isAnchored ? 0 : text.length), (stop) => {
      this.matchAtStart();
      f.if(end.ne(NOWHERE), () => visit(stop));
      const next = start
        .ltU(text.length)
        .select(afterCharacter(text.address.add(start)).sub(text.address), start.add(1));
      f.set(start, end.max(next));
    });
  }

  /** Of the match being visited. Group 0 is the whole of it. */
  group(number: number): Group {
    const index = this.edgeBits.indexOf(2 * number);
    const [from, to] = number === 0 ? [this.start, this.end] : this.edges.slice(index);
    return { ...bytesDatum(this.text.address.add(from.max(0)), to.sub(from)), isNull: from.eq(NOWHERE) };
  }

  private matchAtStart(): void {
    const { f, text, start, end } = this;
    const [place, top] = [f.variable<I32>(start), f.variable(this.stack)];
    const edges = this.edgeBits.map(() => f.variable(i32(NOWHERE)));
    const before = f.variable(i32(END_COLUMN));
    f.if(start, () => f.set(before, load.u8(text.address.add(start).sub(1))));
    const move = f.variable(this.firstMove(load.u8(this.starts.add(before)), place));

    const followDetail = (): void => {
      const detail = f.let(this.details.add(move.shrU(STATE_BITS).mul(DETAIL.bytes)));
      const [alternative, passed] = [DETAIL.alternative, DETAIL.edges].map((field) => f.let(load.i32(detail, field)));
      f.if(alternative.ne(NO_MATCH), () => {
        for (const [index, word] of [alternative, place, ...edges].entries()) f.store(top, word, 4 * index);
        f.increment(top, 4 * (2 + edges.length));
      });
      for (const [index, edge] of edges.entries())
        f.set(edge, passed.and(1 << this.edgeBits[index]).select<I32>(place, edge));
    };
    const keepMatch = (done: Label): void => {
      f.set(end, place);
      for (const [index, edge] of edges.entries()) f.set(this.edges[index], edge);
      f.jumpIf(this.moves.takesLongest ? place.eq(text.length) : i32(1), done);
    };
    const backtrack = (): void => {
      f.increment(top, -4 * (2 + edges.length));
      for (const [index, word] of [move, place, ...edges].entries()) f.set(word, load.i32(top, 4 * index));
    };

    f.set(end, i32(NOWHERE));
    f.block((done) =>
      f.loop((again) => {
        f.if(move.shrU(STATE_BITS), followDetail);
        const state = f.let(move.and((1 << STATE_BITS) - 1));
        f.if(state.geU(FIRST_STATE), () => {
          f.increment(place);
          f.set(move, this.firstMove(state, place));
          f.jumpIf(this.isFirstTry(state, place), again);
        });
        f.jumpIf(state.eq(UNDECIDED), this.giveUp);
        f.if(state.eq(MATCH).and(place.gt(end)), () => keepMatch(done));
        f.jumpIf(top.eq(this.stack), done);
        backtrack();
        f.jump(again);
      }),
    );
  }

  private firstMove(state: I32, place: I32): I32 {
    const { address, length } = this.text;
    const column = place.ltU(length).select(load.u8(address.add(place)), i32(END_COLUMN));
    return load.i32(this.rowZero.add(column.mul(4)).add(state.mul(ROW_BYTES)));
  }

  /** Notes that the state has now been tried at the place. */
  private isFirstTry(state: I32, place: I32): I32 {
    const { f } = this;
    const address = f.let(this.tried.add(place.mul(this.triedBytes)).add(state.shrU(3)));
    const [bits, bit] = [f.let(load.u8(address)), f.let(i32(1).shl(state.and(7)))];
    f.storeNarrow(1, address, bits.or(bit));
    return bits.and(bit).isZero();
  }
}
