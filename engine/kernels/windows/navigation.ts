import { fault } from '../../../core/errors.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import { type I32, type I64, i32, i64 } from '../../../wasm/scalars.ts';
import { asForm } from '../../values/datum.ts';
import { decoded, unifyShapes, unlessNull } from '../../values/shape.ts';
import { CellVariable } from '../expressions/cell-variable.ts';
import { evaluate, evaluateAs } from '../expressions/evaluate.ts';
import type { WindowFunction } from './definition.ts';
import { holdsCurrentRow, spansOf } from './frames.ts';
import type { Place } from './sequence.ts';

// The window functions that give a value from another row, such as `lag`.

const returns: WindowFunction['returns'] = ([{ type }]) => type;

/** An argument that counts rows, as the current row gives it, or 1 if it is left out. */
function countAt(place: Place, arg: Expr | undefined): { value: I64; isNull?: I32 } {
  if (!arg) return { value: i64(1) };
  const { datum, isNull } = evaluate(place.row, arg);
  return { value: asForm('int', datum).value, isNull };
}

function planShift(direction: 1 | -1): WindowFunction['plan'] {
  return (sequence, { args: [value, distance, fallback] }) => {
    const own = sequence.shapeOf(value);
    const either = fallback ? unifyShapes([own, sequence.shapeOf(fallback)].map(decoded)) : own;
    const shape = { ...either, nullable: either.nullable || !fallback || sequence.shapeOf(distance).nullable };
    return {
      shape,
      read: (place) => {
        const { k, position, partition } = place;
        const { f } = k;
        const steps = countAt(place, distance);
        const target = f.let(position.toI64U().add(steps.value.mul(direction)));
        const result = new CellVariable(f, shape);
        f.if(steps.isNull?.isZero() ?? i32(1), () =>
          f.if(
            target.ge(partition.start.toI64U()).and(target.lt(partition.end.toI64U())),
            () => result.set(evaluateAs(sequence.rowAt(k, target.toI32()), value, shape)),
            fallback && (() => result.set(evaluateAs(place.row, fallback, shape))),
          ),
        );
        return result;
      },
    };
  };
}

/** Gives the value of the frame's nth row, counting from one of its ends. */
function planNth(from: 'start' | 'end'): WindowFunction['plan'] {
  return (sequence, { args: [value, nth], frame }) => {
    const own = sequence.shapeOf(value);
    const shape = { ...own, nullable: own.nullable || nth !== undefined || !holdsCurrentRow(frame) };
    return {
      shape,
      read: (place) => {
        const { k } = place;
        const { f } = k;
        const spans = spansOf(place, frame);
        const wanted = countAt(place, nth);
        if (nth) {
          const message = 'The second argument of nth_value must be greater than zero.';
          k.failIf(
            unlessNull(wanted.isNull, wanted.value.le(0)),
            fault('invalid_argument_for_nth_value_function', message),
          );
        }
        const toSkip = f.variable(wanted.value.toI32().sub(1));
        const target = f.variable(i32(-1));
        for (const { start, end } of from === 'start' ? spans : spans.toReversed()) {
          // Once it is found, what is left to skip is negative, and so too large for any later span.
          const candidate = from === 'start' ? start.add(toSkip) : end.sub(toSkip).sub(1);
          f.set(target, toSkip.ltU(end.sub(start)).select<I32>(candidate, target));
          f.set(toSkip, toSkip.sub(end.sub(start)));
        }
        const result = new CellVariable(f, shape);
        f.if(unlessNull(wanted.isNull, target.ge(0)), () =>
          result.set(evaluateAs(sequence.rowAt(k, target), value, shape)),
        );
        return result;
      },
    };
  };
}

const SHIFT_PARAMETERS: readonly WindowFunction['parameters'][] = [
  ['any'],
  ['any', 'integer'],
  ['any', 'integer', 'any'],
];

export const NAVIGATION: readonly WindowFunction[] = [
  ...SHIFT_PARAMETERS.map((parameters) => ({ name: 'lag', parameters, returns, plan: planShift(-1) })),
  ...SHIFT_PARAMETERS.map((parameters) => ({ name: 'lead', parameters, returns, plan: planShift(1) })),
  { name: 'first_value', parameters: ['any'], returns, reads: 'frame', plan: planNth('start') },
  { name: 'last_value', parameters: ['any'], returns, reads: 'frame', plan: planNth('end') },
  { name: 'nth_value', parameters: ['any', 'integer'], returns, reads: 'frame', plan: planNth('start') },
];
