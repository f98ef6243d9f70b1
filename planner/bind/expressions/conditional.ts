import type { BoolExpr, BooleanTest, CaseExpr, CoalesceExpr, MinMaxExpr, NullTest } from 'libpg-query';
import { NULL } from '../../../core/types/sql-type.ts';
import { allOf, anyOf, type Expr, FALSE, isNull, literal, not, TRUE } from '../../logical/expr.ts';
import { refuseRest, unwrap } from '../../parse/tree.ts';
import { castTo, commonTypeOf, requireComparable, unify } from '../../typing/coercion.ts';
import { commonTextType } from '../../typing/collation.ts';
import { settle } from '../../typing/untyped.ts';
import { callFunction } from '../call.ts';
import { bindNullTested } from '../rows/row-syntax.ts';
import { at, type Scope } from '../scope.ts';
import { compareValues } from './comparison.ts';
import { bindCondition, bindExpr, bindExprs, bindRepeated } from './expression.ts';

// Binds AND, OR, NOT, CASE, COALESCE and the IS tests.

/** `case when condition then result else otherwise end`, for operands of one type. */
export function choose(condition: Expr, result: Expr, otherwise: Expr): Expr {
  return { kind: 'case', type: result.type, args: [condition, result, otherwise] };
}

/** For operands of one type. */
export function coalesce(args: readonly Expr[]): Expr {
  return args.length === 1 ? args[0] : { kind: 'coalesce', type: args[0].type, args };
}

export function isTrue(condition: Expr): Expr {
  return coalesce([condition, FALSE]);
}

export function bindLogic({ boolop, args = [], ...rest }: BoolExpr, scope: Scope): Expr {
  refuseRest(rest);
  if (boolop === 'NOT_EXPR') return not(bindCondition(args[0], scope, 'NOT'));
  const isAnd = boolop === 'AND_EXPR';
  const conditions = args.map((arg) => bindCondition(arg, scope, isAnd ? 'AND' : 'OR'));
  return isAnd ? allOf(conditions) : anyOf(conditions);
}

export function bindNullTest({ arg, nulltesttype, ...rest }: NullTest, scope: Scope): Expr {
  refuseRest(rest);
  const items = bindNullTested(arg, scope);
  const tests = items.map((item) => isNull(settle(item)));
  return allOf(nulltesttype === 'IS_NULL' ? tests : tests.map(not));
}

export function bindBooleanTest({ arg, booltesttype = 'IS_TRUE', ...rest }: BooleanTest, scope: Scope): Expr {
  refuseRest(rest);
  const operand = bindCondition(arg, scope, booltesttype.replaceAll('_', ' '));
  switch (booltesttype) {
    case 'IS_TRUE':
      return isTrue(operand);
    case 'IS_NOT_TRUE':
      return not(isTrue(operand));
    case 'IS_FALSE':
      return not(coalesce([operand, TRUE]));
    case 'IS_NOT_FALSE':
      return coalesce([operand, TRUE]);
    case 'IS_UNKNOWN':
      return isNull(operand);
    case 'IS_NOT_UNKNOWN':
      return not(isNull(operand));
  }
}

export function bindCase({ arg, args = [], defresult, ...rest }: CaseExpr, scope: Scope): Expr {
  refuseRest(rest);
  const subject = arg && bindRepeated(arg, scope);
  const conditions: Expr[] = [];
  const results: Expr[] = [];
  for (const branch of args) {
    const { expr, result, ...others } = unwrap(branch, 'CaseWhen');
    refuseRest(others);
    if (subject) {
      const value = bindExpr(expr, scope);
      conditions.push(at(scope, others.location, () => compareValues('=', subject(), value)));
    } else conditions.push(bindCondition(expr, scope, 'WHEN'));
    results.push(bindExpr(result, scope));
  }
  results.push(defresult ? bindExpr(defresult, scope) : literal(null, NULL));
  const common = commonTypeOf(results, 'CASE');
  // Of texts the first decides the type, and PostgreSQL counts ELSE first.
  const type = common.kind === 'text' ? commonTextType([...results.slice(-1), ...results]) : common;
  const unified = results.map((result) => castTo(result, type));
  const operands = unified.flatMap((result, index) =>
    index < conditions.length ? [conditions[index], result] : result,
  );
  return { kind: 'case', type: unified[0].type, args: operands };
}

export function bindCoalesce({ args, ...rest }: CoalesceExpr, scope: Scope): Expr {
  refuseRest(rest);
  const operands = unify(bindExprs(args, scope), 'COALESCE');
  const flat: Expr[] = [];
  for (const operand of operands)
    for (const part of operand.kind === 'coalesce' ? operand.args : [operand]) flat.push(part);
  return coalesce(flat);
}

export function bindMinMax({ op, args, ...rest }: MinMaxExpr, scope: Scope): Expr {
  refuseRest(rest);
  const name = op === 'IS_GREATEST' ? 'greatest' : 'least';
  const operands = unify(bindExprs(args, scope), name.toUpperCase());
  requireComparable(operands[0].type);
  return operands.length === 1 ? operands[0] : callFunction(scope.binder.context, name, operands);
}
