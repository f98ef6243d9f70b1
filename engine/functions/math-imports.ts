import { importedRoutine, type Routine } from '../../wasm/routine.ts';
import { F64 } from '../../wasm/scalars.ts';

const UNARY = {
  exp: Math.exp,
  ln: Math.log,
  log10: Math.log10,
  cbrt: Math.cbrt,
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  asin: Math.asin,
  acos: Math.acos,
  atan: Math.atan,
  sinh: Math.sinh,
  cosh: Math.cosh,
  tanh: Math.tanh,
  asinh: Math.asinh,
  acosh: Math.acosh,
  atanh: Math.atanh,
} as const;

const BINARY = { atan2: Math.atan2, power: Math.pow, remainder: (a: number, b: number): number => a % b } as const;

/** What every instance imports. A call passes floats in registers, so it costs far less than a hosted function. */
export const MATH_IMPORTS: Readonly<Record<string, (a: number, b: number) => number>> = {
  ...UNARY,
  ...BINARY,
  random: Math.random,
};

export type UnaryMath = keyof typeof UNARY;

function declare<Name extends string, R>(functions: Record<Name, unknown>, of: (name: string) => R): Record<Name, R> {
  return Object.fromEntries(Object.keys(functions).map((name) => [name, of(name)])) as Record<Name, R>;
}

export const unaryMath: Record<UnaryMath, Routine<[F64], [F64]>> = declare(UNARY, (name) =>
  importedRoutine(name, [F64], [F64]),
);
export const binaryMath: Record<keyof typeof BINARY, Routine<[F64, F64], [F64]>> = declare(BINARY, (name) =>
  importedRoutine(name, [F64, F64], [F64]),
);
export const randomFraction: Routine<[], [F64]> = importedRoutine('random', [], [F64]);
