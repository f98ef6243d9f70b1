import { BIGINT } from '../../core/types/sql-type.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { f64, I32, I64, i32, i64 } from '../../wasm/scalars.ts';
import { maxBytes } from '../../wasm/simd.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { MIXER } from '../values/byte-strings.ts';
import { hashOf } from '../values/compare.ts';
import { INT64, intDatum } from '../values/datum.ts';
import { decoded } from '../values/shape.ts';
import type { AggregateFunction, AggregateInput, AggregateResult, State } from './definition.ts';

// `approx_count_distinct`. A group keeps a set of its values' hashes while they are few, which is small and exact, and
// then HyperLogLog's registers. The answer depends only on the values, however the rows fall to threads.

const REGISTER_BITS = 12;
const REGISTERS = 1 << REGISTER_BITS;
const HASH_BYTES = 8;
const FIRST_BYTES = 4 * HASH_BYTES;
/** A set that is over three quarters full grows fourfold. Once it would be as large as the registers, it becomes them. */
const GROWTH = 4;
/** A group's words. Its table has no bytes until it has a row. */
const [TABLE, BYTES, HASHES] = [0, 1, 2];

function raiseRegister(f: FunctionBuilder, registers: I32, hash: I64): void {
  const register = f.let(registers.add(hash.shrU(64 - REGISTER_BITS).toI32()));
  const rank = f.let(hash.shl(REGISTER_BITS).or(1).leadingZeros().toI32().add(1));
  f.if(rank.gt(load.u8(register)), () => f.storeNarrow(1, register, rank));
}

/** `(table, bytes, hash)`: gives 1 if a set gained the hash, which is never 0. */
const INSERT = routine('sketchHash', [I32, I32, I64], [I32], (f, table, bytes, hash) => {
  f.if(bytes.eq(REGISTERS), () => {
    raiseRegister(f, table, hash);
    f.return(i32(0));
  });
  const offset = f.variable(hash.shrU(32).toI32());
  f.loop((next) => {
    const slot = f.let(table.add(offset.and(bytes.sub(HASH_BYTES))));
    f.if(load.i64(slot).eq(hash), () => f.return(i32(0)));
    f.increment(offset, HASH_BYTES);
    f.jumpIf(load.i64(slot).ne(0), next);
    f.store(slot, hash);
    f.return(i32(1));
  });
});

function forEachHash(f: FunctionBuilder, state: State, visit: (hash: I64) => void): void {
  const table = f.let(state.int(TABLE).toI32());
  const visitSlot = (slot: I32): void => {
    const hash = f.let(load.i64(slot));
    f.if(hash.ne(0), () => visit(hash));
  };
  f.forRange(table, table.add(state.int(BYTES).toI32()), visitSlot, HASH_BYTES);
}

/** The improved estimator of Ertl, "New cardinality estimation algorithms for HyperLogLog sketches". */
const ESTIMATE = routine('estimateDistinct', [I32], [I64], (f, registers) => {
  const [empty, sum] = [f.variable(i32(0)), f.variable(f64(0))];
  f.forRange(registers, registers.add(REGISTERS), (register) => {
    const rank = f.let(load.u8(register));
    f.increment(empty, rank.isZero());
    f.set(sum, sum.add(i64(1023).sub(rank.toI64U()).shl(52).bitsAsF64()));
  });
  const [power, weight] = [f.variable(empty.toI64U().toF64().div(REGISTERS)), f.variable(f64(REGISTERS))];
  f.forRange(0, 2 * REGISTER_BITS, () => {
    f.set(power, power.mul(power));
    f.set(sum, sum.add(power.mul(weight)));
    f.set(weight, weight.mul(2));
  });
  f.return(
    f64(REGISTERS ** 2 / (2 * Math.LN2))
      .div(sum)
      .nearest()
      .toI64(),
  );
});

function plan(input: AggregateInput): AggregateResult {
  const shape = decoded(input.shapes[0]);
  const isDense = (state: State): I32 => state.int(BYTES).eq(REGISTERS);
  const resize = (k: Kernel, state: State, wanted: I32): void => {
    const { f } = k;
    const bytes = f.let(wanted);
    const table = k.take(input.regionOf(k), bytes);
    f.fillMemory(table, i32(0), bytes);
    forEachHash(f, state, (hash) => f.call(INSERT, table, bytes, hash));
    state.set(TABLE, table.toI64U());
    state.set(BYTES, bytes.toI64U());
  };
  const addToSet = (k: Kernel, state: State, hash: I64): void => {
    const { f } = k;
    f.if(state.int(BYTES).isZero(), () => resize(k, state, i32(FIRST_BYTES)));
    const bytes = f.let(state.int(BYTES).toI32());
    f.if(f.call(INSERT, state.int(TABLE).toI32(), bytes, hash)[0], () => {
      state.set(HASHES, state.int(HASHES).add(1));
      const isFull = state
        .int(HASHES)
        .toI32()
        .mul(4 * HASH_BYTES)
        .gt(bytes.mul(3));
      f.if(isFull, () => resize(k, state, bytes.mul(GROWTH).minU(REGISTERS)));
    });
  };
  const mergeRegisters = (k: Kernel, state: State, other: State): void => {
    const { f } = k;
    f.if(isDense(state).isZero(), () => resize(k, state, i32(REGISTERS)));
    const [own, theirs] = [state, other].map((words) => f.let(words.int(TABLE).toI32()));
    const raise = (at: I32): void => f.store(own.add(at), maxBytes(load.v128(own.add(at)), load.v128(theirs.add(at))));
    f.forRange(0, REGISTERS, raise, 16);
  };
  const sketch = input.accumulate({
    name: 'sketch',
    words: [0n, 0n, 0n],
    operands: [shape],
    add: (k, state, [datum]) => {
      const { f } = k;
      const rough = f.let(hashOf(f, [{ datum, type: shape.type }]).add(MIXER));
      const hash = f.let(rough.xor(rough.shrU(29)).mul(MIXER).or(1));
      f.if(
        isDense(state),
        () => raiseRegister(f, state.int(TABLE).toI32(), hash),
        () => addToSet(k, state, hash),
      );
    },
    merge: (k, state, other) =>
      k.f.if(
        isDense(other),
        () => mergeRegisters(k, state, other),
        () => forEachHash(k.f, other, (hash) => addToSet(k, state, hash)),
      ),
  });
  return {
    shape: { type: BIGINT, range: { min: 0n, max: INT64.max }, nullable: false },
    costly: true,
    read: ({ f }, group) => {
      const state = sketch(group);
      const count = f.variable(state.int(HASHES));
      f.if(isDense(state), () => f.set(count, f.call(ESTIMATE, state.int(TABLE).toI32())[0]));
      return { datum: intDatum(count) };
    },
  };
}

export const DISTINCT_SKETCH: AggregateFunction = {
  name: 'approx_count_distinct',
  parameters: ['any'],
  returns: () => BIGINT,
  plan,
};
