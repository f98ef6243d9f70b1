import { BOOLEAN } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { type Range, rangeUnion } from '../../../core/types/value.ts';
import { literal } from '../../../planner/logical/expr.ts';
import type { HashJoin } from '../../../planner/physical/operators.ts';
import { givesOnlySmallSide, rereadsSmallSide } from '../../../planner/physical/operators.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, type I64, i32 } from '../../../wasm/scalars.ts';
import type { Arena } from '../../runtime/arena.ts';
import { allTrue, equal, indistinct, type Key } from '../../values/compare.ts';
import { asForm, boolDatum, INT64 } from '../../values/datum.ts';
import { readValue } from '../../values/host-value.ts';
import { type Field, loadField, RowLayout } from '../../values/row-layout.ts';
import { anyNull, decoded, storedForm, unlessNull } from '../../values/shape.ts';
import type { Columns } from '../expressions/columns.ts';
import { evaluate } from '../expressions/evaluate.ts';
import type { Row } from '../expressions/row.ts';
import type { Kernel } from '../kernel.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { Run } from '../run.ts';
import { countRows } from '../segments.ts';
import { DenseIndex } from './dense-index.ts';
import { HashIndex } from './hash-index.ts';
import { type JoinContents, type JoinEntries, NO_BLOCK } from './join-index.ts';
import { RangeIndex } from './range-index.ts';
import { type Collector, type Feed, Store, type StoredValue, segmentsIn, storeValues, type Tasks } from './store.ts';

const NO_KEYS: Range = { min: INT64.max, max: INT64.min };

/**
 * A join's small side. Threads first append its rows as entries; then, with their number and their keys' range known
 * exactly, an index is chosen and sized, and the entries are linked into it.
 */
export class HashMap extends Store<JoinContents> implements JoinEntries {
  readonly entryBytes: number;
  readonly rowsBound: number;
  readonly keyDomain: Range | undefined;
  readonly mayBuildAlone: boolean;
  private readonly keys: readonly StoredValue[];
  private readonly values: StoredValue[];
  private readonly fields: readonly Field[];
  private readonly markOffset: number;
  private readonly hashed: HashIndex;
  /** In the order of preference. */
  private readonly dense: DenseIndex[] = [];
  private readonly ranged: RangeIndex | undefined;

  constructor(
    readonly join: HashJoin,
    feed: Feed,
  ) {
    super();
    const layout = new RowLayout();
    layout.reserve(4);
    // The large side's dictionary is not known yet, so keys are compared by their text.
    this.keys = join.keys.map(({ small }) => ({ expr: small, field: layout.add(decoded(feed.shapeOf(small))) }));
    this.values = [...this.keys];
    this.fields = join.smallColumns.map((column) => {
      const shape = feed.shapeOf(column);
      const key = this.keys.find(({ expr }) => expr.kind === 'column' && expr.id === column.id);
      if (key && !shape.dictionary) return key.field;
      const field = layout.add(shape);
      this.values.push({ expr: column, field });
      return field;
    });
    this.ranged = join.range && new RangeIndex(this, join.range, layout);
    this.markOffset = layout.reserve(rereadsSmallSide(join) ? 1 : 0);
    this.entryBytes = layout.size;
    this.rowsBound = feed.rowsBound;
    const shape = join.keys.length === 1 && !join.keys[0].nullSafe ? this.keys[0].field.shape : undefined;
    this.keyDomain = shape && storedForm(shape) === 'int' ? shape.range : undefined;
    this.mayBuildAlone = feed.uses('lone-index');
    this.hashed = new HashIndex(this);
    if (!feed.uses('dense-joins')) return;
    if (feed.uses('slotted-joins')) this.dense.push(new DenseIndex(this, 'slotted'));
    if (feed.uses('direct-joins')) this.dense.push(new DenseIndex(this, 'direct'));
    this.dense.push(new DenseIndex(this, 'ranked'));
  }

  empty(arena: Arena): JoinContents {
    const keyRange = this.keyDomain && NO_KEYS;
    const tables = { indexed: NO_KEYS, heads: NO_BLOCK, filter: NO_BLOCK, ranks: NO_BLOCK };
    return { arena, segments: [], count: 0, keyRange, distinctKeys: undefined, index: this.hashed, ...tables };
  }

  get keyFields(): Field[] {
    return this.keys.map(({ field }) => field);
  }

  get hasColumns(): boolean {
    return this.fields.length > 0;
  }

  /** The values of each key, entry by entry. */
  keyValues(run: Run): Value[][] {
    const entries = this.contents(run).segments.flatMap(({ address, count }) =>
      Array.from({ length: count }, (_, entry) => address + entry * this.entryBytes),
    );
    return this.keyFields.map(({ format }) => entries.map((entry) => readValue(run.heap, format, entry)));
  }

  /** Whether no large row can have two matches. */
  isUnique(run: Run): boolean {
    const { count, distinctKeys } = this.contents(run);
    return this.join.unique || count <= 1 || distinctKeys === count;
  }

  attach(pipeline: PipelineBuilder): Collector {
    const { arena, entryBytes } = this;
    const { program } = pipeline;
    const region = program.region({ kind: 'entries', arena, entryBytes, partitions: 1, ordered: false });
    const boundSlots = [program.slot(8, NO_KEYS.min), program.slot(8, NO_KEYS.max)];
    pipeline.addStage('build', (k, count) => {
      const { f } = k;
      const [least, greatest] = boundSlots.map((slot) => f.variable(load.i64(k.addressOf(slot))));
      pipeline.forEachRow(k, count, (row) => {
        const entry = k.take(region, i32(entryBytes));
        storeValues(row, arena, entry, this.values);
        this.ranged?.writeLimits(row, entry);
        if (rereadsSmallSide(this.join)) f.storeNarrow(1, entry, i32(0), this.markOffset);
        if (!this.keyDomain) return;
        const { datum, isNull } = evaluate(row, this.keys[0].expr);
        const key = asForm('int', datum).value;
        f.set(least, unlessNull(isNull, key.lt(least)).select<I64>(key, least));
        f.set(greatest, unlessNull(isNull, key.gt(greatest)).select<I64>(key, greatest));
      });
      f.store(k.addressOf(boundSlots[0]), least);
      f.store(k.addressOf(boundSlots[1]), greatest);
      return count;
    });
    return (run, outputs) => {
      const contents = this.contents(run);
      for (const segment of segmentsIn(outputs, region)) contents.segments.push(segment);
      for (const { frame } of outputs) {
        const [min, max] = boundSlots.map((slot) => run.heap.view.getBigInt64(frame + slot, true));
        contents.keyRange &&= rangeUnion(contents.keyRange, { min, max });
      }
    };
  }

  override finish(run: Run): Iterable<Tasks> {
    const contents = this.contents(run);
    contents.count = countRows(contents.segments);
    contents.index = this.dense.find((index) => index.suits(contents)) ?? this.hashed;
    if (this.ranged && contents.count > 0) contents.index = this.ranged;
    return contents.index.build(contents, run);
  }

  /** Reads the entries once they are marked: those that the join keeps, with NULLs for the large side. */
  open(pipeline: PipelineBuilder): void {
    const { join } = this;
    const { columns } = pipeline;
    const entryOf = pipeline.readSegments((run) => this.contents(run).segments, this.entryBytes, this.rowsBound);
    this.provideColumns(columns, entryOf, false);
    if (!givesOnlySmallSide(join))
      for (const column of join.largeColumns) columns.define(column, literal(null, column.type));
    const isMarked = (row: Row): I32 => this.isMarked(entryOf(row));
    if (join.mark) {
      const shape = { type: BOOLEAN, nullable: false };
      columns.provide(join.mark, { shape, read: (row) => ({ datum: boolDatum(row.f.let(isMarked(row))) }) });
    } else {
      pipeline.addFilter('marks', (row) => (join.type === 'rightSemi' ? isMarked(row) : isMarked(row).isZero()));
    }
  }

  /** With `mayBeAbsent`, entry 0 stands for a row of NULLs. */
  provideColumns(columns: Columns, entryOf: (row: Row, field: Field) => I32, mayBeAbsent: boolean): void {
    for (const [index, column] of this.join.smallColumns.entries()) {
      const field = this.fields[index];
      columns.provide(column, {
        shape: mayBeAbsent ? { ...field.shape, nullable: true } : field.shape,
        read: (row) => {
          const entry = entryOf(row, field);
          const { datum, isNull } = loadField(row.f, field, entry);
          return { datum, isNull: isNull ?? (mayBeAbsent ? entry.isZero() : undefined) };
        },
      });
    }
  }

  keysAt(f: FunctionBuilder, entry: I32): Key[] {
    return this.keyFields.map((field) => ({ ...loadField(f, field, entry), type: field.shape.type }));
  }

  hasUnmatchableKey(keys: readonly Key[]): I32 | undefined {
    return anyNull(keys.filter((_, index) => !this.join.keys[index].nullSafe));
  }

  /** Neither side's keys may be unmatchable. */
  hasKeys(f: FunctionBuilder, entry: I32, keys: readonly Key[]): I32 {
    const matches = (own: Key, index: number): I32 =>
      this.join.keys[index].nullSafe
        ? indistinct(f, own.type, own, keys[index])
        : equal(f, own.type, own.datum, keys[index].datum);
    return allTrue(this.keysAt(f, entry).map(matches));
  }

  isMarked(entry: I32): I32 {
    return load.u8(entry, this.markOffset);
  }

  /** Writes only to an unmarked entry, so that threads do not fight over its cache line, and does not branch. */
  mark(k: Kernel, entry: I32, matches: I32): void {
    const elsewhere = k.addressOf(k.program.slot(1));
    const target = matches.gtU(this.isMarked(entry)).select(entry.add(this.markOffset), elsewhere);
    k.f.storeNarrow(1, target, i32(1));
  }
}
