import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, type I64, i32 } from '../../../wasm/scalars.ts';
import type { State } from '../../aggregates/definition.ts';
import { stateAt } from '../../aggregates/group-state.ts';
import type { Arena } from '../../runtime/arena.ts';
import { CURSOR, DIRECTORY, type Segment } from '../../runtime/work.ts';
import { allTrue, hashOf, highHalf, indistinct, type Key } from '../../values/compare.ts';
import { asForm } from '../../values/datum.ts';
import { type Field, loadField, RowLayout, storeField } from '../../values/row-layout.ts';
import { evaluateAs } from '../expressions/evaluate.ts';
import type { Row } from '../expressions/row.ts';
import type { Kernel } from '../kernel.ts';
import { type PipelineBuilder, ROW_LANE, type SourceRows } from '../pipeline-builder.ts';
import { CACHED_BYTES, linksTo, prefetch, STEP_ROWS } from '../prefetch.ts';
import type { Region } from '../program.ts';
import type { Run } from '../run.ts';
import { countRows, cutSegments } from '../segments.ts';
import type { GroupTablePlan } from './aggregation.ts';
import { type Collector, type Contents, provideField, Store, segmentsIn } from './store.ts';

const HASH_OFFSET = 0;
/** A directory's slot holds a group's hash, and then the group's address or 0. */
const SLOT_ENTRY = 4;
/** So few rows are merged faster by one thread. */
const UNPARTITIONED_ROWS = 32_768;
/** Smaller partitions are merged a little faster, but writing to many at once costs more than that saves. */
const GROUPS_PER_PARTITION = 65_536;
const PARTITION_BITS = { least: 5, most: 8 };
/** No directory that stays in a cache holds so many. */
const MANY_GROUPS = 2 ** 18;

interface Groups extends Contents {
  readonly partitions: readonly Segment[][];
  /** Groups that are known to have no twin. */
  readonly complete: Segment[];
}

interface Directory {
  readonly slots: I32;
  readonly mask: I32;
  /** All ones; or 0, and then a slot that holds another group is taken over, with no branch to mispredict. */
  readonly probes: I32;
}

/**
 * Groups with any keys. A thread finds its groups through a directory that stays small enough for the cache: when it
 * is full it is emptied, and a key that comes again gets a second group. Groups are written to partitions by hash,
 * and the reader of a partition merges those with equal keys.
 */
export class HashedGroups extends Store<Groups> {
  private readonly keyFields: readonly Field[];
  private readonly stateOffset: number;
  private readonly entryBytes: number;
  private readonly partitionBits: number;
  private readonly expectsMany: boolean;

  constructor(
    private readonly grouping: GroupTablePlan,
    /** The rows come in the order of their one key. */
    private readonly inRuns: boolean,
  ) {
    super();
    const layout = new RowLayout();
    layout.reserve(4);
    this.keyFields = grouping.keyShapes.map((shape) => layout.add(shape));
    this.stateOffset = layout.reserve(grouping.state.bytes);
    this.entryBytes = layout.size;
    const expected = Math.min(grouping.aggregate.rows, grouping.rowsBound);
    const wantedBits = Math.ceil(Math.log2(expected / GROUPS_PER_PARTITION));
    const bits = Math.min(Math.max(wantedBits, PARTITION_BITS.least), PARTITION_BITS.most);
    this.expectsMany = expected > MANY_GROUPS;
    this.partitionBits = inRuns || grouping.rowsBound <= UNPARTITIONED_ROWS ? 0 : bits;
  }

  empty(arena: Arena): Groups {
    return { arena, partitions: Array.from({ length: 1 << this.partitionBits }, () => []), complete: [] };
  }

  attach(pipeline: PipelineBuilder): Collector {
    const { arena, entryBytes } = this;
    const entries = (partitions: number): Region =>
      pipeline.program.region({ kind: 'entries', arena, entryBytes, partitions, ordered: false });
    const runs = this.inRuns ? entries(1) : undefined;
    if (runs) this.addRuns(pipeline, runs);
    else if (this.grouping.state.bytes === 0 && this.keyFields.length === 1) this.dropRepeatedBlanks(pipeline);
    const partitioned = entries(1 << this.partitionBits);
    this.addHashing(pipeline, partitioned);
    return (run, outputs) => {
      const { partitions, complete } = this.contents(run);
      for (const { partition, address, count } of segmentsIn(outputs, partitioned)) {
        partitions[partition].push({ address, count });
      }
      if (runs) for (const segment of segmentsIn(outputs, runs)) complete.push(segment);
    };
  }

  /** The groups can be read only once, since they are merged in place. */
  open(pipeline: PipelineBuilder): void {
    const { entryBytes } = this;
    const baseSlot = pipeline.program.slot(4);
    const mergeKernel = pipeline.program.kernel('mergeGroups', 5, (k, first, count, slots, mask, list) =>
      this.merge(k, first, count, { slots, mask, probes: i32(-1) }, list),
    );
    const source = (run: Run): SourceRows => {
      const { partitions, complete } = this.contents(run);
      return {
        count: countRows(partitions.flat()) + countRows(complete),
        cut: (morselRows) => {
          const morsels = [
            ...partitions.filter((segments) => segments.length > 0).map((segments) => ({ segments, complete: false })),
            ...cutSegments(complete, entryBytes, morselRows).map((segment) => ({
              segments: [segment],
              complete: true,
            })),
          ];
          return {
            work: { kind: 'partitions', morsels, mergeKernel, entryBytes, baseSlot },
            morselCount: morsels.length,
          };
        },
      };
    };
    pipeline.readFrom(source, this.grouping.rowsBound);
    const entryOf = (row: Row): I32 =>
      row.once(this, () => row.f.let(load.i32(row.k.initial(baseSlot).add(row.lane(ROW_LANE).shl(2)))));
    for (const [index, key] of this.grouping.aggregate.keys.entries()) {
      provideField(pipeline.columns, key, this.keyFields[index], entryOf);
    }
    this.grouping.provideCalls(pipeline, (row) => this.stateOf(row.f, entryOf(row)));
  }

  /**
   * Goes a step of rows at a time, in short loops whose cache misses overlap: hash the keys, guess each row's group
   * from the directory without a branch, list the rows whose guess is wrong, search for those, and then update all
   * the groups.
   */
  private addHashing(pipeline: PipelineBuilder, groups: Region): void {
    const { program } = pipeline;
    const region = program.region({ kind: 'directory', expectsMany: this.expectsMany });
    // Each is laid out as the start of a group, with its guess in place of the state.
    const [lookupBytes, guessOffset] = [(this.stateOffset + 7) & ~3, this.stateOffset];
    const lookups = program.buffer(STEP_ROWS * lookupBytes);
    pipeline.addStage('aggregate', (k, count) => {
      const { f } = k;
      const cursor = f.let(k.addressOf(region.slot));
      const fields = [DIRECTORY.slots, DIRECTORY.mask, DIRECTORY.room, DIRECTORY.probes];
      const variables = fields.map((field) => f.variable(load.i32(cursor, field)));
      const [slots, mask, room, probes] = variables;
      const directory = { slots, mask, probes };
      const rowAt = pipeline.rowReader(k, count);
      const misses = f.let(k.addressOf(program.buffer(4 * STEP_ROWS)));
      pipeline.forEachStep(k, count, rowAt, (first, end) => {
        f.if(room.lt(end.sub(first)), () => {
          k.refill(region, load.i32(cursor, DIRECTORY.rows).add(first));
          for (const [index, field] of fields.entries()) f.set(variables[index], load.i32(cursor, field));
        });
        const origin = f.let(k.frame.add(lookups).sub(first.mul(lookupBytes)));
        const lookupOf = (index: I32): I32 => f.let(origin.add(index.mul(lookupBytes)));
        f.forRange(first, end, (index) => {
          const [lookup, keys] = [lookupOf(index), this.keysOf(rowAt(index))];
          f.store(lookup, highHalf(hashOf(f, keys)), HASH_OFFSET);
          for (const [place, key] of keys.entries()) storeField(f, this.keyFields[place], lookup, key);
        });
        f.if(mask.geU((2 * CACHED_BYTES) / DIRECTORY.slotBytes), () => {
          const slotOf = (index: I32): I32 => slotAt(directory, load.i32(lookupOf(index), HASH_OFFSET));
          prefetch(k, first, end, (index) => slotOf(index).add(SLOT_ENTRY), linksTo(this.keyFields));
        });
        const guess = (lookup: I32): void =>
          f.store(lookup, likelyGroup(f, directory, f.let(load.i32(lookup, HASH_OFFSET))), guessOffset);
        f.forRange(lookupOf(first), lookupOf(end), guess, lookupBytes);
        const missesEnd = f.variable(misses);
        const check = (lookup: I32): void => {
          const entry = f.let(load.i32(lookup, guessOffset));
          f.store(missesEnd, lookup);
          f.increment(
            missesEnd,
            entry
              .isZero()
              .or(this.hasKeys(f, entry, this.keysAt(f, lookup)).isZero())
              .shl(2),
          );
        };
        f.forRange(lookupOf(first), lookupOf(end), check, lookupBytes);
        const search = (miss: I32): void => {
          const lookup = f.let(load.i32(miss));
          const [hash, keys] = [f.let(load.i32(lookup, HASH_OFFSET)), this.keysAt(f, lookup)];
          const make = (): I32 => {
            f.increment(room, -1);
            return this.newGroup(k, groups, hash, keys);
          };
          f.store(lookup, this.find(f, directory, hash, keys, make), guessOffset);
        };
        f.forRange(misses, missesEnd, search, 4);
        if (this.grouping.state.bytes > 0) {
          f.forRange(first, end, (index) => {
            const entry = f.let(load.i32(lookupOf(index), guessOffset));
            this.grouping.state.add(rowAt(index), this.stateOf(f, entry), this.arena);
          });
        }
        // Computed keys lie in the scratch until their step is over.
        k.endRow();
      });
      f.store(cursor, room, DIRECTORY.room);
      f.store(cursor, load.i32(cursor, DIRECTORY.rows).add(count), DIRECTORY.rows);
      return count;
    });
  }

  /**
   * Where groups are only keys, all but a vector's first NULL and first empty string are dropped unhashed. Many columns are
   * mostly one of those, and among the other rows they would make each branch a guess.
   */
  private dropRepeatedBlanks(pipeline: PipelineBuilder): void {
    const [{ shape, format }] = this.keyFields;
    const isStored = pipeline.scan?.columnOf(this.grouping.aggregate.keys[0]) !== undefined;
    if (!isStored || (format.form !== 'bytes' && !shape.nullable)) return;
    pipeline.addSelection('dropBlanks', (k, count) => {
      const seen = k.f.variable(i32(0));
      return pipeline.keepRows(k, count, (row) => {
        const [{ datum, isNull }] = this.keysOf(row);
        const isEmpty = datum.form === 'bytes' ? datum.length.isZero() : i32(0);
        const kind = k.f.let(isNull?.select(i32(2), isEmpty) ?? isEmpty);
        const isNew = k.f.let(kind.and(seen).isZero());
        k.f.set(seen, seen.or(kind));
        return isNew;
      });
    });
  }

  private newGroup(k: Kernel, groups: Region, hash: I32, keys: readonly Key[]): I32 {
    const { f } = k;
    const partition = this.partitionBits > 0 ? hash.shrU(32 - this.partitionBits) : undefined;
    const entry = k.take(groups, i32(this.entryBytes), partition);
    f.store(entry, hash, HASH_OFFSET);
    for (const [index, { datum, isNull }] of keys.entries()) {
      // Strings too are kept by partition, so that merging finds them together.
      const partitions = 1 << this.partitionBits;
      const kept =
        datum.form === 'bytes'
          ? k.copyInto(k.program.region({ kind: 'kept', arena: this.arena, partitions }), datum, partition)
          : datum;
      storeField(f, this.keyFields[index], entry, { datum: kept, isNull });
    }
    this.grouping.state.start(this.stateOf(f, entry));
    return entry;
  }

  /**
   * Aggregates each run of equal keys into a new group, with no hash and no branch at a run's end. A vector's first
   * and last runs may go on in other vectors, so their rows are passed on to be hashed.
   */
  private addRuns(pipeline: PipelineBuilder, groups: Region): void {
    const { arena, entryBytes } = this;
    const { state } = this.grouping;
    const keyOf = (row: Row): I64 => asForm('int', this.keysOf(row)[0].datum).value;
    pipeline.addSelection('aggregateRuns', (k, count) => {
      const { f } = k;
      const rowAt = pipeline.rowReader(k, count);
      const [firstKey, lastKey] = [keyOf(rowAt(i32(0))), keyOf(rowAt(f.let(count.sub(1))))];
      const previous = f.variable(firstKey);
      const entry = f.variable(k.take(groups, f.let(count.mul(entryBytes))).sub(entryBytes));
      const passed = pipeline.keepRows(k, count, (row) => {
        const key = keyOf(row);
        const atEdge = f.let(key.eq(firstKey).or(key.eq(lastKey)));
        row.if(atEdge.isZero(), () => {
          state.start(stateAt(f, entry, entryBytes + this.stateOffset));
          f.increment(entry, key.ne(previous).mul(entryBytes));
          f.set(previous, key);
          storeField(f, this.keyFields[0], entry, this.keysOf(row)[0]);
          state.add(row, this.stateOf(f, entry), arena);
        });
        return atEdge;
      });
      f.store(k.addressOf(groups.slot), entry.add(entryBytes), CURSOR.top);
      return passed;
    });
  }

  /** Merges groups into their twins in the directory, and lists those that have none. No directory lists them all. */
  private merge(k: Kernel, first: I32, count: I32, directory: Directory, list: I32): I32 {
    const { f } = k;
    const listEnd = f.variable(list);
    const append = (entry: I32): I32 => {
      f.store(listEnd, entry);
      f.increment(listEnd, 4);
      return entry;
    };
    const mergeOne = (entry: I32): void => {
      const keys = this.keysAt(f, entry);
      const twin = this.find(f, directory, f.let(load.i32(entry, HASH_OFFSET)), keys, () => append(entry));
      f.if(twin.ne(entry), () => this.grouping.state.merge(k, this.stateOf(f, twin), this.stateOf(f, entry)));
    };
    const entryAt = (index: I32): I32 => f.let(first.add(index.mul(this.entryBytes)));
    f.if(
      directory.slots,
      () => f.forRange(0, count, (index) => mergeOne(entryAt(index))),
      () => f.forRange(0, count, (index) => append(entryAt(index))),
    );
    return listEnd;
  }

  /** The group with these keys, by linear probing. If there is none, the one that `make` gives is entered. */
  private find(f: FunctionBuilder, directory: Directory, hash: I32, keys: readonly Key[], make: () => I32): I32 {
    const entry = f.variable(i32(0));
    const place = f.variable(hash);
    f.block((found) => {
      const slot = f.variable(i32(0));
      f.loop((again) => {
        f.set(slot, slotAt(directory, place));
        f.set(entry, load.i32(slot, SLOT_ENTRY));
        f.if(load.i32(slot).eq(hash), () => f.if(entry, () => f.jumpIf(this.hasKeys(f, entry, keys), found)));
        f.increment(place);
        f.jumpIf(entry.and(directory.probes), again);
      });
      f.set(entry, make());
      f.store(slot, hash);
      f.store(slot, entry, SLOT_ENTRY);
    });
    return entry;
  }

  private hasKeys(f: FunctionBuilder, entry: I32, keys: readonly Key[]): I32 {
    return allTrue(this.keysAt(f, entry).map((key, index) => indistinct(f, key.type, key, keys[index])));
  }

  private keysOf(row: Row): Key[] {
    return this.grouping.aggregate.keys.map((key, index) => ({
      ...evaluateAs(row, key, this.keyFields[index].shape),
      type: key.type,
    }));
  }

  private keysAt(f: FunctionBuilder, entry: I32): Key[] {
    return this.keyFields.map((field) => ({ ...loadField(f, field, entry), type: field.shape.type }));
  }

  private stateOf(f: FunctionBuilder, entry: I32): State {
    return stateAt(f, entry, this.stateOffset);
  }
}

/** The group with this hash in its own slot or the next, or else 0. */
function likelyGroup(f: FunctionBuilder, directory: Directory, hash: I32): I32 {
  const own = f.let(slotAt(directory, hash));
  const slot = f.let(
    load
      .i32(own)
      .eq(hash)
      .select(own, slotAt(directory, hash.add(1))),
  );
  return load.i32(slot).eq(hash).select(load.i32(slot, SLOT_ENTRY), i32(0));
}

function slotAt({ slots, mask }: Directory, place: I32): I32 {
  return slots.add(place.and(mask).mul(DIRECTORY.slotBytes));
}
