import { errorOf, fault } from '../../core/errors.ts';
import { packArray, unpackArray } from '../../core/types/array.ts';
import { severalDimensions } from '../../core/types/parse-array.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import { arrayOf, DOUBLE, itemTypeOf } from '../../core/types/sql-type.ts';
import type { ParameterKind } from '../../planner/catalog.ts';
import type { Expr } from '../../planner/logical/expr.ts';
import { exampleOf } from '../../planner/logical/expr.ts';
import { type F64, type I32, i32, i64 } from '../../wasm/scalars.ts';
import { arrayOf as jsonArrayOf } from '../functions/json/nodes.ts';
import { CellVariable } from '../kernels/expressions/cell-variable.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { allowInterruptAt } from '../runtime/interrupts.ts';
import { ArrayBuilder, ArrayReader } from '../values/arrays.ts';
import { copyBytes } from '../values/byte-strings.ts';
import { asForm, bytesDatum, type Datum, type DatumOf, floatDatum } from '../values/datum.ts';
import { bytesOfValue } from '../values/host-value.ts';
import { decoded, type Shape, widestShape } from '../values/shape.ts';
import { allocateLarge, Collection, itemAt } from './collection.ts';
import type { AggregateFunction, AggregateInput, AggregateResult, State } from './definition.ts';
import { intervalArithmetic } from './intervals.ts';
import { selection, sortItems } from './item-order.ts';
import { Tally } from './tally.ts';

// Aggregates that depend on the order of their rows, and so collect them.

/** A group that has rows, as it is being read. */
export interface Listed {
  readonly k: Kernel;
  readonly group: State;
  readonly rows: Collection;
  readonly items: I32;
  readonly count: I32;
}

/** The result has the first argument's shape unless another is given, and is NULL for a group without rows. */
function planListed(
  input: AggregateInput,
  rows: Collection,
  compute: (listed: Listed) => Datum,
  given: Shape = decoded(input.shapes[0]),
): AggregateResult {
  const shape = { ...given, nullable: input.mayBeEmpty };
  return {
    shape,
    costly: true,
    read: (k, group) => {
      const result = new CellVariable(k.f, shape);
      k.f.if(rows.count(group).ne(0), () => result.set({ datum: compute({ k, group, rows, ...rows.list(k, group) }) }));
      return result;
    },
  };
}

/** The same for every row's values, as items that are ready to be compared. */
export function planCollected(
  input: AggregateInput,
  values: readonly Expr[],
  compute: (listed: Listed) => Datum,
  shape?: Shape,
): AggregateResult {
  const withPrefixes = (listed: Listed): Datum => {
    listed.rows.writePrefixes(listed.k, listed.items, listed.count);
    return compute(listed);
  };
  return planListed(input, new Collection(input, values), withPrefixes, shape);
}

/** Each row but the first is preceded by its own separator. A NULL separator is an empty one. */
function planJoined(input: AggregateInput, separator: Expr): AggregateResult {
  const [value] = input.args;
  const constant =
    separator.kind === 'literal'
      ? bytesOfValue((separator.value ?? '') as string | Uint8Array, separator.type)
      : undefined;
  return planCollected(input, constant === undefined ? input.args : [value], ({ k, rows, items, count }) => {
    const { f } = k;
    const sorted = sortItems(k, rows, items, count);
    const fixed = constant && bytesDatum(k.constantBytes(constant), k.i32(constant.length));
    const pieceAt = (item: I32, expr: Expr): DatumOf<'bytes'> => {
      const { datum, isNull } = rows.valueAt(k, item, expr);
      const { address, length } = asForm('bytes', datum);
      return bytesDatum(address, isNull ? f.let(isNull.select(i32(0), length)) : length);
    };
    const forEachPiece = (visit: (piece: DatumOf<'bytes'>) => void): void => {
      f.forRange(0, count, (index) => {
        const item = f.let(itemAt(sorted, index));
        allowInterruptAt(f, item);
        f.if(index, () => visit(fixed ?? pieceAt(item, separator)));
        visit(pieceAt(item, value));
      });
    };
    const total = f.variable(i64(0));
    forEachPiece(({ length }) => f.set(total, total.add(length.toI64U())));
    const text = allocateLarge(k, total);
    const end = f.variable(text);
    forEachPiece(({ address, length }) => {
      copyBytes(f, end, address, length);
      f.increment(end, length);
    });
    return bytesDatum(text, total.toI32());
  });
}

const planStringAgg = (input: AggregateInput): AggregateResult => planJoined(input, input.args[1]);

function planJsonAgg(input: AggregateInput): AggregateResult {
  return planCollected(input, input.args, ({ k, rows, items, count }) => {
    const { f } = k;
    const sorted = sortItems(k, rows, items, count);
    const forEachElement = (visit: (element: DatumOf<'bytes'>) => void): void =>
      f.forRange(0, count, (index) => {
        const item = f.let(itemAt(sorted, index));
        allowInterruptAt(f, item);
        visit(asForm('bytes', rows.valueAt(k, item, input.args[0]).datum));
      });
    return jsonArrayOf(
      { f, failIf: (condition, why) => k.failIf(condition, why), allocate: (size) => allocateLarge(k, size.toI64U()) },
      forEachElement,
    );
  });
}

/** `any_value` with ORDER BY: the first value in that order. */
export function planFirst(input: AggregateInput): AggregateResult {
  const [value] = input.args;
  return planCollected(input, [value], (listed) => select(listed, value, i32(0)));
}

/** Of values that are equally frequent, the first in the order. */
function planMode(input: AggregateInput): AggregateResult {
  const tally = new Tally(input);
  return planListed(input, tally, (listed) => {
    const { k, items, count } = listed;
    const tied = tally.keepMostFrequent(k, items, count);
    tally.writePrefixes(k, items, tied);
    return select({ ...listed, count: tied }, input.args[0], i32(0));
  });
}

/** The value of the row with this rank, from 0. The rows before `from` are known to sort first. */
export function select({ k, rows, items, count }: Listed, value: Expr, rank: I32, from: I32 = i32(0)): Datum {
  const item = k.f.let(itemAt(items, rank));
  k.f.call(selection(rows.keys), itemAt(items, from), itemAt(items, count), item);
  return rows.valueAt(k, item, value).datum;
}

const BAD_FRACTION = fault('numeric_value_out_of_range', 'The fraction of a percentile must be between 0 and 1.');

/** The fraction is the same in every row, and is kept apart so that percentiles of one value share their rows. */
export function fractionOf(input: AggregateInput): (listed: Listed) => F64 {
  const kept = input.accumulate({
    name: 'fraction',
    words: [0],
    operands: [],
    carried: [{ expr: input.args[1], shape: input.shapes[1] }],
    add: (_k, state, _operands, _keep, [{ datum }]) => state.set(0, asForm('float', datum).value),
    merge: (_, state, other) => state.set(0, other.float(0).ne(0).select(other.float(0), state.float(0))),
  });
  return ({ k, group }) => {
    const fraction = kept(group).float(0);
    k.failIf(fraction.ge(0).and(fraction.le(1)).isZero(), BAD_FRACTION);
    return fraction;
  };
}

type Percentile = (listed: Listed, value: Expr, fraction: F64) => Datum;

const discretePercentile: Percentile = (listed, value, fraction) => {
  const place = listed.k.f.let(fraction.mul(listed.count.toI64U().toF64()).ceil().toI64().toI32());
  return select(listed, value, place.sub(place.ne(0)));
};

const continuousPercentile: Percentile = (listed, value, fraction) => {
  const { k, count } = listed;
  const { f } = k;
  const place = f.let(fraction.mul(count.sub(1).toI64U().toF64()));
  const [rank, beyond] = [f.let(place.toI64().toI32()), f.let(place.sub(place.floor()))];
  const below = select(listed, value, rank);
  const result = new CellVariable(f, { type: value.type, nullable: false });
  result.set({ datum: below });
  f.if(beyond.gt(0), () => {
    const above = select(listed, value, rank.add(1), rank.add(1));
    result.set({ datum: interpolate(k, below, above, beyond) });
  });
  return result.datum;
};

function planPercentile(percentile: Percentile): AggregateFunction['plan'] {
  return (input) => {
    const [value] = input.args;
    const fraction = fractionOf(input);
    return planCollected(input, [value], (listed) => percentile(listed, value, fraction(listed)));
  };
}

/** The fractions are a literal. The result has their subscripts, and their NULLs. */
function planPercentiles(percentile: Percentile): AggregateFunction['plan'] {
  return (input, type) => {
    const [value, written] = input.args;
    const packed = (exampleOf(written) as Uint8Array | null) ?? packArray([], DOUBLE);
    const rows = new Collection(input, [value]);
    const compute = (listed: Listed): Datum => {
      const { k } = listed;
      rows.writePrefixes(k, listed.items, listed.count);
      const fractions = new ArrayReader(k.f, bytesDatum(k.constantBytes(packed), k.i32(packed.length)), DOUBLE);
      const built = new ArrayBuilder(k, itemTypeOf(type), fractions.count);
      fractions.forEachItem(({ datum, isNull }) =>
        built.push({ datum: percentile(listed, value, asForm('float', datum).value), isNull }),
      );
      return built.finish(fractions.lower());
    };
    return planListed(input, rows, compute, widestShape(type));
  };
}

export function interpolate(k: Kernel, below: Datum, above: Datum, share: F64): Datum {
  if (below.form === 'float')
    return floatDatum(below.value.add(share.mul(asForm('float', above).value.sub(below.value))));
  const gap = intervalArithmetic(k, above, '-', below);
  return intervalArithmetic(k, intervalArithmetic(k, gap, '*', floatDatum(share)), '+', below);
}

const returns: AggregateFunction['returns'] = ([{ type }]) => type;

/** A literal fraction is checked even if there are no rows. */
export function percentileType([{ type }, fraction]: readonly Expr[]): SqlType {
  const value = fraction.kind === 'literal' ? fraction.value : null;
  const fractions = value instanceof Uint8Array ? unpackArray(value, DOUBLE) : [value];
  if (fractions.some((each) => typeof each === 'number' && !(each >= 0 && each <= 1))) throw errorOf(BAD_FRACTION);
  if (fraction.type.kind !== 'array') return type;
  if (type.kind === 'array') throw severalDimensions();
  return arrayOf(type);
}

function percentiles(name: string, kind: ParameterKind, percentile: Percentile): AggregateFunction[] {
  return [
    { name, parameters: [kind, 'double'], returns: percentileType, plan: planPercentile(percentile) },
    { name, parameters: [kind, 'double[]'], returns: percentileType, plan: planPercentiles(percentile) },
  ];
}

export const ORDERED: readonly AggregateFunction[] = [
  { name: 'string_agg', parameters: ['text', 'text'], strictArgs: 1, returns, plan: planStringAgg },
  { name: 'string_agg', parameters: ['bytea', 'bytea'], strictArgs: 1, returns, plan: planStringAgg },
  { name: 'jsonb_agg', parameters: ['any'], returns, plan: planJsonAgg },
  { name: 'mode', parameters: ['any'], returns, plan: planMode },
  ...percentiles('percentile_disc', 'any', discretePercentile),
  ...percentiles('percentile_cont', 'double', continuousPercentile),
  ...percentiles('percentile_cont', 'interval', continuousPercentile),
];
