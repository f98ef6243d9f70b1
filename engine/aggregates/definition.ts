import type { SqlType, TypeKind } from '../../core/types/sql-type.ts';
import type { Signature } from '../../planner/catalog.ts';
import type { Expr } from '../../planner/logical/expr.ts';
import type { SortKey } from '../../planner/logical/plan.ts';
import type { F64, I64 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernels/kernel.ts';
import type { Region } from '../kernels/program.ts';
import type { Datum } from '../values/datum.ts';
import type { Cell, Shape } from '../values/shape.ts';
import type { Fold } from './folds.ts';

// What an aggregate function is: the state that it keeps for a group, and how rows and other states enter it.

/** The 64-bit words that an accumulator keeps for one group, in memory or in locals. A read sees earlier writes. */
export interface State {
  int(word: number): I64;
  float(word: number): F64;
  set(word: number, value: I64 | F64): void;
}

/** A running value. Threads keep their own, and merge them. It raises no error: that waits until a result is read. */
export interface Accumulator {
  /** Accumulators of one name over the same rows and arguments are kept once: `sum` and `avg` share theirs. */
  readonly name: string;
  /** Each word's first value: a bigint for an integer word, a number for a float. */
  readonly words: readonly (bigint | number)[];
  /** How it takes the call's arguments, or as many of them as it reads. */
  readonly operands: readonly Shape[];
  /** Other values that it takes from each row, which may be NULL. */
  readonly carried?: readonly { readonly expr: Expr; readonly shape: Shape }[];
  /** Its words are those that `foldingOf` gives for this fold, so it can merge a whole vector's. */
  readonly fold?: Fold;
  /** Takes in a row whose arguments are not NULL. A string that it holds on to must go through `keep`. */
  add(
    k: Kernel,
    state: State,
    operands: readonly Datum[],
    keep: (datum: Datum) => Datum,
    carried: readonly Cell[],
  ): void;
  /** Takes in rows that come after its own, and leaves `other` as it was. */
  merge(k: Kernel, state: State, other: State): void;
}

/** What an aggregate call can know of its rows, and ask to be kept of them. */
export interface AggregateInput {
  readonly args: readonly Expr[];
  readonly shapes: readonly Shape[];
  readonly orderBy: readonly SortKey[];
  shapeOf(expr: Expr): Shape;
  /** Exact: no group has more rows. */
  readonly rowsBound: bigint;
  /** A group may have no row that counts: for its filter, for NULL arguments, or for lack of keys. */
  readonly mayBeEmpty: boolean;
  /** Memory that lasts as long as the groups do. */
  regionOf(k: Kernel): Region;
  /** The function that it returns finds the accumulator's words among a group's. */
  accumulate(accumulator: Accumulator): (group: State) => State;
}

export interface AggregateResult {
  readonly shape: Shape;
  /** Reading it takes a pass over the group's rows. */
  readonly costly?: boolean;
  read(k: Kernel, group: State): Cell;
}

/** One overload of an aggregate: its one definition. */
export interface AggregateFunction extends Signature {
  readonly name: string;
  /** A row does not count if any of this many leading arguments is NULL. All of them, unless it is given. */
  readonly strictArgs?: number;
  plan(input: AggregateInput, type: SqlType): AggregateResult;
}

/** The overloads of an aggregate of one argument. */
export function overloads(
  name: string,
  kinds: readonly TypeKind[],
  returns: AggregateFunction['returns'],
  plan: AggregateFunction['plan'],
): AggregateFunction[] {
  return kinds.map((kind) => ({ name, parameters: [kind], returns, plan }));
}
