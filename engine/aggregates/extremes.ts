import { type I32, type I64, i64 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { less } from '../values/compare.ts';
import {
  alignedDatum,
  asForm,
  boolDatum,
  bytesDatum,
  type Datum,
  type Form,
  floatDatum,
  INT64,
  intDatum,
  looseDatum,
  wideDatum,
  zeroDatum,
} from '../values/datum.ts';
import { decoded, type Shape, storedForm } from '../values/shape.ts';
import { emptiness } from './count.ts';
import type { Accumulator, AggregateFunction, AggregateInput, AggregateResult, State } from './definition.ts';
import { planFirst } from './ordered.ts';

// Aggregates that pick the value of one row, such as `min` and `max`.

type Extreme = 'min' | 'max';

/** Of integers or truth values, with no branch. */
function planIntegerExtreme(extreme: Extreme, input: AggregateInput, shape: Shape): AggregateResult {
  const pick = ({ f }: Kernel, state: State, value: I64): void => {
    const held = f.let(state.int(0));
    state.set(0, (extreme === 'min' ? value.lt(held) : value.gt(held)).select(value, held));
  };
  const best = input.accumulate({
    name: extreme,
    fold: extreme,
    words: [extreme === 'min' ? INT64.max : INT64.min],
    operands: [shape],
    add: (k, state, [operand]) =>
      pick(k, state, operand.form === 'bool' ? operand.bit.toI64U() : asForm('int', operand).value),
    merge: (k, state, other) => pick(k, state, other.int(0)),
  });
  const isEmpty = emptiness(input);
  return {
    shape: { ...shape, nullable: input.mayBeEmpty },
    read: (_, group) => {
      const value = best(group).int(0);
      return { datum: storedForm(shape) === 'bool' ? boolDatum(value.eq(1)) : intDatum(value), isNull: isEmpty(group) };
    },
  };
}

/** Holds the first value, and then any that `beats` it. Word 0 says whether there is one yet. */
function planHeld(
  name: string,
  input: AggregateInput,
  shape: Shape,
  beats?: (k: Kernel, value: Datum, held: Datum) => I32,
): AggregateResult {
  const form = storedForm(shape);
  const offer = (k: Kernel, state: State, value: Datum, keep: (datum: Datum) => Datum): void => {
    const isFirst = state.int(0).isZero();
    k.f.if(beats ? isFirst.or(beats(k, value, heldIn(k, state, form))) : isFirst, () => {
      for (const [index, word] of [i64(1), ...wordsOf(keep(value))].entries()) state.set(index, word);
    });
  };
  const accumulator: Accumulator = {
    name,
    words: [0n, ...wordsOf(zeroDatum(form)).map(() => 0n)],
    operands: [shape],
    add: (k, state, [operand], keep) => offer(k, state, operand, keep),
    merge: (k, state, other) =>
      k.f.if(other.int(0).ne(0), () => offer(k, state, heldIn(k, other, form), (kept) => kept)),
  };
  const held = input.accumulate(accumulator);
  return {
    shape: { ...shape, nullable: input.mayBeEmpty },
    read: (k, group) => ({
      datum: heldIn(k, held(group), form),
      isNull: input.mayBeEmpty ? held(group).int(0).isZero() : undefined,
    }),
  };
}

function wordsOf(datum: Datum): I64[] {
  switch (datum.form) {
    case 'bool':
      return [datum.bit.toI64U()];
    case 'int':
      return [datum.value];
    case 'float':
      return [datum.value.bits()];
    case 'wide':
      return [datum.low, datum.high];
    case 'aligned':
      return [datum.value, datum.scale.toI64U()];
    case 'loose':
      return [datum.low, datum.high, datum.scale.toI64U()];
    case 'bytes':
      return [datum.length.toI64U().shl(32).or(datum.address.toI64U())];
  }
}

function heldIn({ f }: Kernel, state: State, form: Form, first = 1): Datum {
  const word = state.int(first);
  if (typeof form === 'object') return alignedDatum(word, state.int(first + 1).toI32(), form);
  switch (form) {
    case 'loose':
      return looseDatum(word, state.int(first + 1), state.int(first + 2).toI32());
    case 'bool':
      return boolDatum(word.toI32());
    case 'int':
      return intDatum(word);
    case 'float':
      return floatDatum(word.bitsAsF64());
    case 'wide':
      return wideDatum(word, state.int(first + 1));
    case 'bytes':
      return bytesDatum(f.let(word.toI32()), f.let(word.shrU(32).toI32()));
  }
}

function planExtreme(extreme: Extreme): AggregateFunction['plan'] {
  return (input, type) => {
    const shape = decoded(input.shapes[0]);
    const form = storedForm(shape);
    if (form === 'int' || form === 'bool') return planIntegerExtreme(extreme, input, shape);
    const beats = ({ f }: Kernel, a: Datum, b: Datum): I32 =>
      extreme === 'min' ? less(f, type, a, b) : less(f, type, b, a);
    // Of 1.5 and 1.50, PostgreSQL keeps the later.
    const keepsLater = type.kind === 'numeric';
    return planHeld(extreme, input, shape, (k, value, held) =>
      keepsLater ? beats(k, held, value).isZero() : beats(k, value, held),
    );
  };
}

/** `arg_min(value, key)` and `arg_max`. Word 0 says whether there is a row yet, and its key and value follow. */
function planAtExtreme(extreme: Extreme): AggregateFunction['plan'] {
  return (input) => {
    const [valueShape, keyShape] = [input.shapes[0], decoded(input.shapes[1])];
    const [valueForm, keyForm] = [storedForm(valueShape), storedForm(keyShape)];
    const valueWord = 1 + wordsOf(zeroDatum(keyForm)).length;
    const offer = (k: Kernel, state: State, [value, key]: readonly Datum[], keep: (datum: Datum) => Datum): void => {
      const held = heldIn(k, state, keyForm);
      const wins = extreme === 'min' ? less(k.f, keyShape.type, key, held) : less(k.f, keyShape.type, held, key);
      k.f.if(state.int(0).isZero().or(wins), () => {
        const words = [i64(1), ...wordsOf(keep(key)), ...wordsOf(keep(value))];
        for (const [index, word] of words.entries()) state.set(index, word);
      });
    };
    const best = input.accumulate({
      name: `arg_${extreme}`,
      words: Array(valueWord + wordsOf(zeroDatum(valueForm)).length).fill(0n),
      operands: [valueShape, keyShape],
      add: offer,
      merge: (k, state, other) =>
        k.f.if(other.int(0).ne(0), () =>
          offer(k, state, [heldIn(k, other, valueForm, valueWord), heldIn(k, other, keyForm)], (kept) => kept),
        ),
    });
    return {
      shape: { ...valueShape, nullable: input.mayBeEmpty },
      read: (k, group) => ({
        datum: heldIn(k, best(group), valueForm, valueWord),
        isNull: input.mayBeEmpty ? best(group).int(0).isZero() : undefined,
      }),
    };
  };
}

function planAnyValue(input: AggregateInput): AggregateResult {
  return input.orderBy.length > 0 ? planFirst(input) : planHeld('any_value', input, input.shapes[0]);
}

const returns: AggregateFunction['returns'] = ([{ type }]) => type;

export const EXTREMES: readonly AggregateFunction[] = [
  { name: 'min', parameters: ['any'], returns, plan: planExtreme('min') },
  { name: 'max', parameters: ['any'], returns, plan: planExtreme('max') },
  { name: 'bool_and', parameters: ['boolean'], returns, plan: planExtreme('min') },
  { name: 'every', parameters: ['boolean'], returns, plan: planExtreme('min') },
  { name: 'bool_or', parameters: ['boolean'], returns, plan: planExtreme('max') },
  { name: 'any_value', parameters: ['any'], returns, plan: planAnyValue },
  { name: 'arg_min', parameters: ['any', 'any'], returns, plan: planAtExtreme('min') },
  { name: 'arg_max', parameters: ['any', 'any'], returns, plan: planAtExtreme('max') },
];
