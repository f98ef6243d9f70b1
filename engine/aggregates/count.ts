import { BIGINT, type SqlType } from '../../core/types/sql-type.ts';
import { rangeOfType } from '../../core/types/value.ts';
import type { I32, I64 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { asForm, type Datum, intDatum } from '../values/datum.ts';
import type { Accumulator, AggregateFunction, AggregateInput, AggregateResult, State } from './definition.ts';

// `count`, and the row counts by which other aggregates tell an empty group.

export const COUNTER: Accumulator = {
  name: 'count',
  fold: 'count',
  words: [0n],
  operands: [],
  add: (_, state) => state.set(0, state.int(0).add(1)),
  merge: (_, state, other) => state.set(0, state.int(0).add(other.int(0))),
};

export function rowCount(input: AggregateInput): (group: State) => I64 {
  const counter = input.accumulate(COUNTER);
  return (group) => counter(group).int(0);
}

/** Whether a group had no row that counts. It keeps a count only where that can happen. */
export function emptiness(input: AggregateInput): (group: State) => I32 | undefined {
  const count = input.mayBeEmpty ? rowCount(input) : undefined;
  return (group) => count?.(group).isZero();
}

/** A result that is NULL for a group without rows, and may be any value of its type. */
export function unlessEmpty(
  input: AggregateInput,
  type: SqlType,
  read: (k: Kernel, group: State) => Datum,
): AggregateResult {
  const isEmpty = emptiness(input);
  return {
    shape: { type, range: rangeOfType(type), nullable: input.mayBeEmpty },
    read: (k, group) => ({ datum: read(k, group), isNull: isEmpty(group) }),
  };
}

export const planCount: AggregateFunction['plan'] = (input, type) => {
  const count = rowCount(input);
  return {
    shape: { type, range: { min: 0n, max: input.rowsBound }, nullable: false },
    read: (_, group) => ({ datum: intDatum(count(group)) }),
  };
};

/** As in DuckDB, it is a sum, and so NULL of no rows. */
const planCountIf: AggregateFunction['plan'] = (input, type) => {
  const counter = input.accumulate({
    name: 'count_if',
    words: COUNTER.words,
    merge: COUNTER.merge,
    operands: input.shapes,
    add: (_, state, [holds]) => state.set(0, state.int(0).add(asForm('bool', holds).bit.toI64U())),
  });
  const result = unlessEmpty(input, type, (_, group) => intDatum(counter(group).int(0)));
  return { ...result, shape: { ...result.shape, range: { min: 0n, max: input.rowsBound } } };
};

export const COUNT: readonly AggregateFunction[] = [
  { name: 'count', parameters: [], returns: () => BIGINT, plan: planCount },
  { name: 'count', parameters: ['any'], returns: () => BIGINT, plan: planCount },
  { name: 'count_if', parameters: ['boolean'], returns: () => BIGINT, plan: planCountIf },
];
