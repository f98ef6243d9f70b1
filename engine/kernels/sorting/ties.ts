import { firstDifference } from '../../../core/vectors/routine-parts.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { indistinct } from '../../values/compare.ts';
import { loadField } from '../../values/row-layout.ts';
import type { Cell } from '../../values/shape.ts';
import type { Kernel } from '../kernel.ts';
import { forEachStep, linksTo, prefetch } from '../prefetch.ts';
import { type Merge, mergeRoutine, sortByMerging } from './merge.ts';
import { copyItems, MAX_LOCAL_ITEMS, prefixAt, sortByPrefix } from './radix.ts';
import { ITEM_BYTES, ITEM_ENTRY, ITEM_TAIL, SortKeys, type StoredSortKey } from './sort-keys.ts';

/** A shorter run is quicker to merge than to give new prefixes. */
const MIN_REFINED_ITEMS = 32;
/** New prefixes may split off only a few items each time, so after this many the rest are merged. */
const MAX_DEPTH = 12;
/** Each key that a new prefix can start at has code of its own. */
const MAX_REFINED_KEYS = 8;

const PENDING = { start: 0, end: 4, key: 8, depth: 12, bytes: 16 } as const;

/** The room that one thread sorts in. */
export interface Room {
  /** For as many items as are being sorted. */
  readonly spare: I32;
  readonly workspace: I32;
}

/**
 * Orders each run of items that have one prefix. With `refines`, a long run gets new prefixes, from where its keys
 * begin to differ, and is sorted by those. The rest are merged, which compares their entries.
 */
export class TieBreaker {
  private readonly f: FunctionBuilder;
  private readonly merge: Merge;

  constructor(
    private readonly k: Kernel,
    private readonly keys: SortKeys,
    private readonly room: Room,
    private readonly refines: boolean,
  ) {
    this.f = k.f;
    this.merge = mergeRoutine(keys);
  }

  /** The items are in the order of their prefixes. Their entries lie anywhere, and so are touched ahead. */
  sort(items: I32, count: I32): void {
    const { k, f } = this;
    const itemAt = (index: I32): I32 => f.let(items.add(index.mul(ITEM_BYTES)));
    const itemsEnd = itemAt(count);
    const [toEntry, ...links] = linksTo(this.keys.keys.map(({ field }) => field));
    const entryIfTied = (index: I32): I32 => {
      const item = itemAt(index);
      const isTied = ties(item, item.add(ITEM_BYTES)).or(ties(item, item.sub(ITEM_BYTES)));
      return isTied.select(load.i32(item, ITEM_ENTRY), i32(0)).add(toEntry);
    };
    const start = f.variable(items);
    forEachStep(k, count, (first, last) => {
      prefetch(k, first, last, entryIfTied, links);
      f.while(start.ltU(itemAt(last)), () => {
        const end = endOfRun(f, start, itemsEnd);
        const merge = (): void => this.mergeRun(start, end);
        if (this.refines) f.if(isLong(start, end), () => this.refine(start, end), merge);
        else merge();
        f.set(start, end);
      });
    });
  }

  private mergeRun(start: I32, end: I32): void {
    const { f } = this;
    const bytes = f.let(end.sub(start));
    f.if(bytes.gtU(ITEM_BYTES), () => {
      const sorted = sortByMerging(f, this.merge, start, this.room.spare, bytes);
      f.if(sorted.ne(start), () => copyItems(f, start, sorted, bytes));
    });
  }

  /** Works through a stack of runs, each of which is known to tie on the keys before a given one. */
  private refine(first: I32, last: I32): void {
    const { k, f, keys } = this;
    const stack = f.let(k.addressOf(k.program.buffer((MAX_LOCAL_ITEMS / MIN_REFINED_ITEMS) * PENDING.bytes)));
    const top = f.variable(stack);
    const push = (start: I32, end: I32, key: number, depth: I32): void => {
      f.store(top, start, PENDING.start);
      f.store(top, end, PENDING.end);
      f.store(top, i32(key), PENDING.key);
      f.store(top, depth, PENDING.depth);
      f.increment(top, PENDING.bytes);
    };
    const original = prefixAt(f, first);
    push(first, last, keys.wholeKeys, i32(0));
    f.while(top.ne(stack), () => {
      f.increment(top, -PENDING.bytes);
      const fields = [PENDING.start, PENDING.end, PENDING.key, PENDING.depth];
      const [start, end, key, depth] = fields.map((field) => f.let(load.i32(top, field)));
      f.block((done) => {
        f.block((giveUp) => {
          f.jumpIf(depth.geU(MAX_DEPTH), giveUp);
          const lastKey = Math.min(keys.keys.length, keys.wholeKeys + MAX_REFINED_KEYS);
          for (let index = keys.wholeKeys; index < lastKey; index++) {
            f.if(key.leU(index), () =>
              this.splitBy(
                index,
                start,
                end,
                (from, to, next) => push(from, to, next, depth.add(1)),
                () => f.jump(done),
              ),
            );
          }
          if (lastKey === keys.keys.length) f.jump(done);
        });
        this.mergeRun(start, end);
      });
    });
    // Windows find their partitions by the first prefixes.
    const restore = (item: I32): void => {
      f.store(item, original.head);
      f.store(item, original.tail, ITEM_TAIL);
    };
    f.forRange(first, last, restore, ITEM_BYTES);
  }

  /** Unless a run ties on this key too, sorts it by prefixes that start there, hands on the runs left, and ends. */
  private splitBy(
    index: number,
    start: I32,
    end: I32,
    handOn: (start: I32, end: I32, key: number) => void,
    finish: () => void,
  ): void {
    const { k, f, room } = this;
    const rest = new SortKeys(this.keys.keys.slice(index));
    const { differs, sharedBytes } = survey(f, rest.keys[0], start, end);
    f.if(differs, () => {
      f.forRange(
        start,
        end,
        (item) => rest.writePrefix(k, item, (key) => cellOf(f, key, item), sharedBytes),
        ITEM_BYTES,
      );
      f.call(sortByPrefix, start, room.spare, end.sub(start), room.workspace);
      if (!rest.prefixIsWhole) {
        const from = f.variable(start);
        f.while(from.ltU(end), () => {
          const to = endOfRun(f, from, end);
          f.if(
            isLong(from, to),
            () => handOn(from, to, index + rest.wholeKeys),
            () => this.mergeRun(from, to),
          );
          f.set(from, to);
        });
      }
      finish();
    });
  }
}

function ties(item: I32, other: I32): I32 {
  const sameHead = load.i64(item).eq(load.i64(other));
  return sameHead.and(load.i32(item, ITEM_TAIL).eq(load.i32(other, ITEM_TAIL)));
}

function endOfRun(f: FunctionBuilder, start: I32, limit: I32): I32 {
  const end = f.variable(start.add(ITEM_BYTES));
  f.while(end.ltU(limit).and(ties(start, end)), () => f.increment(end, ITEM_BYTES));
  return end;
}

function isLong(start: I32, end: I32): I32 {
  return end.sub(start).geU(MIN_REFINED_ITEMS * ITEM_BYTES);
}

function cellOf(f: FunctionBuilder, { field }: StoredSortKey, item: I32): Cell {
  return loadField(f, field, f.let(load.i32(item, ITEM_ENTRY)));
}

/** Whether some items differ in a key, and for text, how many leading bytes they all share. */
function survey(f: FunctionBuilder, key: StoredSortKey, start: I32, end: I32): { differs: I32; sharedBytes: I32 } {
  const model = cellOf(f, key, start);
  const differs = f.variable(i32(0));
  const sharedBytes = f.variable(model.datum.form === 'bytes' ? model.datum.length : i32(0));
  const visit = (item: I32): void => {
    const cell = cellOf(f, key, item);
    f.set(differs, differs.or(indistinct(f, key.field.shape.type, cell, model).isZero()));
    if (cell.datum.form !== 'bytes' || model.datum.form !== 'bytes') return;
    f.set(sharedBytes, sharedBytes.minU(cell.datum.length));
    f.set(sharedBytes, sharedBytes.minU(firstDifference(f, cell.datum.address, model.datum.address, sharedBytes)));
  };
  f.forRange(start, end, visit, ITEM_BYTES);
  return { differs, sharedBytes };
}
