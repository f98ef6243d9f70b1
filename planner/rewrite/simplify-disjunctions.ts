/**
 * An OR can be neither hashed nor pushed down, so as much as possible is taken out of it:
 *
 *     (a.k = b.k and a.x = 1) or (a.k = b.k and a.x = 2)   →   a.k = b.k and a.x in (1, 2)
 */

import { BOOLEAN, sameType } from '../../core/types/sql-type.ts';
import { rangeOfType, type Value, valueKey } from '../../core/types/value.ts';
import { allOf, anyOf, conjunctsOf, type Expr, exprKey, type InList } from '../logical/expr.ts';

export function simplifyDisjunction(disjuncts: readonly Expr[]): Expr {
  const branches = disjuncts.map(conjunctsOf);
  const common = branches.reduce((found, branch) => {
    if (found.length === 0) return found;
    const keys = new Set(branch.map(exprKey));
    return found.filter((conjunct) => keys.has(exprKey(conjunct)));
  });
  if (common.length === 0 || branches.length === 1) return anyOf(mergeIntoLists(disjuncts));

  const commonKeys = new Set(common.map(exprKey));
  const rests = branches.map((branch) => branch.filter((conjunct) => !commonKeys.has(exprKey(conjunct))));
  if (rests.some((rest) => rest.length === 0)) return allOf(common);
  return allOf([...common, anyOf(mergeIntoLists(rests.map(allOf)))]);
}

/** Each list stands where its first test did, since the disjuncts before it may guard its operand from an error. */
function mergeIntoLists(disjuncts: readonly Expr[]): Expr[] {
  const groups = new Map<string | number, Expr[]>();
  for (const [at, disjunct] of disjuncts.entries()) {
    const key = valuesAllowedBy(disjunct) ? exprKey(disjunct.args[0]) : at;
    const tests = groups.get(key) ?? [];
    tests.push(disjunct);
    groups.set(key, tests);
  }
  return [...groups.values()].map((tests) => (tests.length === 1 ? tests[0] : mergeTests(tests)));
}

function mergeTests(tests: readonly Expr[]): InList {
  const values = new Map(tests.flatMap((test) => valuesAllowedBy(test) ?? []).map((value) => [valueKey(value), value]));
  return { kind: 'inList', type: BOOLEAN, args: [tests[0].args[0]], values: [...values.values()] };
}

/** The values of `x = constant` or `x in (…)`, provided that they are values of `x`'s own type. */
function valuesAllowedBy(test: Expr): readonly Value[] | undefined {
  if (test.kind === 'inList') return test.values;
  if (test.kind !== 'compare' || test.op !== '=') return;
  const [operand, constant] = test.args;
  if (constant.kind !== 'literal' || constant.run || constant.value === null) return;
  const { value } = constant;
  const range = rangeOfType(operand.type);
  const fits = range && typeof value === 'bigint' && range.min <= value && value <= range.max;
  return fits || sameType(operand.type, constant.type) ? [value] : undefined;
}
