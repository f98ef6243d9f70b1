import { required } from '../../../core/errors.ts';
import { isCollated } from '../../../core/types/collation.ts';
import { isFloat } from '../../../core/types/sql-type.ts';
import { type Range, rangeIntersection } from '../../../core/types/value.ts';
import type { Comparator, Expr } from '../../../planner/logical/expr.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { f64x2, i8x16, i32x4, shiftBytesRight, type V128 } from '../../../wasm/simd.ts';
import { intDatum } from '../../values/datum.ts';
import { newRow } from '../expressions/compute.ts';
import { constantsIn } from '../expressions/constants.ts';
import { holds } from '../expressions/evaluate.ts';
import type { Kernel } from '../kernel.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { Late } from '../run.ts';
import type { ScannedColumn, TableScan } from '../table-scan.ts';
import {
  ALL_ROWS,
  type BlockTest,
  bitmapPass,
  bitsAreSet,
  type MaskPass,
  narrowMask,
  packedBits,
  selectByMask,
  whereValid,
} from './blocks.ts';
import { boundsOf, type ColumnTest, columnTestOf, onlyAt } from './bounds.ts';
import { endsOf, integerLanes, rangePass, rangeTest } from './range-test.ts';

const MAX_OPERANDS = 16;

/** Does whatever a test needs done before the loop. */
type Preparation = (k: Kernel) => BlockTest;

/** Drops deleted rows, and tests sixteen rows at a time with the predicates that allow it. Returns the others. */
export function addSimdFilter(
  pipeline: PipelineBuilder,
  scan: TableScan,
  predicates: readonly Expr[],
): readonly Expr[] {
  if (!pipeline.isWhole) return predicates;
  const ranges = new Map<ScannedColumn, Late<Range>>();
  const preparations: Preparation[] = [];
  const left = predicates.filter((predicate) => {
    if (!pipeline.uses('simd-filters')) return true;
    const bounds = boundsOf(scan, predicate);
    if (bounds?.exact && bounds.column.width <= 8) {
      const earlier = ranges.get(bounds.column);
      ranges.set(bounds.column, earlier ? (run) => rangeIntersection(earlier(run), bounds.range(run)) : bounds.range);
      return false;
    }
    const preparation = prepare(pipeline, scan, predicate);
    if (preparation) preparations.push(preparation);
    return !preparation;
  });
  const { liveBits } = scan;
  if (liveBits === undefined && ranges.size + preparations.length === 0) return left;
  pipeline.addSelection('simdFilter', (k) =>
    selectByMask(pipeline, k, (address, rows) => {
      const { f } = k;
      const forced = f.variable(i32(ALL_ROWS));
      const apply = (pass: MaskPass): void => {
        pass([address, rows, forced]);
        f.set(forced, i32(0));
      };
      if (liveBits !== undefined) apply(bitmapPass(k, liveBits));
      for (const [column, range] of ranges) {
        const neededSlot = scan.skipWhereWithin(column, range);
        if (neededSlot === undefined) k.scanBuffers.add(column.scanBuffer);
        f.if(neededSlot === undefined ? i32(1) : k.initial(neededSlot), () => apply(rangePass(k, column, range)));
      }
      if (preparations.length > 0) apply((mask) => narrowMask(f, mask, combined('and', preparations)(k)));
      else f.if(forced, () => narrowMask(f, [address, rows, forced], () => forced));
    }),
  );
  return left;
}

function prepare(pipeline: PipelineBuilder, scan: TableScan, predicate: Expr): Preparation | undefined {
  const { basis, mayFail } = pipeline.columns.factsOf(predicate);
  const coded = typeof basis === 'object' ? scan.columnOf(basis) : undefined;
  if (typeof basis === 'object' && coded?.width === 1 && !mayFail) return byCode(pipeline, basis.id, coded, predicate);
  switch (predicate.kind) {
    case 'and':
    case 'or': {
      if (predicate.args.length > MAX_OPERANDS) return;
      const operands = predicate.args.map((arg) => prepare(pipeline, scan, arg));
      return operands.every((operand) => operand !== undefined) ? combined(predicate.kind, operands) : undefined;
    }
    case 'inList': {
      const column = scan.columnOf(predicate.args[0]);
      const { length } = predicate.values;
      if (!column?.shape.range || column.width > 8 || length === 0 || length > MAX_OPERANDS) return;
      const values = constantsIn(predicate);
      const tests = predicate.values.map((_, index) => withinRange(column, (run) => onlyAt(values(run)[index])));
      return combined('or', tests);
    }
    case 'compare': {
      const bounds = boundsOf(scan, predicate);
      if (bounds) return bounds.column.width <= 8 ? withinRange(bounds.column, bounds.range) : undefined;
      const test = columnTestOf(scan, predicate);
      if (test?.op === '<>' && test.column.shape.range && test.column.width <= 8) return otherThan(test);
      if (test?.column.textSlot !== undefined) return againstEmpty(pipeline, scan, test);
      if (test) return isFloat(test.column.shape.type) ? againstFloat(pipeline, test) : undefined;
      const [left, right] = predicate.args.map((arg) => scan.columnOf(arg));
      return left && right && betweenColumns(left, predicate.op, right);
    }
  }
}

function combined(kind: 'and' | 'or', preparations: readonly Preparation[]): Preparation {
  return (k) => {
    const tests = preparations.map((preparation) => preparation(k));
    return (first) => tests.map((test) => test(first)).reduce((a, b) => a[kind](b));
  };
}

function withinRange(column: ScannedColumn, wanted: Late<Range>): Preparation {
  return reading([column], (k) => {
    const test = rangeTest(k.f, column.width, k.addressOf(column.values), endsOf(k, column, wanted));
    return (first) => whereValid(k, [column], first, test(first));
  });
}

/** Has the columns copied in for a test. */
function reading(columns: readonly ScannedColumn[], preparation: Preparation): Preparation {
  return (k) => {
    for (const { scanBuffer } of columns) k.scanBuffers.add(scanBuffer);
    return preparation(k);
  };
}

function otherThan({ column, value }: ColumnTest): Preparation {
  return (k) => {
    const equals = withinRange(column, (run) => onlyAt(value(run)))(k);
    return (first) => whereValid(k, [column], first, equals(first).xor(ALL_ROWS));
  };
}

/** `a op b` as `first > second` or `first = second`, perhaps with the operands swapped or the answer negated. */
const AS_PRIMITIVE: Partial<Record<Comparator, { test: 'gt' | 'eq'; swapped?: true; negated?: true }>> = {
  '=': { test: 'eq' },
  '<>': { test: 'eq', negated: true },
  '>': { test: 'gt' },
  '<': { test: 'gt', swapped: true },
  '<=': { test: 'gt', negated: true },
  '>=': { test: 'gt', swapped: true, negated: true },
};

function betweenColumns(left: ScannedColumn, op: Comparator, right: ScannedColumn): Preparation | undefined {
  const primitive = AS_PRIMITIVE[op];
  if (!primitive || !left.shape.range || !right.shape.range || left.width !== right.width || left.width > 8) return;
  const operands = primitive.swapped ? [right, left] : [left, right];
  return reading(operands, (k) => (first) => {
    const bits = blockBits(k, operands, first, ([a, b]) => integerLanes(left.width)[primitive.test](a, b));
    return whereValid(k, operands, first, primitive.negated ? bits.xor(ALL_ROWS) : bits);
  });
}

/** NaN is greater than every number, and fails every machine comparison: so `>` is tested as "not `<=`". */
function againstFloat(pipeline: PipelineBuilder, { column, op, value: constant }: ColumnTest): Preparation | undefined {
  const value = constant as Late<number>;
  if (column.width !== 8 || op.startsWith('is') || pipeline.decide((run) => Number.isNaN(value(run)))) return;
  return reading([column], (k) => {
    const bound = k.f.hoist(f64x2.splat(k.f64(value)));
    const compare = (values: V128): V128 => {
      if (op === '=' || op === '<>') return f64x2.eq(values, bound);
      const below = f64x2.gt(bound, values);
      return op === '<' || op === '>=' ? below : below.or(f64x2.eq(values, bound));
    };
    return (first) => {
      const bits = blockBits(k, [column], first, ([values]) => compare(values));
      return whereValid(k, [column], first, op === '<>' || op === '>' || op === '>=' ? bits.xor(ALL_ROWS) : bits);
    };
  });
}

/** A string is empty if the next begins where it does. */
function againstEmpty(pipeline: PipelineBuilder, scan: TableScan, test: ColumnTest): Preparation | undefined {
  const { op, value } = test;
  const { type } = test.column.shape;
  if ((op !== '=' && op !== '<>') || type.kind !== 'text' || isCollated(type)) return;
  if (!pipeline.decide((run) => value(run) === '')) return;
  const starts = scan.offsetsOf(test.column);
  const ends = { ...starts, values: starts.values + starts.width };
  return reading([starts], (k) => (first) => {
    const bits = blockBits(k, [starts, ends], first, ([a, b]) => i32x4.eq(a, b));
    return whereValid(k, [starts], first, op === '<>' ? bits.xor(ALL_ROWS) : bits);
  });
}

/** Tests each entry of a small dictionary once, into a set of 256 bits, and then looks codes up in that set. */
function byCode(pipeline: PipelineBuilder, columnId: number, column: ScannedColumn, predicate: Expr): Preparation {
  const dictionary = required(column.shape.dictionary, 'a dictionary');
  return reading([column], (k) => {
    const { f, program } = k;
    const [READY, NULL_PASSES] = [32, 36];
    const passing = f.let(k.addressOf(program.slot(40)));
    const entryPasses = (code: I32, isNull: boolean): I32 => {
      const row = newRow(k, pipeline.columns, () => code);
      row.insideMemo = true;
      row.once(columnId, () => ({ datum: intDatum(code.toI64U()), isNull: isNull ? i32(1) : undefined }));
      return holds(row, predicate);
    };
    f.if(load.i32(passing, READY).isZero(), () => {
      f.forRange(
        0,
        k.i32((run) => run.entriesOf(dictionary).size),
        (code) => {
          const byte = f.let(passing.add(code.shrU(3)));
          f.storeNarrow(1, byte, entryPasses(code, false).shl(code.and(7)).or(load.u8(byte)));
        },
      );
      if (column.shape.nullable) f.store(passing, entryPasses(i32(0), true).mul(ALL_ROWS), NULL_PASSES);
      f.store(passing, i32(1), READY);
    });
    const [lowHalf, highHalf] = [f.let(load.v128(passing)), f.let(load.v128(passing, 16))];
    const [seven, minusSixteen] = [f.let(i8x16.splat(i32(7))), f.let(i8x16.splat(i32(-16)))];
    const fitsLowHalf = dictionary.capacity <= 128;
    return (first) => {
      const bits = blockBits(k, [column], first, ([codes]) => {
        const place = f.let(shiftBytesRight(codes, i32(3)));
        const low = lowHalf.swizzle(place);
        const byte = fitsLowHalf ? low : low.or(highHalf.swizzle(i8x16.add(place, minusSixteen)));
        return bitsAreSet(f, byte, codes.and(seven));
      });
      if (!column.shape.nullable) return bits;
      const nulls = whereValid(k, [column], first, i32(ALL_ROWS)).xor(ALL_ROWS);
      return whereValid(k, [column], first, bits).or(nulls.and(load.i32(passing, NULL_PASSES)));
    };
  });
}

/** Compares a block of columns of one width, a SIMD word at a time, and packs the answers into sixteen bits. */
function blockBits(k: Kernel, columns: readonly ScannedColumn[], first: I32, compare: (words: V128[]) => V128): I32 {
  const { width } = columns[0];
  const address = k.f.let(k.frame.add(first.mul(width)));
  return packedBits(
    Array.from({ length: width }, (_, word) =>
      compare(columns.map(({ values }) => k.f.let(load.v128(address, values + 16 * word)))),
    ),
  );
}
