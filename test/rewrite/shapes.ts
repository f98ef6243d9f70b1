/** Optimizes SQL over made-up tables, and writes the plan on one line. */

import { formatValue } from '../../core/types/format-value.ts';
import { Estimator } from '../../planner/estimate/estimator.ts';
import type { Expr } from '../../planner/logical/expr.ts';
import type { AggregateCall, LogicalPlan } from '../../planner/logical/plan.ts';
import { normalize, optimize } from '../../planner/optimize.ts';
import { bindSelect, madeUpTable, type PlanningOptions } from '../support/planning.ts';

const key = { type: 'integer', unique: true };
const nullable = { type: 'integer', nullCount: 5, distinct: 50 };

const TABLES = [
  madeUpTable('sale', 1_000_000, {
    buyer: { type: 'integer', distinct: 10_000 },
    item: { type: 'integer', distinct: 1000 },
    units: { type: 'integer', distinct: 50 },
    price: 'decimal(12,2)',
    sold: { type: 'date', distinct: 1000 },
    coupon: nullable,
  }),
  madeUpTable('person', 10_000, {
    pid: key,
    name: { type: 'text', distinct: 9000 },
    home: { type: 'integer', distinct: 100 },
    age: nullable,
    card: { ...key, nullCount: 100 },
  }),
  madeUpTable('town', 100, { tid: key, label: { type: 'text', distinct: 90 }, size: nullable }),
];

export function optimized(sql: string, options?: PlanningOptions): LogicalPlan {
  const { query, context } = bindSelect(sql, TABLES, options);
  return optimize(normalize(query, context), context, new Estimator(context)).plan;
}

/** Joins stay in their written order, so that only rewrites shape the plan. Projections are left out. */
export function shapeOf(sql: string, options: PlanningOptions = {}): string {
  return write(optimized(sql, { ...options, disabled: ['join-order', ...(options.disabled ?? [])] }));
}

export function write(plan: LogicalPlan): string {
  switch (plan.kind) {
    case 'scan':
      return plan.table.key.name;
    case 'values':
      return plan.rows.length === 0 ? 'empty' : 'values';
    case 'shared':
      return `shared(${write(plan.source)})`;
    case 'filter':
      return `${write(plan.input)}[${plan.predicates.map(writeExpr).join(', ')}]`;
    case 'project':
      return write(plan.input);
    case 'join': {
      const on = plan.conditions.length > 0 ? ` on ${plan.conditions.map(writeExpr).join(', ')}` : '';
      return `(${write(plan.left)} ${plan.type} ${write(plan.right)}${on})`;
    }
    case 'aggregate': {
      const parts = [...plan.keys.map(writeExpr), ...plan.calls.map(writeCall)];
      return `${plan.perOuterRow ? 'perRow' : 'group'}{${parts.join(', ')}}(${write(plan.input)})`;
    }
    case 'window':
      return `window{${plan.partitionBy.map(writeExpr).join(', ')}}(${write(plan.input)})`;
    case 'unionAll':
      return `union(${plan.branches.map((branch) => write(branch.plan)).join(', ')})`;
    case 'recursion':
      return `recursion(${write(plan.anchor.plan)}, ${write(plan.step.plan)})`;
    case 'workingTable':
      return 'working';
    default:
      return `${plan.kind}(${write(plan.input)})`;
  }
}

function writeCall({ name, args }: AggregateCall): string {
  return `${name}(${args.map(writeExpr).join(', ')})`;
}

function writeExpr(expr: Expr): string {
  const args = expr.args.map(writeExpr);
  switch (expr.kind) {
    case 'column':
      return expr.name;
    case 'literal':
      return expr.value === null ? 'null' : formatValue(expr.value, expr.type);
    case 'compare':
      return args.join(` ${expr.op} `);
    case 'and':
    case 'or':
      return `(${args.join(` ${expr.kind} `)})`;
    case 'inList':
      return `${args[0]} in (${expr.values.map((value) => formatValue(value, expr.args[0].type)).join(', ')})`;
    default:
      return `${expr.kind === 'call' ? expr.fn.name : expr.kind}(${args.join(', ')})`;
  }
}
