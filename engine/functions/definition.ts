import type { Fault } from '../../core/errors.ts';
import type { Alignment } from '../../core/types/alignment.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import type { Range, Value } from '../../core/types/value.ts';
import type { ScalarSignature } from '../../planner/catalog.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import type { I32 } from '../../wasm/scalars.ts';
import type { Input, Late } from '../kernels/run.ts';
import type { Datum, Domain } from '../values/datum.ts';

// What a scalar function is: its signature, and either a generator of Wasm or a body in JavaScript.

/** What a function's generator may do besides computing. A plain object, so that it can be spread. */
export interface Emitter {
  readonly f: FunctionBuilder;
  /** Abandons the expression with a DATA error when the condition holds. Not for use inside a routine. */
  failIf(condition: I32, fault: Fault): void;
  /** Room for a result's bytes, which lasts until the kernel has used the value. It is safe to write 32 bytes more. */
  allocate(length: I32): I32;
  /**
   * The address of bytes that the query's heap holds for the kernel. Whatever depends on a literal's value belongs
   * here and not in the code, so that queries that differ only in their constants share a module.
   */
  constantBytes(bytes: Input<Uint8Array>): I32;
  /** Likewise for a number. */
  constantNumber(value: Input<number>): I32;
  /** The address of bytes that start as zeros, and that only this thread and this call use, until the job ends. */
  threadBytes(size: number): I32;
  /** More such bytes, newly taken each time that the code runs. */
  takeThreadBytes(size: I32): I32;
  /** Generates what another call on the same row may have left in locals already. Not for use inside a branch. */
  once<T>(key: object, generate: () => T): T;
  /** Calls the definition's `host`, for a rare case that the generated code leaves out. */
  callHost(args: readonly Argument[]): Datum & { readonly isNull?: I32 };
}

export interface ArgumentDomain extends Domain {
  /** Present when the argument is a short literal other than NULL. Its `range` may be wider than the value. */
  readonly constant?: Value;
  /** Present when `constant` is. Reading that has the code generated anew for each value, and using this does not. */
  readonly varying?: Varying;
}

/** A constant that may differ from one run of the code to the next. */
export interface Varying {
  readonly value: Late<Value>;
  /** The code serves every value that gives the same answer. */
  decide<Answer>(ask: (value: Value) => Answer): Answer;
}

export interface Argument extends ArgumentDomain {
  /** Held in locals, so it is free to use more than once. */
  readonly datum: Datum;
  /** Present only for a function that is not strict, and only if the argument may be NULL. */
  readonly isNull?: I32;
}

/** Computed in generated code. */
export interface Inline {
  readonly kind: 'inline';
  /** Exact bounds on the result, tighter than its type's. They are cut to the type's, so overflow must be checked. */
  readonly range?: Range;
  /** Present if the result is a NUMERIC that `emit` gives aligned. */
  readonly alignment?: Alignment;
  /** Whether `emit` may call `failIf` or `allocate`, or misbehave on the arbitrary bits that lie under a NULL. */
  readonly needsLiveArguments: boolean;
  /** The function may make a NULL of other arguments, but not of these. */
  readonly neverNull?: boolean;
  /**
   * Gives the result, as an `int` or `wide` datum alike if it is a number; the caller binds it to locals.
   * `isNull` is only for a function whose traits say that it makes NULLs.
   */
  emit(emitter: Emitter, args: readonly Argument[]): Datum & { readonly isNull?: I32 };
}

/** Computed by a call to the definition's `host`. */
export interface Hosted {
  readonly kind: 'hosted';
  readonly range?: Range;
}

/** Throws a QuoinError to fail. A strict function never sees NULL. */
export type HostFunction = (args: readonly Value[], types: readonly SqlType[], result: SqlType) => Value;

/** How to compute a scalar function or a cast. */
export interface Implementation {
  /** Chooses the code from what is certain of the arguments. It must be cheap and must generate nothing. */
  specialize(args: readonly ArgumentDomain[], result: SqlType): Inline | Hosted;
  readonly host?: HostFunction;
}

/** One overload of a SQL function or operator: its one definition. */
export interface ScalarFunction extends ScalarSignature, Implementation {}
