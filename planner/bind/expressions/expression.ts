import type { ColumnRef, Node, ParamRef } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import { LIMITS } from '../../../core/limits.ts';
import { foldCase, type Name, readName } from '../../../core/names.ts';
import { BOOLEAN, typeName } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { checkInterrupt } from '../../interrupts.ts';
import { containsExpr, type Expr, isVolatile, mapArgs } from '../../logical/expr.ts';
import { pointAt } from '../../parse/excerpt.ts';
import { tooDeep } from '../../parse/parse.ts';
import { locationOf, refuseRest, startOf, stringsOf, unsupported } from '../../parse/tree.ts';
import { pinned } from '../../prepare/run-literals.ts';
import { castTo } from '../../typing/coercion.ts';
import { isUnknown, isUntyped } from '../../typing/untyped.ts';
import type { Scope } from '../scope.ts';

// Binding an expression, as every other part of the binder asks for it. kinds.ts chooses the code for each kind.

/** A quoted literal or a parameter comes back `Untyped`, for the caller to cast or settle. */
export function bindExpr(operand: Node | undefined, scope: Scope): Expr {
  const node = required(operand, 'an operand');
  const { binder } = scope;
  checkInterrupt();
  try {
    if (++binder.expressionDepth > LIMITS.expressionDepth) throw tooDeep();
    binder.grow(1);
    return scope.collectors.grouping?.opaqueKeyWrittenAs(node) ?? binder.byKind.expression(node, scope);
  } catch (error) {
    throw pointAt(error, scope.source.text, locationOf(node));
  } finally {
    binder.expressionDepth--;
  }
}

export function bindExprs(nodes: readonly Node[] | undefined, scope: Scope): Expr[] {
  const exprs: Expr[] = [];
  for (const node of nodes ?? []) exprs.push(bindExpr(node, scope));
  return exprs;
}

/** Binds what must be a BOOLEAN. */
export function bindCondition(node: Node | undefined, scope: Scope, construct: string = scope.clause): Expr {
  const expr = bindExpr(node, scope);
  try {
    return asCondition(expr, construct);
  } catch (error) {
    throw pointAt(error, scope.source.text, startOf(node));
  }
}

export function asCondition(expr: Expr, construct: string): Expr {
  if (expr.type.kind === 'boolean' || isUnknown(expr) || isUntyped(expr)) return castTo(expr, BOOLEAN);
  throw new QuoinError('TYPE', `${construct} needs a BOOLEAN, not ${typeName(expr.type)}.`);
}

/**
 * Binds an operand that the lowered form uses more than once, such as the `x` of `x BETWEEN a AND b`.
 * Each call of the result gives the expression for one use.
 */
export function bindRepeated(node: Node | undefined, scope: Scope): () => Expr {
  const { binder } = scope;
  const sizeBefore = binder.size;
  const expr = withVolatileCallsAhead(bindExpr(node, scope), scope);
  const size = binder.size - sizeBefore;
  let uses = 0;
  return () => {
    if (uses++ > 0) binder.grow(size);
    return expr;
  };
}

/** Only the calls themselves are computed ahead. What is around them may fail, and so must stay behind its CASE. */
function withVolatileCallsAhead(operand: Expr, { binder, collectors: { computedOnce } }: Scope): Expr {
  if (!computedOnce) return operand;
  const replace = (expr: Expr): Expr => {
    if (!isVolatile(expr)) return expr;
    if (expr.kind !== 'call' || !expr.fn.volatile) return mapArgs(expr, replace);
    const column = binder.context.newColumn('operand', expr.type);
    computedOnce.push({ column, expr });
    return column;
  };
  return replace(operand);
}

export function isConstant(expr: Expr): boolean {
  return !containsExpr(expr, (part) => part.kind === 'column' || part.kind === 'subquery');
}

/** The value of an expression that must be known before the query runs. */
export function constantValue(expr: Expr, scope: Scope, construct: string): Value {
  if (expr.kind === 'literal') return expr.value;
  if (!isConstant(expr)) throw unsupported(`A column or a subquery in ${construct}`, 'Use a constant or a parameter.');
  const [value] = scope.binder.context.evaluator.fold([pinned(expr)]);
  if (value instanceof QuoinError) throw value;
  return value;
}

/** The number of a parameter that was given. */
export function parameterNumberOf({ number = 0, ...rest }: ParamRef, scope: Scope): number {
  refuseRest(rest);
  if (!scope.source.takesParameters) throw unsupported('A parameter in a view');
  const count = scope.binder.inputs.parameterCount;
  if (number >= 1 && number <= count) return number;
  const given = count === 1 ? '1 was' : `${count} were`;
  throw new QuoinError('undefined_parameter', `There is no parameter $${number}: ${given} given.`);
}

/** The parts of `[[public.]table.]column`. A star has no `name`. */
export function readColumnRef({ fields = [], ...rest }: ColumnRef): { qualifier?: Name; name?: Name } {
  refuseRest(rest);
  const isStar = 'A_Star' in fields[fields.length - 1];
  const parts = stringsOf(isStar ? fields.slice(0, -1) : fields);
  const name = isStar ? undefined : readName(parts.pop());
  if (parts.length === 0) return { qualifier: undefined, name };
  const qualifier = readName(parts.pop());
  const schema = foldCase(parts.map((part) => readName(part).text).join('.'));
  if (schema !== '' && schema !== 'public' && schema !== 'information_schema') {
    throw new QuoinError('undefined_table', `There is no schema "${schema}".`);
  }
  return { qualifier, name };
}
