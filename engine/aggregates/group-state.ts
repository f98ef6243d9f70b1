import { type Expr, exprKey } from '../../planner/logical/expr.ts';
import type { SortKey } from '../../planner/logical/plan.ts';
import type { FunctionBuilder, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type F64, f64, type I32, type I64, i64 } from '../../wasm/scalars.ts';
import { evaluateAs, holds } from '../kernels/expressions/evaluate.ts';
import type { Row } from '../kernels/expressions/row.ts';
import type { Kernel } from '../kernels/kernel.ts';
import type { PipelineBuilder } from '../kernels/pipeline-builder.ts';
import type { Region } from '../kernels/program.ts';
import type { Input } from '../kernels/run.ts';
import type { Arena } from '../runtime/arena.ts';
import { mapParts } from '../values/datum.ts';
import { anyNull, type Shape } from '../values/shape.ts';
import { aggregateFunctionOf } from './aggregates.ts';
import type { Accumulator, AggregateResult, State } from './definition.ts';
import { foldingOf } from './folds.ts';

// Lays out the states of all of a group's aggregates, and generates the code that updates them.

const WORD_BYTES = 8;

/** What an aggregate reads: its arguments, from the rows that pass its filter. */
export interface Operands {
  readonly args: readonly Expr[];
  readonly filter?: Expr;
  readonly orderBy?: readonly SortKey[];
}

interface Placed extends Operands {
  readonly accumulator: Accumulator;
  readonly firstWord: number;
  /** The arguments that may be NULL. A row in which one is does not count. */
  readonly nullable: readonly Expr[];
}

type Part = Iterable<Placed>;

const ACCUMULATORS_PER_PART = 128;

/** A bound on rows, rounded up so that the code does not change with each small change in them. */
export function roundedBound(rows: number): bigint {
  return 1n << BigInt(Math.ceil(Math.log2(rows + 1)));
}

/** All that is kept for one group: the accumulators that the aggregate calls ask for, one after another. */
export class GroupState {
  private readonly placed = new Map<string, Placed>();
  private readonly words: (bigint | number)[] = [];

  constructor(
    private readonly shapeOf: (expr: Expr) => Shape,
    private readonly rowsBound: bigint,
    /** Whether every group has at least one row. */
    private readonly neverEmpty: boolean,
    /** Where accumulators that collect their rows put them. */
    private readonly regionOf: (k: Kernel) => Region,
  ) {}

  get bytes(): number {
    return WORD_BYTES * this.words.length;
  }

  /** Adds what a call needs. Its result is read into locals. */
  plan(name: string, operands: Operands, type: Shape['type']): AggregateResult {
    const { args, filter, orderBy = [] } = operands;
    const { shapeOf, rowsBound, regionOf } = this;
    const definition = aggregateFunctionOf(name, args);
    const strict = { args: args.slice(0, definition.strictArgs), filter };
    const shapes = args.map(shapeOf);
    const mayBeEmpty = !this.neverEmpty || filter !== undefined || strict.args.some((arg) => shapeOf(arg).nullable);
    const accumulate = (accumulator: Accumulator): ((group: State) => State) => this.place(accumulator, strict);
    const result = definition.plan(
      { args, shapes, orderBy, shapeOf, rowsBound, mayBeEmpty, accumulate, regionOf },
      type,
    );
    return {
      ...result,
      read: (k, group) => {
        const { datum, isNull } = result.read(k, group);
        return { datum: mapParts(datum, (part) => k.f.let(part)), isNull: isNull && k.f.let(isNull) };
      },
    };
  }

  place(accumulator: Accumulator, { args, filter }: Operands): (group: State) => State {
    const nullable = args.filter((arg) => this.shapeOf(arg).nullable);
    const read = [
      ...args.slice(0, accumulator.operands.length),
      ...(accumulator.carried ?? []).map(({ expr }) => expr),
    ];
    const key = [accumulator.name, read.map(exprKey), nullable.map(exprKey), filter && exprKey(filter)].join(' / ');
    const placed = this.placed.get(key) ?? { accumulator, args, filter, nullable, firstWord: this.words.length };
    if (!this.placed.has(key)) this.words.push(...accumulator.words);
    this.placed.set(key, placed);
    return (group) => from(group, placed.firstWord);
  }

  start(group: State): void {
    for (const [index, word] of this.words.entries())
      group.set(index, typeof word === 'bigint' ? i64(word) : f64(word));
  }

  /** The accumulators in parts, for a kernel each: V8's time to compile one grows with its locals times its branches. */
  get parts(): Part[] {
    const all = [...this.placed.values()];
    const count = Math.max(1, Math.ceil(all.length / ACCUMULATORS_PER_PART));
    return Array.from({ length: count }, (_, part) =>
      all.slice(part * ACCUMULATORS_PER_PART, (part + 1) * ACCUMULATORS_PER_PART),
    );
  }

  /** Strings that the group holds on to are copied into the arena. Without one, they must outlast the group. */
  add(row: Row, group: State, arena?: Input<Arena>, part: Part = this.placed.values()): void {
    const { k, columns } = row;
    for (const { accumulator, args, filter, nullable, firstWord } of part) {
      const addOperands = (): void => {
        const operands = accumulator.operands.map((shape, index) => evaluateAs(row, args[index], shape).datum);
        const carried = (accumulator.carried ?? []).map(({ expr, shape }) => evaluateAs(row, expr, shape));
        accumulator.add(
          k,
          from(group, firstWord),
          operands,
          (datum) => (arena ? k.keep(arena, datum) : datum),
          carried,
        );
      };
      const addUnlessNull = (): void => {
        const isNull = anyNull(nullable.map((arg) => evaluateAs(row, arg, columns.shapeOf(arg))));
        if (isNull) row.if(isNull.isZero(), addOperands);
        else addOperands();
      };
      if (filter) row.if(holds(row, filter), addUnlessNull);
      else addUnlessNull();
    }
  }

  /** Takes a stage's rows into the one group that there is: a vector at a time where it can, and else row by row. */
  addAll(pipeline: PipelineBuilder, k: Kernel, count: I32, group: State, arena: Input<Arena>): void {
    const others = [...this.placed.values()].filter(({ accumulator, args, filter, nullable, firstWord }) => {
      const { fold } = accumulator;
      const folding = fold && !filter && nullable.length === 0 ? foldingOf(pipeline, fold, args[0]) : undefined;
      if (!folding) return true;
      const words = folding(k, count).map((word) => k.f.let(word));
      accumulator.merge(k, from(group, firstWord), { ...group, int: (word) => words[word] ?? i64(0) });
      return false;
    });
    if (others.length > 0) pipeline.forEachRow(k, count, (row) => this.add(row, group, arena, others));
  }

  merge(k: Kernel, group: State, other: State): void {
    for (const { accumulator, firstWord } of this.placed.values()) {
      accumulator.merge(k, from(group, firstWord), from(other, firstWord));
    }
  }

  /** Works on a group in locals, and then stores it back. */
  inLocals(f: FunctionBuilder, address: I32, use: (group: State) => void): void {
    const locals = this.words.map((word, index) =>
      f.variable<I64 | F64>((typeof word === 'bigint' ? load.i64 : load.f64)(address, WORD_BYTES * index)),
    );
    use({
      int: (word) => f.let(locals[word] as I64),
      float: (word) => f.let(locals[word] as F64),
      set: (word, value) => f.set(locals[word] as Variable<I64 | F64>, value),
    });
    for (const [index, local] of locals.entries()) f.store(address, local, WORD_BYTES * index);
  }
}

export function stateAt(f: FunctionBuilder, address: I32, offset = 0): State {
  return {
    int: (word) => f.let(load.i64(address, offset + WORD_BYTES * word)),
    float: (word) => f.let(load.f64(address, offset + WORD_BYTES * word)),
    set: (word, value) => f.store(address, value, offset + WORD_BYTES * word),
  };
}

function from(state: State, first: number): State {
  return {
    int: (word) => state.int(first + word),
    float: (word) => state.float(first + word),
    set: (word, value) => state.set(first + word, value),
  };
}
