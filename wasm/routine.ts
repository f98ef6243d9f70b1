import { type FunctionBody, FunctionBuilder } from './function-builder.ts';
import type { Operand, WasmType } from './operand.ts';

type TypesOf<Operands extends readonly Operand[]> = { readonly [Index in keyof Operands]: WasmType<Operands[Index]> };

/** A function that any module may call. A module holds only the routines that its exports reach. */
export interface Routine<
  Parameters extends readonly Operand[] = readonly Operand[],
  Results extends readonly Operand[] = readonly Operand[],
> {
  readonly name: string;
  readonly parameters: TypesOf<Parameters>;
  readonly results: TypesOf<Results>;
  /** Absent for a routine that lies outside the module. */
  readonly body?: () => FunctionBody;
  /** Present if it is called through the module's table: the routine to put there, unless the host has one of this name. */
  readonly link?: Routine | 'host';
}

/**
 * Defines a routine. Its body is generated on first use, and only once.
 *
 * @example
 * const larger = routine('larger', [I64, I64], [I64], (f, a, b) => f.return(a.gt(b).select(a, b)));
 * const [result] = f.call(larger, x, y);
 */
export function routine<Parameters extends readonly Operand[] | [], Results extends readonly Operand[] | []>(
  name: string,
  parameters: TypesOf<Parameters>,
  results: TypesOf<Results>,
  generate: (f: FunctionBuilder, ...args: Parameters) => void,
): Routine<Parameters, Results> {
  let body: FunctionBody | undefined;
  const build = (): FunctionBody => {
    const f = new FunctionBuilder(parameters);
    generate(f, ...(f.parameters() as Parameters));
    if (results.length > 0) f.unreachable();
    return f.finish();
  };
  return { name, parameters, results, body: () => (body ??= build()) };
}

/** Declares a routine that the module imports from `env`. */
export function importedRoutine<Parameters extends readonly Operand[] | [], Results extends readonly Operand[] | []>(
  name: string,
  parameters: TypesOf<Parameters>,
  results: TypesOf<Results>,
): Routine<Parameters, Results> {
  return { name, parameters, results };
}

/** Declares a routine that the host gives to the `Linker`. */
export function hostRoutine<Parameters extends readonly Operand[] | [], Results extends readonly Operand[] | []>(
  name: string,
  parameters: TypesOf<Parameters>,
  results: TypesOf<Results>,
): Routine<Parameters, Results> {
  return { name, parameters, results, link: 'host' };
}

/**
 * The same routine in a module of its own, which is compiled and optimized once for all that call it. A call costs a few
 * nanoseconds more, so this is for loops over many rows.
 */
export function shared<Parameters extends readonly Operand[], Results extends readonly Operand[]>(
  link: Routine<Parameters, Results>,
): Routine<Parameters, Results> {
  return { name: link.name, parameters: link.parameters, results: link.results, link };
}
