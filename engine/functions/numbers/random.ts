import { errorOf, fault } from '../../../core/errors.ts';
import { BIGINT, DATE, DOUBLE, INTEGER, NUMERIC, TIMESTAMP, TIMESTAMPTZ } from '../../../core/types/sql-type.ts';
import { floatDatum, intDatum } from '../../values/datum.ts';
import { always, guarded, harmless, hosted, hostedWithTypes, intOf, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { randomFraction } from '../math-imports.ts';
import { refusesInfinity, withInfinities } from '../time/infinities.ts';
import { onCommonScale } from './numeric-operands.ts';

const BAD_BOUNDS = fault('invalid_parameter_value', 'The lower bound of random must not exceed the upper bound.');

const randomBetween: Implementation = always(
  guarded((emitter, args) => {
    const [low, high] = args.map(intOf);
    emitter.failIf(low.gt(high), BAD_BOUNDS);
    const choices = high.sub(low).add(1).toF64();
    return intDatum(low.add(emitter.f.call(randomFraction)[0].mul(choices).toI64()));
  }),
);

/** Draws so many more bits than the choices need that none is measurably likelier. */
function drawBetween(low: bigint, high: bigint): bigint {
  if (low > high) throw errorOf(BAD_BOUNDS);
  const choices = high - low + 1n;
  let drawn = 0n;
  for (let room = choices << 32n; room > 0n; room >>= 32n)
    drawn = (drawn << 32n) | BigInt(Math.floor(Math.random() * 2 ** 32));
  return low + (drawn % choices);
}

const drawMoment = withInfinities(refusesInfinity('The bounds of random must be finite.'), hosted(drawBetween));

/** By the transform of Box and Muller. */
const drawNormal = hosted(
  (mean: number = 0, deviation: number = 1) =>
    mean + deviation * Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.sin(2 * Math.PI * Math.random()),
);

export const RANDOM: readonly ScalarFunction[] = [
  scalar('random', [], DOUBLE, always(harmless(({ f }) => floatDatum(f.call(randomFraction)[0]))), {
    volatile: true,
    canFail: false,
  }),
  scalar('random', ['integer', 'integer'], INTEGER, randomBetween, { volatile: true }),
  scalar('random', ['bigint', 'bigint'], BIGINT, hosted(drawBetween), { volatile: true }),
  scalar('random', ['numeric', 'numeric'], NUMERIC, hostedWithTypes(onCommonScale(drawBetween)), { volatile: true }),
  ...[DATE, TIMESTAMP, TIMESTAMPTZ].map((type) =>
    scalar('random', [type.kind, type.kind], type, drawMoment, { volatile: true }),
  ),
  ...[0, 1, 2].map((count) =>
    scalar('random_normal', Array(count).fill('double'), DOUBLE, drawNormal, { volatile: true, canFail: false }),
  ),
];
