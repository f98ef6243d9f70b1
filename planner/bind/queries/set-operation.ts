import type { SelectStmt, SetOperation } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { BIGINT, type SqlType, sameType } from '../../../core/types/sql-type.ts';
import { typeKey } from '../../../core/types/text-type.ts';
import type { PlanContext } from '../../context.ts';
import { compare, type Expr, FALSE, not, TRUE } from '../../logical/expr.ts';
import type { Branch, LogicalPlan } from '../../logical/plan.ts';
import { blame } from '../../parse/excerpt.ts';
import { castTo, commonTypeOf } from '../../typing/coercion.ts';
import { columnsOf, distinct, fenced, type Output, projectAs, type Relation } from '../build-plan.ts';
import { callFunction, equalityKey } from '../call.ts';
import { choose } from '../expressions/conditional.ts';
import type { Scope } from '../scope.ts';
import { Grouping } from './grouping.ts';
import { bindQuery } from './query.ts';

// Binds UNION, INTERSECT and EXCEPT.

export interface SetQuery {
  readonly op: SetOperation;
  readonly all: boolean;
  readonly larg: SelectStmt;
  readonly rarg: SelectStmt;
}

export function bindSetOperation(query: SetQuery, scope: Scope): Relation {
  const { context } = scope.binder;
  const { op, all, larg, rarg } = query;
  if (op === 'SETOP_UNION')
    return union(
      unionOperands(query).map((operand) => bindQuery(operand, scope)),
      all,
      context,
    );
  const keepsMatches = op === 'SETOP_INTERSECT';
  const operands = [bindQuery(larg, scope), bindQuery(rarg, scope)];
  const types = commonColumnTypes(operands, keepsMatches ? 'INTERSECT' : 'EXCEPT');
  const [left, right] = operands.map((operand) => castColumns(operand, types, context));
  const result = all ? byCounting(left, right, keepsMatches, scope) : byJoining(left, right, keepsMatches, context);
  return keepsMatches ? result : fenced(result);
}

/** A chain of thousands of unions is one node, found without recursion. */
function unionOperands({ all, larg, rarg }: SetQuery): SelectStmt[] {
  const operands: SelectStmt[] = [];
  const pending = [rarg, larg];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const inner = asPlainUnion(next);
    if (inner && (inner.all || !all)) pending.push(inner.rarg, inner.larg);
    else operands.push(next);
  }
  return operands;
}

/** The union that a query is, if it has no other clause. */
export function asPlainUnion(query: SelectStmt): SetQuery | undefined {
  const { op, all = false, larg = {}, rarg = {}, limitOption: _unusedWithoutLimit, ...rest } = query;
  return op === 'SETOP_UNION' && Object.keys(rest).length === 0 ? { op, all, larg, rarg } : undefined;
}

export function union(operands: readonly Relation[], all: boolean, context: PlanContext): Relation {
  const types = commonColumnTypes(operands, 'UNION');
  const branches = operands.map((operand) => toBranch(castColumns(operand, types, context)));
  const outputs = operands[0].outputs.map(({ name }, index) => ({
    name,
    column: context.newColumn(name, types[index]),
  }));
  const columns = outputs.map(({ column }) => column);
  const plan: LogicalPlan = { kind: 'unionAll', columns, branches };
  return { plan: all ? plan : distinct(context, plan, columns), outputs };
}

export function toBranch(relation: Relation): Branch {
  return { plan: relation.plan, columns: columnsOf(relation) };
}

/** The output as an expression that can still take a type. */
export function exprOf({ column, untyped }: Output): Expr {
  return untyped ?? column;
}

export function commonColumnTypes(operands: readonly Relation[], construct: string): SqlType[] {
  const { length } = operands[0].outputs;
  const other = operands.find(({ outputs }) => outputs.length !== length);
  if (other) {
    const counts = `one has ${length} and another ${other.outputs.length}`;
    const error = new QuoinError('SYNTAX', `The queries of ${construct} must have as many columns, but ${counts}.`);
    throw blame(error, other.outputs[0]?.location);
  }
  return operands[0].outputs.map(({ name }, index) => {
    const columns = operands.map(({ outputs }) => outputs[index]);
    try {
      return commonTypeOf(columns.map(exprOf), `The column "${name}" of ${construct}`);
    } catch (error) {
      throw blame(error, columns.findLast(({ column }) => !sameType(column.type, columns[0].column.type))?.location);
    }
  });
}

export function castColumns({ plan, outputs }: Relation, types: readonly SqlType[], context: PlanContext): Relation {
  const items = outputs.map((output, index) => {
    const keepsType = typeKey(output.column.type) === typeKey(types[index]);
    return { name: output.name, expr: keepsType ? output.column : castTo(exprOf(output), types[index]) };
  });
  return projectAs(context, plan, items);
}

/** INTERSECT and EXCEPT: the distinct left rows that have a match, or that have none. NULL matches NULL. */
function byJoining(left: Relation, right: Relation, keepsMatches: boolean, context: PlanContext): Relation {
  const columns = columnsOf(left);
  const conditions = columnsOf(right).map((column, index) =>
    compare('is not distinct from', equalityKey(context, columns[index]), equalityKey(context, column)),
  );
  const type = keepsMatches ? 'semi' : 'anti';
  const join: LogicalPlan = { kind: 'join', type, left: left.plan, right: right.plan, conditions };
  return { plan: distinct(context, join, columns), outputs: left.outputs };
}

/** With ALL, a row that is m times on the left and n times on the right comes min(m, n) or m - n times. */
function byCounting(left: Relation, right: Relation, keepsMatches: boolean, scope: Scope): Relation {
  const { context } = scope.binder;
  const tagged = [left, right].map((side) => {
    const items = side.outputs.map(({ name, column }) => ({ name, expr: column }));
    return projectAs(context, side.plan, [...items, { name: 'left', expr: side === left ? TRUE : FALSE }]);
  });
  const both = union(tagged, true, context);
  const keys = both.outputs.slice(0, -1).map(({ name, column }) => ({ name, expr: column, syntax: undefined }));
  const isLeft = both.outputs[keys.length].column;
  const grouping = new Grouping(both.plan, { keys, sets: [[...keys.keys()]] }, false, scope);
  const [m, n] = [isLeft, not(isLeft)].map((filter) =>
    grouping.addCall({
      name: 'count',
      type: BIGINT,
      args: [],
      distinct: false,
      filter,
      orderBy: [],
      countsRows: false,
    }),
  );
  const items = keys.map(({ name, expr }) => ({ name, expr: grouping.rewrite(expr) }));
  const plan: LogicalPlan = {
    kind: 'series',
    input: grouping.plan(),
    count: keepsMatches ? choose(compare('<', m, n), m, n) : callFunction(context, '-', [m, n]),
    column: context.newColumn('copy', BIGINT),
  };
  return projectAs(context, plan, items);
}
