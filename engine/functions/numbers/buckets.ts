import { QuoinError } from '../../../core/errors.ts';
import { atCommonScale } from '../../../core/types/numeric.ts';
import { INTEGER } from '../../../core/types/sql-type.ts';
import { type I32, type I64, i64 } from '../../../wasm/scalars.ts';
import { intDatum } from '../../values/datum.ts';
import { always, floatOf, guarded, HOSTED, hostOf, intOf, orHost, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { largestMagnitude, lowOf } from '../formula.ts';
import { fixedArgument, fixedAt, onNumbers } from './numeric-operands.ts';

// `width_bucket`. Its kernels take rising bounds and a modest number of buckets, and leave the rest to JS.

const MOST_BUCKETS = 2 ** 16;
/** A difference of two such numbers, times the buckets, fits 64 bits. */
const LARGEST_EXACT = 2n ** 45n;

function widthBucket(value: number, first: number, last: number, buckets: bigint): bigint {
  if (buckets <= 0n || Number.isNaN(value) || !Number.isFinite(first) || !Number.isFinite(last) || first === last) {
    throw new QuoinError(
      'invalid_argument_for_width_bucket_function',
      'width_bucket needs a number, two different finite bounds and at least one bucket.',
    );
  }
  if (first < last ? value < first : value > first) return 0n;
  if (first < last ? value >= last : value <= last) return buckets + 1n;
  const unit = Number.isFinite(last - first) ? 1 : 2;
  const share = (value / unit - first / unit) / (last / unit - first / unit);
  return BigInt(Math.min(Math.trunc(Number(buckets) * share) + 1, Number(buckets)));
}

function exactWidthBucket(value: bigint, first: bigint, last: bigint, buckets: bigint): bigint {
  if (buckets <= 0n || first === last) {
    throw new QuoinError(
      'invalid_argument_for_width_bucket_function',
      'width_bucket needs two different bounds and at least one bucket.',
    );
  }
  if (first > last) return exactWidthBucket(-value, -first, -last, buckets);
  return value < first ? 0n : value >= last ? buckets + 1n : ((value - first) * buckets) / (last - first) + 1n;
}

const isModest = (buckets: I64): I32 => buckets.sub(1).ltU(MOST_BUCKETS);

const ofFloats: Implementation = always(
  guarded((emitter, args) =>
    orHost(emitter, args, 'int', (giveUp) => {
      const { f } = emitter;
      const [value, first, last] = args.slice(0, 3).map(floatOf);
      const [buckets, width] = [intOf(args[3]), f.let(last.sub(first))];
      f.jumpIf(isModest(buckets).and(width.gt(0)).and(width.lt(Infinity)).and(value.eq(value)).isZero(), giveUp);
      const bucket = f.variable(value.lt(first).select<I64>(i64(0), buckets.add(1)));
      f.if(value.ge(first).and(value.lt(last)), () => {
        const before = f.let(buckets.toF64().mul(value.sub(first).div(width)).toI64());
        f.set(bucket, before.add(before.lt(buckets).toI64U()));
      });
      return intDatum(bucket);
    }),
  ),
  hostOf(widthBucket),
);

const bucketOfNumbers = onNumbers((...numbers) => {
  const [value, first, last] = atCommonScale(numbers.slice(0, 3)).digits;
  return { unscaled: exactWidthBucket(value, first, last, numbers[3].unscaled), scale: 0 };
});

const ofExact: Implementation = {
  specialize: (domains) => {
    const fixed = [0, 1, 2].flatMap((index) => fixedArgument(domains, index) ?? []);
    const scale = Math.max(...fixed.map(({ maxScale }) => maxScale));
    const numbers = fixed.map((number) => fixedAt(number, scale));
    if (fixed.length < 3 || numbers.some(({ range, canFail }) => canFail || largestMagnitude(range) > LARGEST_EXACT))
      return HOSTED;
    return guarded((emitter, args) =>
      orHost(emitter, args, 'int', (giveUp) => {
        const { f } = emitter;
        const [value, first, last] = numbers.map((number) => f.let(lowOf(number.emit(emitter, args))));
        const buckets = intOf(args[3]);
        f.jumpIf(isModest(buckets).and(first.lt(last)).isZero(), giveUp);
        const before = value.lt(last).select<I64>(value.sub(first).mul(buckets).div(last.sub(first)), buckets);
        return intDatum(value.lt(first).select<I64>(i64(0), before.add(1)));
      }),
    );
  },
  host: bucketOfNumbers,
};

export const BUCKETS: readonly ScalarFunction[] = [
  scalar('width_bucket', ['numeric', 'numeric', 'numeric', 'integer'], INTEGER, ofExact),
  scalar('width_bucket', ['double', 'double', 'double', 'integer'], INTEGER, ofFloats),
];
