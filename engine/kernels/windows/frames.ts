import { required } from '../../../core/errors.ts';
import { hasInfinity } from '../../../core/types/infinity.ts';
import { exprKey } from '../../../planner/logical/expr.ts';
import type { FrameBound, WindowFrame } from '../../../planner/logical/plan.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { f64, type I32, i32 } from '../../../wasm/scalars.ts';
import { isInfinite } from '../../functions/time/infinities.ts';
import { less } from '../../values/compare.ts';
import { type Datum, floatDatum } from '../../values/datum.ts';
import { CellVariable } from '../expressions/cell-variable.ts';
import { evaluate } from '../expressions/evaluate.ts';
import type { Place, PositionRange } from './sequence.ts';

// Finds where each row's window frame starts and ends.

type Side = keyof PositionRange;

/** Equal for equal frames. */
export function frameKey({ unit, start, end, exclude }: WindowFrame): string {
  const keyOf = (bound: FrameBound): string =>
    'direction' in bound ? bound.direction + exprKey(bound.kind === 'rows' ? bound.distance : bound.edge) : bound.kind;
  return [unit, keyOf(start), keyOf(end), exclude].join(';');
}

export function readsPeers({ unit, start, end, exclude }: WindowFrame): boolean {
  const isWhole = start.kind === 'unbounded' && end.kind === 'unbounded';
  return (unit !== 'rows' && !isWhole) || exclude === 'group' || exclude === 'ties';
}

/** Exact when true. */
export function holdsCurrentRow({ start, end, exclude }: WindowFrame): boolean {
  const points = (bound: FrameBound, direction: string): boolean =>
    'direction' in bound && bound.direction === direction;
  // An interval of mixed signs can move a value either way.
  const byValue = start.kind === 'value' || end.kind === 'value';
  return exclude === 'nothing' && !byValue && !points(start, 'following') && !points(end, 'preceding');
}

/** No frame has more rows than this, among `count` rows. */
export function widestFrame({ unit, start, end }: WindowFrame, count: number): number {
  if (unit !== 'rows' || start.kind === 'unbounded' || end.kind === 'unbounded') return count;
  return Math.min(count, Math.max(0, stepsTo(end, count) - stepsTo(start, count) + 1));
}

/** The current row's frame, in order: one span, or what an exclusion leaves of it. No span ends before it starts. */
export function spansOf(place: Place, frame: WindowFrame): PositionRange[] {
  const { f } = place.k;
  const start = boundOf(place, frame, 'start');
  const end = f.let(start.max(boundOf(place, frame, 'end')));
  if (frame.exclude === 'nothing') return [{ start, end }];
  const inFrame = (span: PositionRange): PositionRange => ({
    start: within(f, span.start, { start, end }),
    end: within(f, span.end, { start, end }),
  });
  const current = { start: place.position, end: place.position.add(1) };
  const gap = inFrame(frame.exclude === 'current row' ? current : place.peers);
  return [{ start, end: gap.start }, ...(frame.exclude === 'ties' ? [inFrame(current)] : []), { start: gap.end, end }];
}

function within(f: FunctionBuilder, position: I32, { start, end }: PositionRange): I32 {
  return f.let(f.let(position.max(start)).minU(end));
}

/** How many rows or groups on from the current one a bound lies. More than there are rows makes no difference. */
function stepsTo(bound: FrameBound, count: number): number {
  if (bound.kind !== 'rows') return 0;
  const { distance, direction } = bound;
  const steps = Number(required(distance.kind === 'literal' ? distance.value : undefined, "a frame's distance"));
  return (direction === 'preceding' ? -1 : 1) * Math.min(steps, count);
}

function boundOf(place: Place, frame: WindowFrame, side: Side): I32 {
  const { k, sequence, position, partition } = place;
  const { f } = k;
  const bound = frame[side];
  if (bound.kind === 'unbounded') return partition[side];
  if (bound.kind === 'value') return boundByValue(place, bound, side);
  const steps = stepsTo(bound, sequence.count) + (side === 'end' ? 1 : 0);
  if (bound.kind === 'current') return frame.unit === 'rows' ? f.let(position.add(steps)) : place.peers[side];
  if (frame.unit === 'rows') return within(f, position.add(k.i32(steps)), partition);
  const { peers } = sequence;
  const group = within(f, peers.numberAt(k, position).add(k.i32(steps)), { start: i32(0), end: k.i32(peers.count) });
  return within(f, peers.startOf(k, group), partition);
}

/** Searches the partition for the edge of a RANGE frame. A NULL key reaches its peers and no further. */
function boundByValue(place: Place, bound: Extract<FrameBound, { kind: 'value' }>, side: Side): I32 {
  const { k, sequence, row, partition, peers } = place;
  const { f } = k;
  const [{ column, descending, nullsFirst }] = sequence.orderBy;
  const found = f.variable(peers[side]);
  const own = evaluate(row, column);
  f.if(own.isNull?.isZero() ?? i32(1), () => {
    // An edge that overflows its type lies beyond every value.
    const overflow = f.variable(i32(0));
    const moved = new CellVariable(f, sequence.shapeOf(bound.edge));
    k.deferFailure(overflow, () => row.maybe(() => moved.set(evaluate(row, bound.edge))));
    const edge = withoutNewNaN(f, moved.datum, own.datum, (side === 'start') === descending);
    // From an infinite time, only an infinite distance back fails. That bound admits every value.
    const admitsAll = hasInfinity(column.type) ? isInfinite(own.datum, column.type) : i32(0);
    const isPassed = f.let(admitsAll.select(i32(side === 'end' ? 1 : 0), i32(bound.direction === 'following' ? 1 : 0)));
    const sortsBefore = (a: Datum, b: Datum): I32 => less(f, column.type, descending ? b : a, descending ? a : b);
    const liesBefore = (position: I32): I32 => {
      const { datum, isNull } = evaluate(sequence.rowAt(k, position), column);
      const compared = side === 'start' ? sortsBefore(datum, edge) : sortsBefore(edge, datum).isZero();
      const byValue = overflow.select(isPassed, compared);
      return isNull ? isNull.select(i32(nullsFirst ? 1 : 0), byValue) : byValue;
    };
    const previous = f.hoist(i32(0));
    f.set(found, gallop(f, partition, previous, liesBefore));
    f.set(previous, found);
  });
  return found;
}

/** An infinite distance from an infinite value gives NaN, and stands for a bound that admits every number. */
function withoutNewNaN(f: FunctionBuilder, edge: Datum, own: Datum, isUpper: boolean): Datum {
  if (edge.form !== 'float' || own.form !== 'float') return edge;
  const isNew = edge.value.ne(edge.value).and(own.value.eq(own.value));
  return floatDatum(f.let(isNew.select(f64(isUpper ? Infinity : -Infinity), edge.value)));
}

/**
 * The first position of a span that does not lie before the edge. It takes growing steps from the hint, if that is not
 * past the edge, and then halves them: a few comparisons when the edge has moved little, and O(log n) at worst.
 */
function gallop(f: FunctionBuilder, span: PositionRange, hint: I32, liesBefore: (position: I32) => I32): I32 {
  const [low, high] = [f.variable(span.start), f.variable(span.end)];
  const probe = f.variable(within(f, hint.sub(1), span));
  const step = f.variable(i32(1));
  f.while(low.lt(high), () => {
    f.if(probe.lt(low).or(probe.ge(high)), () => f.set(probe, low.add(high).shrU(1)));
    f.if(
      liesBefore(probe),
      () => {
        f.set(low, probe.add(1));
        f.increment(probe, step);
        f.set(step, step.shl(1).minU(high));
      },
      () => {
        f.set(high, probe);
        f.set(step, high);
      },
    );
  });
  return low;
}
