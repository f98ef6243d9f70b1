// Reads and builds arrays in a kernel. `core/types/array.ts` has their layout.

import type { Fault } from '../../core/errors.ts';
import { LIMITS, limitFault } from '../../core/limits.ts';
import { COUNT_MASK, HAS_LOWER, HAS_NULLS, HEADER_BYTES, itemWidthOf, LAST_SUBSCRIPT } from '../../core/types/array.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import type { IntegerWidth } from '../../core/vectors/vector.ts';
import type { FunctionBuilder, Label, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, type I64, i32, i64 } from '../../wasm/scalars.ts';
import { copyBytes } from './byte-strings.ts';
import {
  asForm,
  bytesDatum,
  type Datum,
  type DatumOf,
  type Form,
  formOf,
  inForm,
  mapParts,
  partsOf,
  zeroDatum,
} from './datum.ts';
import { loadDatum, storeDatum } from './row-layout.ts';
import { type Cell, widestShape } from './shape.ts';

type Bytes = DatumOf<'bytes'>;

const formOfItem = (item: SqlType): Form => formOf(widestShape(item));
const bitmapBytes = (count: I32): I32 => count.add(7).shrU(3);

export class ArrayReader {
  readonly count: I32;
  readonly hasNulls: I32;
  private readonly header: I32;

  constructor(
    private readonly f: FunctionBuilder,
    private readonly array: Bytes,
    readonly item: SqlType,
  ) {
    this.header = f.let(load.i32(array.address));
    this.count = f.let(this.header.and(COUNT_MASK));
    this.hasNulls = this.header.and(HAS_NULLS);
  }

  /** The first item's subscript. */
  lower(): I32 {
    const { address, length } = this.array;
    return this.f.let(this.header.and(HAS_LOWER).select(load.i32(address.add(length).sub(4)), i32(1)));
  }

  /** `index` counts from 0, must be below `count`, and is held in a local. */
  cellAt(index: I32): Cell & { readonly isNull: I32 } {
    const { f, array } = this;
    const isNull = f.variable(i32(0));
    f.if(this.hasNulls, () => {
      const end = array.address.add(array.length).sub(this.header.and(HAS_LOWER).select(i32(4), i32(0)));
      const byte = load.u8(end.sub(bitmapBytes(this.count)).add(index.shrU(3)));
      f.set(isNull, byte.shrU(index.and(7)).and(1).isZero());
    });
    return { datum: this.datumAt(index), isNull };
  }

  forEachItem(visit: (cell: Cell & { readonly isNull: I32 }, index: I32, exit: Label) => void): void {
    this.f.forRange(0, this.count, (index, exit) => visit(this.cellAt(index), index, exit));
  }

  private datumAt(index: I32): Datum {
    const { f, item } = this;
    const { address } = this.array;
    const width = itemWidthOf(item);
    const slot = f.let(address.add(index.mul(width ?? 4)));
    if (width) return loadDatum(f, formOfItem(item), width as IntegerWidth, slot, HEADER_BYTES);
    const start = f.let(index.select(load.i32(slot), i32(0)));
    const strings = address.add(this.count.shl(2)).add(HEADER_BYTES);
    return bytesDatum(f.let(strings.add(start)), f.let(load.i32(slot, HEADER_BYTES).sub(start)));
  }
}

const TOO_MANY_ITEMS = limitFault(LIMITS.arrayItems, 'items in an array');
const TOO_MANY_BYTES = limitFault(LIMITS.arrayBytes, 'bytes in an array');
const PAST_LAST_SUBSCRIPT = limitFault(LAST_SUBSCRIPT, 'subscripts in an array');

/** Until an array of strings is finished, each is an address and a length. */
const STRING_SLOT = 8;
/** The lower bound, and the last byte of the bitmap. */
const TAIL_BYTES = 5;

/** `(array, end, count, nullFlags or 0, lower)`: writes all but the items, which stop at `end`. Gives the length. */
const sealArray = routine('sealArray', [I32, I32, I32, I32, I32], [I32], (f, array, itemsEnd, count, flags, lower) => {
  const [header, end] = [f.variable(count), f.variable(itemsEnd)];
  f.if(flags, () => {
    const byte = f.variable(i32(0));
    f.forRange(0, count, (index) => {
      const bit = load.u8(flags.add(index)).isZero().shl(index.and(7));
      f.set(byte, index.and(7).select(byte, i32(0)).or(bit));
      f.storeNarrow(1, end.add(index.shrU(3)), byte);
    });
    f.increment(end, bitmapBytes(count));
    f.set(header, header.or(HAS_NULLS));
  });
  f.if(lower.ne(1).and(count.ne(0)), () => {
    f.store(end, lower);
    f.increment(end, 4);
    f.set(header, header.or(HAS_LOWER));
  });
  f.store(array, header);
  f.return(end.sub(array));
});

/** `(array, slots, count)`: writes the strings' ends and bytes, and gives the address after them. */
const packStrings = routine('packStrings', [I32, I32, I32], [I32], (f, array, slots, count) => {
  const strings = f.let(array.add(count.shl(2)).add(HEADER_BYTES));
  const used = f.variable(i32(0));
  f.forRange(0, count, (index) => {
    const slot = f.let(slots.add(index.mul(STRING_SLOT)));
    const length = f.let(load.i32(slot, 4));
    copyBytes(f, f.let(strings.add(used)), f.let(load.i32(slot)), length);
    f.increment(used, length);
    f.store(array.add(index.shl(2)), used, HEADER_BYTES);
  });
  f.return(strings.add(used));
});

/** A kernel, or a function's emitter. */
interface Allocator {
  readonly f: FunctionBuilder;
  failIf(condition: I32, fault: Fault): void;
  allocate(length: I32): I32;
}

/** Takes up to `capacity` items, one by one. A string must last until `finish`. */
export class ArrayBuilder {
  private readonly f: FunctionBuilder;
  private readonly slotBytes: number;
  /** Items of a fixed width are written in their final place. */
  private readonly draft: I32;
  private readonly nullFlags: I32;
  private readonly count: Variable<I32>;
  private readonly hasNulls: Variable<I32>;
  private readonly stringBytes: Variable<I64>;

  constructor(
    private readonly emitter: Allocator,
    private readonly item: SqlType,
    most: I32 | number,
  ) {
    const { f } = emitter;
    this.f = f;
    const capacity = f.let(i32(most));
    if (typeof most !== 'number') emitter.failIf(capacity.gtU(LIMITS.arrayItems), TOO_MANY_ITEMS);
    this.slotBytes = itemWidthOf(item) ?? STRING_SLOT;
    const draftBytes = f.let(
      capacity
        .mul(this.slotBytes)
        .add(capacity.shrU(3))
        .add(HEADER_BYTES + TAIL_BYTES),
    );
    this.draft = f.let(emitter.allocate(draftBytes.add(capacity)));
    this.nullFlags = f.let(this.draft.add(draftBytes));
    this.count = f.variable(i32(0));
    this.hasNulls = f.variable(i32(0));
    this.stringBytes = f.variable(i64(0));
  }

  push({ datum: given, isNull }: Cell): void {
    const { f, item, slotBytes } = this;
    const form = formOfItem(item);
    const zeros = partsOf(zeroDatum(form));
    const datum = mapParts(inForm(form, given), (part, index) =>
      f.let(isNull ? isNull.select(zeros[index] as typeof part, part) : part),
    );
    const slot = f.let(this.draft.add(this.count.mul(slotBytes)));
    if (item.kind === 'real') f.store(slot, asForm('float', datum).value.toF32(), HEADER_BYTES);
    else if (datum.form === 'int' && slotBytes === 16) storeDatum(f, inForm('wide', datum), 16, slot, HEADER_BYTES);
    else storeDatum(f, datum, slotBytes as IntegerWidth, slot, HEADER_BYTES);
    if (datum.form === 'bytes') f.set(this.stringBytes, this.stringBytes.add(datum.length.toI64U()));
    f.storeNarrow(1, this.nullFlags.add(this.count), isNull?.ne(0) ?? i32(0));
    if (isNull) f.set(this.hasNulls, this.hasNulls.or(isNull));
    f.increment(this.count);
  }

  /** Pushes the items from `first` up to `end`, counting from 0. */
  pushFrom(array: ArrayReader, first: I32 | number = 0, end: I32 = array.count): void {
    this.f.forRange(first, end, (index) => this.push(array.cellAt(index)));
  }

  finish(lower?: I32): Bytes {
    const { f, emitter, count, draft } = this;
    if (lower)
      emitter.failIf(
        lower
          .toI64()
          .add(count.toI64U())
          .gt(LAST_SUBSCRIPT + 1),
        PAST_LAST_SUBSCRIPT,
      );
    const seal = (array: I32, end: I32): Bytes => {
      const flags = this.hasNulls.select(this.nullFlags, i32(0));
      return bytesDatum(array, f.call(sealArray, array, end, count, flags, lower ?? i32(1))[0]);
    };
    if (itemWidthOf(this.item)) return seal(draft, draft.add(count.mul(this.slotBytes)).add(HEADER_BYTES));
    emitter.failIf(this.stringBytes.gtU(LIMITS.arrayBytes), TOO_MANY_BYTES);
    const overhead = count
      .shl(2)
      .add(count.shrU(3))
      .add(HEADER_BYTES + TAIL_BYTES);
    const array = f.let(emitter.allocate(this.stringBytes.toI32().add(overhead)));
    return seal(array, f.call(packStrings, array, draft.add(HEADER_BYTES), count)[0]);
  }
}
