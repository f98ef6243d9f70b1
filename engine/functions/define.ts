import { QuoinError } from '../../core/errors.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import type { Range, Value } from '../../core/types/value.ts';
import { withinType } from '../../core/types/value-errors.ts';
import type { Signature } from '../../planner/catalog.ts';
import type { FunctionBuilder, Label, Variable } from '../../wasm/function-builder.ts';
import type { Operand } from '../../wasm/operand.ts';
import type { F64, I64 } from '../../wasm/scalars.ts';
import { asForm, type Datum, type DatumOf, type Form, inForm, mapParts, partsOf, zeroDatum } from '../values/datum.ts';
import type { Argument, Emitter, Hosted, HostFunction, Implementation, Inline, ScalarFunction } from './definition.ts';

// Shorthands for writing function definitions.

/** How a function differs from the usual one, which is strict, repeatable, may fail and never makes a NULL. */
export interface Options {
  readonly strict?: false;
  readonly makesNulls?: true;
  readonly volatile?: true;
  readonly canFail?: false;
  readonly variadic?: true;
}

export const NEVER_FAILS: Options = { canFail: false };
export const HOSTED: Hosted = { kind: 'hosted' };

/** Defines one overload. */
export function scalar(
  name: string,
  parameters: Signature['parameters'],
  returns: SqlType | Signature['returns'],
  implementation: Implementation,
  { strict, makesNulls, volatile, canFail, variadic }: Options = {},
): ScalarFunction {
  return {
    traits: {
      id: `${name}(${parameters.join()})`,
      name,
      strict: strict ?? true,
      makesNulls: makesNulls ?? false,
      volatile: volatile ?? false,
      canFail: canFail ?? true,
    },
    parameters,
    variadic,
    returns: typeof returns === 'function' ? returns : () => returns,
    ...implementation,
  };
}

/** The same overload under another name. */
export function alias(name: string, original: ScalarFunction): ScalarFunction {
  return { ...original, traits: { ...original.traits, name, id: `${name}(${original.parameters.join()})` } };
}

/** Adapts a JS function whose parameters are the SQL arguments. A result that its type cannot hold is an error. */
export function hostOf<Args extends (Value | undefined)[]>(compute: (...args: Args) => Value): HostFunction {
  return (args, _types, result) => {
    const value = compute(...(args as Args));
    return typeof value === 'bigint' ? withinType(value, result) : value;
  };
}

/** A function that is always computed in JS. */
export function hosted<Args extends (Value | undefined)[]>(compute: (...args: Args) => Value): Implementation {
  return { specialize: () => HOSTED, host: hostOf(compute) };
}

/** The same, for a function that needs its arguments' types. */
export function hostedWithTypes(host: HostFunction): Implementation {
  return { specialize: () => HOSTED, host };
}

/** Code that reads text, allocates or may fail. */
export function guarded(emit: Inline['emit'], range?: Range): Inline {
  return { kind: 'inline', needsLiveArguments: true, range, emit };
}

/** Code that is harmless whatever bits it is given. */
export function harmless(emit: Inline['emit'], range?: Range): Inline {
  return { kind: 'inline', needsLiveArguments: false, range, emit };
}

/** A function whose code is the same for all arguments. */
export function always(code: Inline, host?: HostFunction): Implementation {
  return { specialize: () => code, host };
}

/** Reads a constant argument ahead of time. Undefined if it is at fault, which only a row that reaches it may report. */
export function unlessInvalid<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof QuoinError)) throw error;
  }
}

export const IDENTITY: Implementation = {
  specialize: ([{ range, alignment }]) => ({ ...harmless((_, [{ datum }]) => datum, range), alignment }),
};

export const intOf = ({ datum }: Argument): I64 => asForm('int', datum).value;
export const floatOf = ({ datum }: Argument): F64 => asForm('float', datum).value;
export const bytesOf = ({ datum }: Argument): DatumOf<'bytes'> => asForm('bytes', datum);

/** Evaluates a datum now, once. */
export function bound<D extends Datum>(f: FunctionBuilder, datum: D): D {
  return mapParts(datum, (part) => f.let(part)) as D;
}

type DatumIn<F extends Form> = DatumOf<F extends string ? F : 'aligned'>;

/** Locals that hold a datum, and a way to overwrite them with one that does not read them. */
export function datumVariable<F extends Form>(f: FunctionBuilder, form: F): [DatumIn<F>, (value: Datum) => void] {
  const locals = mapParts(zeroDatum(form), (part) => f.variable(part));
  const assign = (value: Datum): void => {
    const parts = partsOf(inForm(form, value));
    for (const [index, local] of partsOf(locals).entries()) f.set(local as Variable<Operand>, parts[index]);
  };
  return [locals as DatumIn<F>, assign];
}

/** Computes the common case inline. A jump to `giveUp` leaves the row to the definition's `host`. */
export function orHost(emitter: Emitter, args: readonly Argument[], form: Form, fast: (giveUp: Label) => Datum): Datum {
  const { f } = emitter;
  const [result, assign] = datumVariable(f, form);
  f.block((done) => {
    f.block((giveUp) => {
      assign(fast(giveUp));
      f.jump(done);
    });
    assign(emitter.callHost(args));
  });
  return result;
}
