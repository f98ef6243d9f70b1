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
  /** Absent for a routine that the host supplies under its name. */
  readonly body?: () => FunctionBody;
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

/** Declares a routine that lies at a place in the table that the module imports as `env.table`. */
export function tableRoutine<Parameters extends readonly Operand[] | [], Results extends readonly Operand[] | []>(
  name: string,
  place: number,
  parameters: TypesOf<Parameters>,
  results: TypesOf<Results>,
): Routine<Parameters, Results> {
  const forward = (f: FunctionBuilder, ..._: Parameters): void => f.forwardToTable(self, place);
  const self: Routine<Parameters, Results> = routine(name, parameters, results, forward);
  return self;
}
