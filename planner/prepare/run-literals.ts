/**
 * A *run literal* stands for a parameter, the clock, a literal that varies in a family of texts, or a constant that is
 * made from them. It has the same type in every run and is never NULL, but its value may differ. Reading `value` *pins*
 * it: the prepared query then serves only runs with that value. So code that knows nothing of run literals stays right,
 * and the helpers here only keep it general.
 */

import { parameterKey } from '../../core/types/parameter.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import type { ListValues } from '../logical/expr.ts';
import { type Expr, exprKey, type Literal, mapArgs } from '../logical/expr.ts';
import type { Untyped } from '../typing/untyped.ts';
import type { RunInputs, RunValue } from './run-value.ts';

/** What `run` gives, as a run literal if that is a literal which may vary. Anything else is pinned. */
export function runLiteral<T extends Expr | undefined>(run: RunValue<T>): T {
  const { example } = run;
  if (run.decide(outlineOf) === undefined || example?.kind !== 'literal') return pin(run);
  const made = {
    kind: 'literal',
    type: example.type,
    args: example.args,
    run,
    get value(): Value {
      return (pin(run) as Literal).value;
    },
  };
  // A parameter that still waits for a type shows what was written.
  if ('written' in example)
    Object.defineProperty(made, 'written', { get: () => (pin<Expr | undefined>(run) as Untyped).written });
  return made as Literal as T;
}

export function pin<T extends Expr | undefined>(run: RunValue<T>): T {
  run.decide((expr) => expr && (isWritten(expr) ? parameterKey(expr.written) : exprKey(expr)));
  return run.example;
}

const isWritten = (expr: Expr): expr is Untyped => 'written' in expr;

/** All but the value. NULL, true and false have none, since rewrites act on them. */
function outlineOf(expr: Expr | undefined): string | undefined {
  if (expr?.kind !== 'literal' || expr.value === null || expr.type.kind === 'boolean') return undefined;
  return `${isWritten(expr) ? expr.written.kind : ''} ${JSON.stringify(expr.type)}`;
}

/** Converts a literal, or a run literal in each run. `step` and `type` must tell all that `convert` depends on. */
export function mapLiteral<L extends Literal, T extends Expr | undefined>(
  expr: L,
  step: string,
  type: SqlType | undefined,
  convert: (plain: L) => T,
): T {
  if (!expr.run) return convert(expr);
  return runLiteral(expr.run.map(type ? `${step} ${JSON.stringify(type)}` : step, (plain) => convert(plain as L)));
}

/** The expression with each run literal as it is in a run. */
export function inRun(expr: Expr, inputs: RunInputs): Expr {
  if (expr.kind === 'inList' && expr.values.items) {
    const values = expr.values.items.map((item) => (item.run?.in(inputs) ?? item).value);
    return { ...expr, args: [inRun(expr.args[0], inputs)], values };
  }
  return expr.kind === 'literal' ? (expr.run?.in(inputs) ?? expr) : mapArgs(expr, (arg) => inRun(arg, inputs));
}

/** The expression with each run literal pinned, and plain. */
export function pinned(expr: Expr): Expr {
  if (expr.kind === 'inList' && expr.values.items)
    return { ...expr, args: [pinned(expr.args[0])], values: [...expr.values] };
  return expr.kind === 'literal' && expr.run ? pin(expr.run) : mapArgs(expr, pinned);
}

export function firstRunValueIn(expr: Expr): RunValue<Literal> | undefined {
  if (expr.kind === 'literal') return expr.run;
  for (const arg of expr.kind === 'inList' ? [...expr.args, ...(expr.values.items ?? [])] : expr.args) {
    const found = firstRunValueIn(arg);
    if (found) return found;
  }
}

/** The values of an IN list that has run literals among its `items`. Reading one pins it, as it does the literal. */
export function runList(items: readonly Literal[]): ListValues {
  const values: Value[] = [];
  for (const [place, item] of items.entries())
    Object.defineProperty(values, place, { enumerable: true, get: () => item.value });
  return Object.assign(values, { items });
}
