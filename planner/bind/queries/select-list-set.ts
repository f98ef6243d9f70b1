import { BIGINT } from '../../../core/types/sql-type.ts';
import type { PlanContext } from '../../context.ts';
import { extend, onlyIf } from '../../logical/construct.ts';
import { type Column, columnsIn, compare, type Expr, exprKey, substitute } from '../../logical/expr.ts';
import type { LogicalPlan, Series } from '../../logical/plan.ts';
import { unsupported } from '../../parse/tree.ts';
import { oneRow, Projection } from '../build-plan.ts';
import { callFunction } from '../call.ts';
import { arrayOfRows } from '../expressions/array.ts';
import type { CallBody } from '../expressions/call-parts.ts';
import { presenceOf, rowOf } from '../rows/row-value.ts';
import { inClause, type Scope } from '../scope.ts';
import { bindSetCall, type Regroup, type SetCall } from './set-function.ts';
import { type NumberedRows, planUnnest } from './unnest.ts';

type Rows = Omit<NumberedRows, 'ordinal'>;

interface Found {
  readonly call: SetCall;
  readonly columns: readonly Column[];
  /** How many such calls are nested in its arguments. */
  readonly depth: number;
  readonly scope: Scope;
}

/** The set-returning calls of a select list. Those of one depth run side by side, and the innermost first. */
export class SelectListSet {
  private readonly found = new Map<string, Found>();

  /** `earlier` has the calls in GROUP BY, which have run before the rows are grouped. */
  constructor(private readonly earlier?: SelectListSet) {}

  /** The column that will hold the values, or a row of several. */
  bindCall(name: string, body: CallBody, scope: Scope): Expr {
    const { context } = scope.binder;
    const collectors = { grouping: scope.collectors.grouping, setFunction: this };
    const call = bindSetCall(name, body, inClause(scope, `the arguments of ${name}`, collectors));
    if (name === 'unnest' && call.columns.length > 1)
      throw unsupported('unnest of several arrays in a select list', 'Put it in FROM.');
    const identity = `${name} ${call.args.map(exprKey)}`;
    const known = this.earlier?.found.get(identity) ?? this.found.get(identity);
    const columns = known?.columns ?? call.columns.map(({ type }) => context.newColumn(name, type));
    const read = columnsIn(call.args);
    const nested = [...this.found.values()].filter((other) => other.columns.some(({ id }) => read.has(id)));
    if (!known)
      this.found.set(identity, { call, columns, scope, depth: Math.max(0, ...nested.map(({ depth }) => depth + 1)) });
    if (columns.length === 1) return columns[0];
    return rowOf(
      columns.map((expr, place) => ({ name: call.columns[place].name ?? name, expr })),
      context,
      presenceOf(columns[0]),
    );
  }

  plan(input: LogicalPlan, regroup: Regroup, context: PlanContext): LogicalPlan {
    let plan = input;
    for (let depth = 0; ; depth++) {
      const found = [...this.found.values()].filter((call) => call.depth === depth);
      if (found.length === 0) return plan;
      const rows =
        found.length === 1 ? found[0].call.expand(plan, regroup) : expandTogether(found, plan, regroup, context);
      const columns = found.flatMap((each) => each.columns);
      plan = extend(
        rows.plan,
        columns.map((column, place) => ({ column, expr: rows.values[place] })),
      );
    }
  }
}

/** One series, as long as the longest call's, numbers the rows of all. */
function expandTogether(found: readonly Found[], input: LogicalPlan, regroup: Regroup, context: PlanContext): Rows {
  const index = context.newColumn('index', BIGINT);
  const counts: Column[] = [];
  const values: Expr[] = [];
  let plan = input;
  for (const each of found) {
    const rows = asOneSeries(each, plan, regroup);
    const count = context.newColumn('count', BIGINT);
    const renumbered = new Map([[rows.plan.column.id, index]]);
    plan = extend(rows.plan.input, [{ column: count, expr: rows.plan.count }]);
    counts.push(count);
    values.push(...rows.values.map((value) => onlyIf(compare('<', index, count), substitute(value, renumbered))));
  }
  return {
    plan: { kind: 'series', input: plan, count: callFunction(context, 'greatest', counts), column: index },
    values,
  };
}

/** A series of months finds its values by a window and a filter, so they are first gathered into an array. */
function asOneSeries({ call, scope }: Found, input: LogicalPlan, regroup: Regroup): Rows & { readonly plan: Series } {
  const direct = call.expand(input, regroup);
  if (direct.plan.kind === 'series') return { plan: direct.plan, values: direct.values };
  const { context } = scope.binder;
  const { plan, values, ordinal } = call.expand(oneRow(), regroup);
  const projection = new Projection(context, plan);
  const value = projection.column(values[0]);
  const keys = projection.sortKeys([{ expr: ordinal, descending: false, nullsFirst: false }]);
  return planUnnest(
    input,
    [arrayOfRows({ kind: 'sort', input: projection.besideInput(), keys }, value, scope)],
    context,
  );
}
