import { required } from '../../../core/errors.ts';
import { bytesOf } from '../../../core/vectors/read.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { COUNTER } from '../../aggregates/count.ts';
import type { State } from '../../aggregates/definition.ts';
import { stateAt } from '../../aggregates/group-state.ts';
import type { Arena } from '../../runtime/arena.ts';
import { BEST, CURSOR } from '../../runtime/work.ts';
import { asForm, boolDatum, intDatum } from '../../values/datum.ts';
import { type Cell, type Shape, storedForm, storedRange } from '../../values/shape.ts';
import { evaluateAs } from '../expressions/evaluate.ts';
import type { Row } from '../expressions/row.ts';
import type { Kernel } from '../kernel.ts';
import { type PipelineBuilder, ROW_LANE } from '../pipeline-builder.ts';
import { CACHED_BYTES } from '../prefetch.ts';
import type { GroupTablePlan } from './aggregation.ts';
import { type Collector, type Contents, Store } from './store.ts';

// Groups whose keys have so few possible values that the keys index an array, with no hashing.

interface Arrays extends Contents {
  /** One from each thread that took part. */
  readonly addresses: number[];
}

/** How many values a key can have, with NULL as the last. */
export function domainSize(shape: Shape): number {
  const range = storedRange(shape);
  return range ? Number(range.max - range.min) + (shape.nullable ? 2 : 1) : Number.POSITIVE_INFINITY;
}

/**
 * Groups whose keys have few possible values: an array with a slot for each combination, so there is no hash and no
 * comparison, and the keys are not stored. Without keys there is one slot, which a kernel keeps in registers.
 */
export class DirectGroups extends Store<Arrays> {
  private readonly slots: number;
  /** Tells a slot in use from an empty one. */
  private readonly counter: ((group: State) => State) | undefined;

  constructor(private readonly grouping: GroupTablePlan) {
    super();
    const { keyShapes, state } = grouping;
    this.slots = keyShapes.reduce((product, shape) => product * domainSize(shape), 1);
    this.counter = keyShapes.length > 0 ? state.place(COUNTER, { args: [] }) : undefined;
  }

  empty(arena: Arena): Arrays {
    return { arena, addresses: [] };
  }

  attach(pipeline: PipelineBuilder): Collector {
    const { arena } = this;
    const { state, keyShapes } = this.grouping;
    const groupBytes = state.bytes;
    const region = pipeline.program.region({ kind: 'block', arena });
    const { parts } = state;
    for (const part of parts) {
      pipeline.addStage('aggregate', (k, count) => {
        const { f } = k;
        const bytes = k.i32(this.slots * groupBytes);
        const array = k.block(region, bytes, (start) => {
          if (part !== parts[0]) return;
          f.forRange(start, start.add(bytes), (group) => state.start(stateAt(f, group)), groupBytes);
        });
        if (keyShapes.length === 0 && parts.length === 1) {
          state.inLocals(f, array, (group) => state.addAll(pipeline, k, count, group, arena));
          this.reportExtremes(pipeline, k, stateAt(f, array));
        } else {
          const groupOf = (row: Row): I32 => f.let(array.add(this.slotOf(row).mul(groupBytes)));
          const ahead = this.readsAhead(pipeline) ? { addressOf: groupOf } : undefined;
          pipeline.forEachRow(k, count, (row) => state.add(row, stateAt(f, groupOf(row)), arena, part), ahead);
        }
        return count;
      });
    }
    return (run, outputs) => {
      const addresses = outputs.map(({ frame }) => run.heap.words[(frame + region.slot + CURSOR.top) / 4]);
      this.contents(run).addresses.push(...addresses.filter((address) => address !== 0));
    };
  }

  open(pipeline: PipelineBuilder): void {
    const { state, keyShapes, aggregate } = this.grouping;
    const groupBytes = state.bytes;
    const slotOf = pipeline.readSegments(() => [{ address: 0, count: this.slots }], 1, this.slots);
    const merged = pipeline.vectorBuffer(groupBytes);
    const groupOf = (row: Row): State => stateAt(row.f, row.k.frame.add(row.lane(ROW_LANE).mul(groupBytes)), merged);
    pipeline.addFilter('mergeGroups', (row) => {
      const { f, k } = row;
      const offset = f.let(slotOf(row).mul(groupBytes));
      const group = groupOf(row);
      state.start(group);
      const list = k.constantBytes((run) => bytesOf(Uint32Array.from(this.contents(run).addresses)));
      const mergeFrom = (item: I32): void => state.merge(k, group, stateAt(f, f.let(load.i32(item).add(offset))));
      f.forRange(list, list.add(k.i32((run) => 4 * this.contents(run).addresses.length)), mergeFrom, 4);
      return this.counter?.(group).int(0).ne(0) ?? i32(1);
    });
    let stride = this.slots;
    for (const [index, shape] of keyShapes.entries()) {
      stride /= domainSize(shape);
      const own = stride;
      const placeOf = (k: Kernel, slot: I32): I32 =>
        keyShapes.length === 1 ? slot : slot.divU(k.i32(own)).remU(k.i32(domainSize(shape)));
      pipeline.columns.provide(aggregate.keys[index], {
        shape,
        read: (row) => keyAt(row.k, shape, placeOf(row.k, slotOf(row))),
      });
    }
    this.grouping.provideCalls(pipeline, groupOf);
  }

  /** If all the calls are extremes of a scan's integer columns, lets the scan skip the batches that cannot change them. */
  private reportExtremes(pipeline: PipelineBuilder, k: Kernel, group: State): void {
    const { aggregate, results } = this.grouping;
    const { scan } = pipeline;
    if (!scan || !pipeline.uses('zone-maps')) return;
    const sought = aggregate.calls.flatMap(({ name, args }) => {
      if (name !== 'min' && name !== 'max') return [];
      const column = scan.columnOf(args[0]);
      return column?.shape.range && column.width <= 8 ? ({ column, end: name } as const) : [];
    });
    if (sought.length < results.length) return;
    const cells = results.map((result) => result.read(k, group));
    if (cells.some(({ datum }) => datum.form !== 'int')) return;
    for (const [index, { datum, isNull }] of cells.entries()) {
      const best = k.f.let(k.addressOf(scan.seek(sought[index].column, sought[index].end)));
      k.f.store(best, asForm('int', datum).value, BEST.value);
      k.f.store(best, isNull?.isZero() ?? i32(1), BEST.isKnown);
    }
  }

  private readsAhead({ columns }: PipelineBuilder): boolean {
    const { aggregate, state } = this.grouping;
    return this.slots * state.bytes > 2 * CACHED_BYTES && aggregate.keys.every((key) => columns.isCheap(key));
  }

  private slotOf(row: Row): I32 {
    const { k } = row;
    const { keyShapes, aggregate } = this.grouping;
    if (keyShapes.length === 0) return i32(0);
    return keyShapes
      .map((shape, index) => placeOfKey(k, shape, evaluateAs(row, aggregate.keys[index], shape)))
      .reduce((slot, place, index) => slot.mul(k.i32(domainSize(keyShapes[index]))).add(place));
  }
}

function placeOfKey(k: Kernel, shape: Shape, { datum, isNull }: Cell): I32 {
  const value = datum.form === 'bool' ? datum.bit : asForm('int', datum).value.toI32();
  const place = shape.range ? value.sub(k.i32(Number(BigInt.asIntN(32, shape.range.min)))) : value;
  return isNull ? isNull.select(k.i32(domainSize(shape) - 1), place) : place;
}

function keyAt(k: Kernel, shape: Shape, placeInDomain: I32): Cell {
  const { f } = k;
  const found = f.let(placeInDomain);
  const isNull = shape.nullable ? f.let(found.eq(k.i32(domainSize(shape) - 1))) : undefined;
  const place = isNull ? f.let(isNull.select(i32(0), found)) : found;
  if (storedForm(shape) === 'bool') return { datum: boolDatum(place), isNull };
  const { min } = required(storedRange(shape), "a key's range");
  return { datum: intDatum(f.let(place.toI64U().add(k.i64(min)))), isNull };
}
