import { QuoinError } from '../../../core/errors.ts';
import { DOUBLE } from '../../../core/types/sql-type.ts';
import { hosted, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';

// Trigonometry in degrees. Each result is scaled by that of a well-known angle, so that those come out exact.

const radians = (degrees: number): number => degrees * (Math.PI / 180);
const sineTo30 = (x: number): number => Math.sin(radians(x)) / Math.sin(radians(30)) / 2;
const cosineTo60 = (x: number): number => 1 - (1 - Math.cos(radians(x))) / (1 - Math.cos(radians(60))) / 2;
const sineTo90 = (x: number): number => (x <= 30 ? sineTo30(x) : cosineTo60(90 - x));
const cosineTo90 = (x: number): number => (x <= 60 ? cosineTo60(x) : sineTo30(90 - x));

function sineAndCosine(degrees: number): { sine: number; cosine: number } {
  const turn = Math.abs(degrees % 360);
  const half = turn > 180 ? 360 - turn : turn;
  const quarter = half > 90 ? 180 - half : half;
  const isBelow = degrees % 360 < 0 !== turn > 180;
  return {
    sine: (isBelow ? -1 : 1) * sineTo90(degrees % 360 === 0 ? degrees % 360 : quarter),
    cosine: (half > 90 ? -1 : 1) * cosineTo90(quarter),
  };
}

/** Adding zero turns -0 into 0. */
const slope = (rise: number, run: number): number => rise / run / (sineTo90(45) / cosineTo90(45)) + 0;

const fromSine = (x: number): number => (Math.asin(x) / Math.asin(0.5)) * 30;
const fromCosine = (x: number): number => (Math.acos(x) / Math.acos(0.5)) * 60;
const arcsine = (x: number): number => (x <= 0.5 ? fromSine(x) : 90 - fromCosine(x));
const fromSlope = (angle: number): number => (angle / Math.atan(1)) * 45;

function within(limit: number, name: string, compute: (x: number) => number): ScalarFunction {
  const checked = (x: number): number => {
    if (Math.abs(x) > limit)
      throw new QuoinError('numeric_value_out_of_range', `The argument of ${name} is out of range.`);
    return compute(x);
  };
  return scalar(name, ['double'], DOUBLE, hosted(checked));
}

const ofAngle = (name: string, compute: (sine: number, cosine: number) => number): ScalarFunction =>
  within(Number.MAX_VALUE, name, (degrees) => {
    const { sine, cosine } = sineAndCosine(degrees);
    return compute(sine, cosine);
  });

export const DEGREES: readonly ScalarFunction[] = [
  ofAngle('sind', (sine) => sine),
  ofAngle('cosd', (_, cosine) => cosine),
  ofAngle('tand', slope),
  ofAngle('cotd', (sine, cosine) => slope(cosine, sine)),
  within(1, 'asind', (x) => (x >= 0 ? arcsine(x) : -arcsine(-x))),
  within(1, 'acosd', (x) => (x < 0 ? 90 + arcsine(-x) : x <= 0.5 ? 90 - fromSine(x) : fromCosine(x))),
  within(Infinity, 'atand', (x) => fromSlope(Math.atan(x))),
  scalar(
    'atan2d',
    ['double', 'double'],
    DOUBLE,
    hosted((y: number, x: number) => fromSlope(Math.atan2(y, x))),
  ),
];
