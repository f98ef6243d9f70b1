import type { PlanContext } from '../../context.ts';
import { extend } from '../../logical/construct.ts';
import { type Column, columnsIn, type Expr, exprKey } from '../../logical/expr.ts';
import type { LogicalPlan } from '../../logical/plan.ts';
import { unsupported } from '../../parse/tree.ts';
import { oneRow, Projection } from '../build-plan.ts';
import { arrayOfRows } from '../expressions/array.ts';
import type { CallBody } from '../expressions/call-parts.ts';
import { presenceOf, rowOf } from '../rows/row-value.ts';
import { inClause, type Scope } from '../scope.ts';
import { bindSetCall, type Regroup, type SetCall } from './set-function.ts';
import { type NumberedRows, planUnnest } from './unnest.ts';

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

function expandTogether(
  found: readonly Found[],
  input: LogicalPlan,
  regroup: Regroup,
  context: PlanContext,
): NumberedRows {
  const arrays = found.flatMap((each) => asArrays(each, regroup));
  const rows = planUnnest(input, arrays, context);
  const calls = found.flatMap(({ call }) => call.columns.map(() => call));
  return { ...rows, values: rows.values.map((item, place) => calls[place].valueOfItem?.(item) ?? item) };
}

/** An array of the values in each of the call's columns. */
function asArrays({ call, scope }: Found, regroup: Regroup): Expr[] {
  if (call.arrays) return call.arrays.map(regroup);
  return call.columns.map((_, place) => {
    const { plan, values, ordinal } = call.expand(oneRow(), regroup);
    const projection = new Projection(scope.binder.context, plan);
    const value = projection.column(values[place]);
    const keys = projection.sortKeys([{ expr: ordinal, descending: false, nullsFirst: false }]);
    return arrayOfRows({ kind: 'sort', input: projection.besideInput(), keys }, value, scope);
  });
}
