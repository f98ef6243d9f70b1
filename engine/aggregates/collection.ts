import { required } from '../../core/errors.ts';
import { type Expr, exprKey } from '../../planner/logical/expr.ts';
import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, type I64, i32, i64 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { ITEM_BYTES, ITEM_ENTRY, SortKeys } from '../kernels/sorting/sort-keys.ts';
import { allowInterruptAt } from '../runtime/interrupts.ts';
import type { Datum } from '../values/datum.ts';
import { type Field, loadField, RowLayout, storeField } from '../values/row-layout.ts';
import { type Cell, decoded } from '../values/shape.ts';
import type { Accumulator, AggregateInput, State } from './definition.ts';

// For aggregates that keep all of a group's values until the group is read.

/**
 * A chunk's rows come after those of the chunk before it, and then those of its branch. A merge adds a chunk that has
 * only a branch, so it takes constant time and leaves the other group as it was: a window merges each many times.
 */
const CHUNK = { previous: 0, branch: 4, used: 8, capacity: 12, entries: 16 } as const;
/** A new chunk doubles a group's room, up to this many rows. */
const MAX_CHUNK_ROWS = 256;
const LARGE_GROUP_ROWS = 4096;
export const [ROWS, LAST_CHUNK] = [0, 1];

/** `(chunk, entryBytes, end)`: writes an item for each row, backwards from `end`, and gives the first of them. */
const listEntries: Routine<[I32, I32, I32], [I32]> = routine(
  'listEntries',
  [I32, I32, I32],
  [I32],
  (f, last, entryBytes, end) => {
    const [chunk, first] = [f.variable(last), f.variable(end)];
    f.while(chunk, () => {
      const used = f.let(load.i32(chunk, CHUNK.used));
      f.set(first, first.sub(used.mul(ITEM_BYTES)));
      f.forRange(0, used, (index) =>
        f.store(itemAt(first, index), chunk.add(CHUNK.entries).add(index.mul(entryBytes)), ITEM_ENTRY),
      );
      const branch = f.let(load.i32(chunk, CHUNK.branch));
      f.if(branch, () => f.set(first, f.call(listEntries, branch, entryBytes, first)[0]));
      f.set(chunk, load.i32(chunk, CHUNK.previous));
    });
    f.return(first);
  },
);

export function itemAt(items: I32, index: I32): I32 {
  return items.add(index.mul(ITEM_BYTES));
}

/** Scratch room. A size past 32 bits asks for more than any heap has, and so fails like any other lack of memory. */
export function allocateLarge(k: Kernel, bytes: I64): I32 {
  const most = 2 ** 32 - 1;
  return k.allocate(bytes.ltU(most).select(bytes, i64(most)).toI32());
}

/** A group's rows, kept one by one for an aggregate that must see them all, with the keys of the call's ORDER BY. */
export class Collection {
  readonly keys: SortKeys;
  /** Where the extra bytes of an entry start, which are a subclass's to use. */
  protected readonly extraOffset: number;
  private readonly fields = new Map<string, Field>();
  private readonly entryBytes: number;
  private readonly stateOf: (group: State) => State;

  constructor(
    protected readonly input: AggregateInput,
    values: readonly Expr[],
    extraBytes = 0,
    takesNulls = false,
  ) {
    const layout = new RowLayout();
    const exprs = new Map(
      [...values, ...input.orderBy.map(({ column }) => column)].map((expr) => [exprKey(expr), expr]),
    );
    const carried = [...exprs].map(([key, expr]) => {
      const shape = decoded(input.shapeOf(expr));
      // Most aggregates never collect a row whose first argument is NULL.
      const field = layout.add({
        ...shape,
        nullable: shape.nullable && (takesNulls || key !== exprKey(input.args[0])),
      });
      this.fields.set(key, field);
      return { expr, shape };
    });
    this.extraOffset = layout.size;
    this.entryBytes = layout.size + extraBytes;
    this.keys = new SortKeys(input.orderBy.map((key) => ({ ...key, field: this.fieldOf(key.column) })));
    this.stateOf = input.accumulate({ ...this.accumulator(), carried });
  }

  count(group: State): I64 {
    return this.stateOf(group).int(ROWS);
  }

  /** Whether a group can have enough rows to repay code that takes long to generate. */
  get mayBeLarge(): boolean {
    return this.input.rowsBound > LARGE_GROUP_ROWS;
  }

  /** Lists the rows as sort items without prefixes, in the order in which they came. */
  list(k: Kernel, group: State): { items: I32; count: I32 } {
    const { f } = k;
    const rows = this.count(group);
    const items = allocateLarge(k, rows.mul(ITEM_BYTES));
    const count = f.let(rows.toI32());
    f.call(listEntries, this.stateOf(group).int(LAST_CHUNK).toI32(), i32(this.entryBytes), itemAt(items, count));
    return { items, count };
  }

  /** Items can be compared only once they have prefixes. */
  writePrefixes(k: Kernel, items: I32, count: I32): void {
    if (this.keys.keys.length === 0) return;
    k.f.forRange(0, count, (index) => {
      const item = k.f.let(itemAt(items, index));
      allowInterruptAt(k.f, item);
      this.keys.writePrefix(k, item, ({ column }) => this.valueAt(k, item, column));
    });
  }

  valueAt({ f }: Kernel, item: I32, expr: Expr): Cell {
    return loadField(f, this.fieldOf(expr), f.let(load.i32(item, ITEM_ENTRY)));
  }

  protected fieldOf(expr: Expr): Field {
    return required(this.fields.get(exprKey(expr)), 'a collected value');
  }

  protected accumulator(): Accumulator {
    return {
      name: 'collection',
      words: [0n, 0n],
      operands: [],
      add: (k, state, _, keep, cells) => this.addEntry(k, state, keep, cells),
      merge: (k, state, other) =>
        k.f.if(other.int(ROWS).ne(0), () => {
          this.addChunk(k, state, i32(0), other.int(LAST_CHUNK).toI32());
          state.set(ROWS, state.int(ROWS).add(other.int(ROWS)));
        }),
    };
  }

  protected addEntry(k: Kernel, state: State, keep: (datum: Datum) => Datum, cells: readonly Cell[]): I32 {
    const entry = this.nextEntry(k, state);
    for (const [index, field] of [...this.fields.values()].entries()) {
      storeField(k.f, field, entry, { datum: keep(cells[index].datum), isNull: cells[index].isNull });
    }
    return entry;
  }

  private nextEntry(k: Kernel, state: State): I32 {
    const { f } = k;
    const rows = state.int(ROWS);
    const chunk = f.variable(state.int(LAST_CHUNK).toI32());
    f.if(rows.isZero().or(load.i32(chunk, CHUNK.used).eq(load.i32(chunk, CHUNK.capacity))), () => {
      const capacity = f.let(rows.lt(MAX_CHUNK_ROWS).select(rows.toI32().add(1), i32(MAX_CHUNK_ROWS)));
      f.set(chunk, this.addChunk(k, state, capacity, i32(0)));
    });
    const used = f.let(load.i32(chunk, CHUNK.used));
    f.store(chunk, used.add(1), CHUNK.used);
    state.set(ROWS, rows.add(1));
    return f.let(chunk.add(CHUNK.entries).add(used.mul(this.entryBytes)));
  }

  private addChunk(k: Kernel, state: State, capacity: I32, branch: I32): I32 {
    const { f } = k;
    const chunk = k.take(this.input.regionOf(k), f.let(capacity.mul(this.entryBytes).add(CHUNK.entries)));
    f.store(chunk, state.int(LAST_CHUNK).toI32(), CHUNK.previous);
    f.store(chunk, branch, CHUNK.branch);
    f.store(chunk, i32(0), CHUNK.used);
    f.store(chunk, capacity, CHUNK.capacity);
    state.set(LAST_CHUNK, chunk.toI64U());
    return chunk;
  }
}
