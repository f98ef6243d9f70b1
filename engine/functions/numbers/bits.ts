import type { SqlType } from '../../../core/types/sql-type.ts';
import type { Range } from '../../../core/types/value.ts';
import { intDatum } from '../../values/datum.ts';
import { always, harmless, intOf, NEVER_FAILS, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { byFormula, constant, difference, type Formula, largestMagnitude, narrowStep } from '../formula.ts';
import { INTEGER_TYPES } from './arithmetic.ts';

// The bitwise operators of integers.

/** Every value that needs no more bits than the operands do. */
function sameBits(a: Range, b: Range): Range {
  const bitsOf = ({ min, max }: Range): number =>
    largestMagnitude({ min: min < 0n ? ~min : min, max: max < 0n ? ~max : max }).toString(2).length;
  const size = 1n << BigInt(Math.max(bitsOf(a), bitsOf(b)));
  return { min: a.min < 0n || b.min < 0n ? -size : 0n, max: size - 1n };
}

function bitwise(operation: 'and' | 'or' | 'xor'): Implementation {
  return byFormula((a, b) => {
    const mask = operation === 'and' ? [b, a].find(({ range }) => range.min >= 0n) : undefined;
    const range = mask ? { min: 0n, max: mask.range.max } : sameBits(a.range, b.range);
    return narrowStep(range, [a, b], (_, x, y) => x[operation](y));
  });
}

const complement = (value: Formula): Formula => difference(constant(-1), value);

/** As in C, a SMALLINT is shifted as an INTEGER, and bits that leave the type are lost. */
function shifts(type: SqlType, width: number): ScalarFunction[] {
  const shift = (direction: 'shl' | 'shr'): Implementation =>
    always(
      harmless((_, [value, count]) => {
        const moved = intOf(value)[direction](intOf(count).and(Math.max(width, 32) - 1));
        return intDatum(moved.shl(64 - width).shr(64 - width));
      }),
    );
  return [
    scalar('<<', [type.kind, 'integer'], type, shift('shl'), NEVER_FAILS),
    scalar('>>', [type.kind, 'integer'], type, shift('shr'), NEVER_FAILS),
  ];
}

export const BITS: readonly ScalarFunction[] = INTEGER_TYPES.flatMap((type, index) => [
  scalar('&', [type.kind, type.kind], type, bitwise('and'), NEVER_FAILS),
  scalar('|', [type.kind, type.kind], type, bitwise('or'), NEVER_FAILS),
  scalar('#', [type.kind, type.kind], type, bitwise('xor'), NEVER_FAILS),
  scalar('~', [type.kind], type, byFormula(complement), NEVER_FAILS),
  ...shifts(type, 16 << index),
]);
