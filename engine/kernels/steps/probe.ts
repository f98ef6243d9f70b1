import { BOOLEAN } from '../../../core/types/sql-type.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import { SIZE_THRESHOLDS } from '../../../planner/physical/fast-paths.ts';
import { givesOnlySmallSide, type HashJoin, rereadsSmallSide } from '../../../planner/physical/operators.ts';
import type { Variable } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { asForm, boolDatum } from '../../values/datum.ts';
import type { Field } from '../../values/row-layout.ts';
import { passesAll } from '../expressions/conditionals.ts';
import { evaluateAs } from '../expressions/evaluate.ts';
import type { Lane, Row } from '../expressions/row.ts';
import type { Kernel } from '../kernel.ts';
import { type PipelineBuilder, writeLanes } from '../pipeline-builder.ts';
import { CACHED_BYTES, forEachStep, linksTo, prefetch } from '../prefetch.ts';
import type { HashMap } from '../stores/hash-map.ts';
import { evaluateKeys, type JoinIndex, lookaheadIn, NEXT_OFFSET } from '../stores/join-index.ts';
import { addSlotFilter } from './join-filter.ts';

/** A call returns after trying about this many pairs, so that a join that finds nothing can still be cancelled. */
export const PAIRS_PER_CALL = 200_000;
/** Remembering each dictionary entry's match pays if so many rows share one. */
const ROWS_PER_MEMO = 4;

/** Streams a pipeline's rows through a join's hash map. */
export function addProbe(pipeline: PipelineBuilder, join: HashJoin, map: HashMap): void {
  new Probe(pipeline, join, map).add();
}

/**
 * Chains are walked in rounds: every row tries its next entry, and those with more to try go on to the next round.
 * No step waits on the one before, or branches on what it found, so cache misses overlap. The rows that are still
 * walking are the whole state, which makes the kernel resumable between any two rounds.
 */
class Probe {
  /** The entry that a row matched, or 0. */
  private readonly entryLane: Lane = { width: 4 };
  /** For each row still walking: its index, and the entry to try. */
  private readonly walkers: number;
  private readonly walkingSlot: number;
  /** For each row that came in, an entry that it matched, or 0. */
  private readonly found: number;
  private readonly moreSlot: number;
  private readonly index: JoinIndex;
  private readonly keys: readonly Expr[];

  constructor(
    private readonly pipeline: PipelineBuilder,
    private readonly join: HashJoin,
    private readonly map: HashMap,
  ) {
    this.index = pipeline.decide((run) => map.contents(run).index);
    this.keys = join.keys.map(({ large }) => large);
    this.walkers = pipeline.vectorBuffer(8);
    this.found = pipeline.vectorBuffer(4);
    this.walkingSlot = pipeline.program.slot(4);
    this.moreSlot = pipeline.program.slot(4);
  }

  add(): void {
    const { pipeline, join, map } = this;
    if (this.addSlotted()) return;
    const entryOf = (row: Row): I32 => row.lane(this.entryLane);
    const watched = this.watched(entryOf);
    map.provideColumns(pipeline.columns, watched, false);
    if (join.keys.length === 0) pipeline.fanOuts.push((run) => map.contents(run).count);
    const oneMatchWillDo = ['semi', 'anti', 'mark'].includes(join.type) || pipeline.decide((run) => map.isUnique(run));
    if (givesOnlySmallSide(join)) this.addMarking();
    else if (oneMatchWillDo) this.addFirstMatch();
    else this.addAllMatches();
    if (this.keepsUnmatched) map.provideColumns(pipeline.columns, watched, true);
    if (join.mark) {
      const shape = { type: BOOLEAN, nullable: false };
      pipeline.columns.provide(join.mark, { shape, read: (row) => ({ datum: boolDatum(entryOf(row).ne(0)) }) });
    }
    if (rereadsSmallSide(join) || !oneMatchWillDo) pipeline.scan = undefined;
  }

  /** With a slotted index, a row needs no lane for its entry, which is found from its key wherever it is read. */
  private addSlotted(): boolean {
    const { pipeline, join, keys, keepsUnmatched } = this;
    const { slotOf } = this.index;
    if (!slotOf || (join.type !== 'inner' && join.type !== 'left')) return false;
    if (pipeline.columns.resolve(keys[0]).kind !== 'column') return false;
    if (!keepsUnmatched) addSlotFilter(pipeline, keys, this.map);
    const entryOf = (row: Row): I32 =>
      row.once(this.entryLane, () => row.f.let(keepsUnmatched ? this.headOf(row) : slotOf(row, keys)));
    this.map.provideColumns(pipeline.columns, this.watched(entryOf), keepsUnmatched);
    return true;
  }

  private watched(entryOf: (row: Row) => I32): (row: Row, field: Field) => I32 {
    return this.map.hasColumns && this.entriesAreFar ? this.pipeline.readsFar(entryOf) : entryOf;
  }

  private get keepsUnmatched(): boolean {
    return this.join.type === 'left' || this.join.type === 'full';
  }

  /** Each row gives one row at most, so the lanes are changed in place. */
  private addFirstMatch(): void {
    const { pipeline, join, map, entryLane } = this;
    const givesEntry = join.type === 'mark' || (join.type !== 'semi' && join.type !== 'anti' && map.hasColumns);
    const added = new Map(givesEntry ? [[entryLane, this.found]] : []);
    const matchOf = this.matchAtOnce();
    const generate = (k: Kernel, count: I32, resuming: I32): I32 => {
      const { f } = k;
      if (!matchOf) {
        const walking = this.start(k, count, resuming, join.residual.length === 0);
        this.walk(k, count, walking, i32(1), (_, index, entry, matches) => {
          f.store(k.frame.add(index.shl(2)), matches.select(entry, i32(0)), this.found);
          return matches;
        });
        f.store(k.addressOf(this.moreSlot), walking);
        f.if(walking, () => f.return(i32(0)));
      }
      const settle = (row: Row, index: I32): I32 => {
        const entry = row.once(entryLane, () =>
          f.let(matchOf ? matchOf(row) : load.i32(k.frame.add(index.shl(2)), this.found)),
        );
        if (rereadsSmallSide(join)) map.mark(k, entry, entry.ne(0));
        return join.type === 'anti' ? entry.isZero() : this.keepsUnmatched || join.mark ? i32(1) : entry.ne(0);
      };
      return pipeline.keepRows(k, count, settle, added);
    };
    pipeline.addSelection('probe', generate, { moreSlot: matchOf ? undefined : this.moreSlot });
    if (givesEntry) pipeline.addLane(entryLane, this.found);
  }

  /** How to find a row's first match, or 0, where that needs no rounds of walking. */
  private matchAtOnce(): ((row: Row) => I32) | undefined {
    const { pipeline, join, keys } = this;
    if (join.residual.length > 0) return undefined;
    if (this.index.chainsHaveOneKey) return (row) => this.headOf(row);
    const shape =
      keys.length === 1 && pipeline.uses('dictionary-memos') ? pipeline.columns.shapeOf(keys[0]) : undefined;
    const capacity = shape?.dictionary?.capacity;
    if (!capacity || (pipeline.uses(SIZE_THRESHOLDS) && capacity * ROWS_PER_MEMO > join.large.rows)) return undefined;
    // For each code and then for NULL, its match plus one, once that is known.
    const memos = pipeline.program.zeroedBuffer(4 * (capacity + 1));
    return (row) => {
      const { f, k } = row;
      const { datum, isNull } = evaluateAs(row, keys[0], shape);
      const code = asForm('int', datum).value.toI32();
      const memo = f.let(k.frame.add((isNull?.select(i32(capacity), code) ?? code).shl(2)));
      row.if(load.i32(memo, memos).isZero(), () => {
        const entry = f.variable(this.headOf(row));
        f.while(entry, (found) => {
          f.jumpIf(this.matches(row, entry), found);
          f.set(entry, load.i32(entry, NEXT_OFFSET));
        });
        f.store(memo, entry.add(1), memos);
      });
      return load.i32(memo, memos).sub(1);
    };
  }

  /** A row may give many, so they go to new lanes, as many at a time as fit. */
  private addAllMatches(): void {
    const { pipeline, join, map, entryLane, keepsUnmatched } = this;
    const into = pipeline.newLanes(entryLane);
    const generate = (k: Kernel, count: I32, resuming: I32): I32 => {
      const { f } = k;
      const written = f.variable(i32(0));
      const hasRoomFor = (rows: I32): I32 => written.add(rows).leU(pipeline.vectorRows);
      const walking = this.start(k, count, resuming);
      this.walk(k, count, walking, hasRoomFor(walking), (row, index, entry, matches) => {
        writeLanes(row, into, written);
        f.increment(written, matches);
        if (rereadsSmallSide(join)) map.mark(k, entry, matches);
        if (!keepsUnmatched) return;
        const found = f.let(k.frame.add(index.shl(2)));
        f.store(found, matches.select(entry, load.i32(found, this.found)), this.found);
      });
      const done = f.let(keepsUnmatched ? walking.isZero().and(hasRoomFor(count)) : walking.isZero());
      if (keepsUnmatched) {
        f.if(done, () =>
          pipeline.forEachRow(k, count, (row, index) => {
            row.once(entryLane, () => i32(0));
            writeLanes(row, into, written);
            f.increment(written, load.i32(k.frame.add(index.shl(2)), this.found).isZero());
          }),
        );
      }
      f.store(k.addressOf(this.moreSlot), done.isZero());
      return written;
    };
    pipeline.addStage('probe', generate, { into, moreSlot: this.moreSlot });
    pipeline.rowsBound *= Math.max(1, map.rowsBound);
    if (join.keys.length > 0) pipeline.fanOuts.push(join.rows / join.large.rows);
  }

  /** Marks the entries that have a match, and gives no rows. */
  private addMarking(): void {
    const { pipeline, join, map } = this;
    const generate = (k: Kernel, count: I32, resuming: I32): I32 => {
      const walking = this.start(k, count, resuming);
      this.walk(k, count, walking, i32(1), (_, __, entry, matches) => {
        // Whoever marked a match first goes on to mark the rest of its key's entries.
        const beaten = join.residual.length === 0 ? k.f.let(matches.and(map.isMarked(entry))) : undefined;
        map.mark(k, entry, matches);
        return beaten;
      });
      k.f.store(k.addressOf(this.moreSlot), walking);
      return i32(0);
    };
    pipeline.addStage('probe', generate, { moreSlot: this.moreSlot });
  }

  /**
   * Sets every row at the head of its chain, unless the kernel is resuming. Gives the number of rows walking. With
   * `triesHead`, a row that finds its keys at the head, as most do, has no need to walk.
   */
  private start(k: Kernel, count: I32, resuming: I32, triesHead = false): Variable<I32> {
    const { f } = k;
    const walking = f.variable(resuming.select(k.initial(this.walkingSlot), i32(0)));
    const setOff = (row: Row, index: I32): void => {
      const head = f.let(this.headOf(row));
      const matches = triesHead ? f.let(this.matches(row, head)) : undefined;
      const next = matches ? f.let(matches.select(i32(0), load.i32(head, NEXT_OFFSET))) : head;
      f.store(k.frame.add(index.shl(2)), matches?.select(head, i32(0)) ?? i32(0), this.found);
      this.putWalker(k, walking, index, next);
      f.increment(walking, next.ne(0));
    };
    const { columns } = this.pipeline;
    const followsHead = triesHead && this.entriesAreFar;
    const heads = lookaheadIn(columns, this.map.contents, 'heads', this.keys, followsHead);
    const ahead = heads && followsHead ? { ...heads, links: linksTo(this.map.keyFields) } : heads;
    f.if(resuming.isZero(), () => this.pipeline.forEachRow(k, count, setOff, ahead));
    return walking;
  }

  private get entriesAreFar(): boolean {
    const { contents, entryBytes } = this.map;
    return this.pipeline.decide((run) => contents(run).count * entryBytes > CACHED_BYTES);
  }

  /** Runs rounds while `mayGoOn`. A row stops walking at the end of its chain, or when `tried` gives 1. */
  private walk(
    k: Kernel,
    count: I32,
    walking: Variable<I32>,
    mayGoOn: I32,
    tried: (row: Row, index: I32, entry: I32, matches: I32) => I32 | undefined,
  ): void {
    const { f } = k;
    const rowAt = this.pipeline.rowReader(k, count);
    const { entriesAreFar } = this;
    const [toEntry, ...links] = linksTo(this.map.keyFields);
    const budget = f.variable(i32(PAIRS_PER_CALL));
    f.while(walking.ne(0).and(budget.gt(0)).and(mayGoOn), () => {
      const stillWalking = f.variable(i32(0));
      const tryNext = (place: I32): void => {
        const walker = f.let(k.frame.add(place.shl(3)));
        const index = f.let(load.i32(walker, this.walkers));
        const row = rowAt(index);
        const entry = row.once(this.entryLane, () => f.let(load.i32(walker, this.walkers + 4)));
        const stops = tried(row, index, entry, this.matches(row, entry));
        const next = f.let(this.index.nextAfter?.(row, entry) ?? load.i32(entry, NEXT_OFFSET));
        this.putWalker(k, stillWalking, index, next);
        f.increment(stillWalking, stops ? next.ne(0).and(stops.isZero()) : next.ne(0));
        k.endRow();
      };
      forEachStep(k, walking, (first, end) => {
        const entryAt = (place: I32): I32 => load.i32(k.frame.add(place.shl(3)), this.walkers + 4);
        if (entriesAreFar) prefetch(k, first, end, (place) => entryAt(place).add(toEntry), links);
        f.forRange(first, end, tryNext);
      });
      f.set(budget, budget.sub(walking));
      f.set(walking, stillWalking);
    });
    f.store(k.addressOf(this.walkingSlot), walking);
  }

  private putWalker(k: Kernel, place: I32, index: I32, entry: I32): void {
    const walker = k.f.let(k.frame.add(place.shl(3)));
    k.f.store(walker, index, this.walkers);
    k.f.store(walker, entry, this.walkers + 4);
  }

  private matches(row: Row, entry: I32): I32 {
    const { f, columns } = row;
    const { residual } = this.join;
    const matches = f.variable(
      this.index.chainsHaveOneKey ? i32(1) : this.map.hasKeys(f, entry, evaluateKeys(row, this.keys)),
    );
    if (residual.length === 0) return matches;
    if (residual.every((condition) => columns.isCheap(condition)))
      f.set(matches, matches.and(passesAll(row, residual)));
    else row.if(matches, () => f.set(matches, passesAll(row, residual)));
    return matches;
  }

  private headOf(row: Row): I32 {
    return this.index.headOf(row, this.keys);
  }
}
