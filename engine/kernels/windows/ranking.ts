import { fault } from '../../../core/errors.ts';
import { BIGINT, DOUBLE, INTEGER } from '../../../core/types/sql-type.ts';
import type { I32 } from '../../../wasm/scalars.ts';
import { roundedBound } from '../../aggregates/group-state.ts';
import { asForm, floatDatum, intDatum } from '../../values/datum.ts';
import { unlessNull } from '../../values/shape.ts';
import { evaluate } from '../expressions/evaluate.ts';
import type { WindowFunction } from './definition.ts';
import type { Place } from './sequence.ts';

// The window functions that depend only on a row's position, such as `rank`.

/** Counts from 1, given how many come before. */
function ordinal(name: string, reads: WindowFunction['reads'], before: (place: Place) => I32): WindowFunction {
  return {
    name,
    reads,
    parameters: [],
    returns: () => BIGINT,
    plan: (sequence) => ({
      shape: { type: BIGINT, range: { min: 1n, max: roundedBound(sequence.rowsBound) }, nullable: false },
      read: (place) => ({ datum: intDatum(before(place).add(1).toI64U()) }),
    }),
  };
}

function fraction(name: string, terms: (place: Place) => [I32, I32]): WindowFunction {
  return {
    name,
    reads: 'peers',
    parameters: [],
    returns: () => DOUBLE,
    plan: () => ({
      shape: { type: DOUBLE, nullable: false },
      read: (place) => {
        const [part, whole] = terms(place).map((term) => term.toI64U().toF64());
        return { datum: floatDatum(part.div(whole)) };
      },
    }),
  };
}

/** Buckets differ by at most one row, and the larger come first. The partition's first row says how many there are. */
const NTILE: WindowFunction = {
  name: 'ntile',
  parameters: ['integer'],
  returns: () => INTEGER,
  plan: (sequence, { args: [wanted] }) => ({
    shape: {
      type: INTEGER,
      range: { min: 1n, max: roundedBound(sequence.rowsBound) - 1n },
      nullable: sequence.shapeOf(wanted).nullable,
    },
    read: ({ k, position, partition: { start, end } }) => {
      const { f } = k;
      const { datum, isNull } = evaluate(sequence.rowAt(k, start), wanted);
      const { value } = asForm('int', datum);
      k.failIf(
        unlessNull(isNull, value.le(0)),
        fault('invalid_argument_for_ntile_function', 'The argument of ntile must be greater than zero.'),
      );
      const buckets = f.let(value.toI32().max(1));
      const [index, rows] = [f.let(position.sub(start)), f.let(end.sub(start))];
      const [size, larger] = [f.let(rows.divU(buckets)), f.let(rows.remU(buckets))];
      const inLarger = f.let(index.ltU(larger.mul(size.add(1))));
      const bucket = inLarger.select(index, index.sub(larger)).divU(size.add(inLarger));
      return { datum: intDatum(bucket.add(1).toI64U()), isNull };
    },
  }),
};

export const RANKING: readonly WindowFunction[] = [
  ordinal('row_number', undefined, ({ position, partition }) => position.sub(partition.start)),
  ordinal('rank', 'peers', ({ peers, partition }) => peers.start.sub(partition.start)),
  ordinal('dense_rank', 'peers', ({ k, sequence: { peers }, position, partition }) =>
    peers.numberAt(k, position).sub(peers.numberAt(k, partition.start)),
  ),
  fraction('percent_rank', ({ k, peers, partition: { start, end } }) => [
    peers.start.sub(start),
    k.f.let(end.sub(start).sub(1).max(1)),
  ]),
  fraction('cume_dist', ({ peers, partition: { start, end } }) => [peers.end.sub(start), end.sub(start)]),
  NTILE,
];
