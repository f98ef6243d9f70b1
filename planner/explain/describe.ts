import { formatValue } from '../../core/types/format-value.ts';
import { type SqlType, typeName } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import type { Expr } from '../logical/expr.ts';
import type { AggregateCall, SortKey, WindowCall } from '../logical/plan.ts';
import type { Operator, Result, Slice } from '../physical/operators.ts';
import { isNumber } from '../typing/coercion.ts';

const MAX_LISTED = 8;

const NAMES: Readonly<Record<(Operator | Result)['kind'], string>> = {
  scan: 'Scan',
  values: 'Values',
  workingTable: 'WorkingTable',
  filter: 'Filter',
  project: 'Project',
  series: 'Series',
  share: 'HashShare',
  hashJoin: 'HashJoin',
  aggregate: 'Aggregate',
  sort: 'Sort',
  limit: 'Limit',
  window: 'Window',
  materialize: 'Shared',
  union: 'UnionAll',
  recursion: 'Recursion',
  result: 'Result',
};

export function nameOf(operator: Operator | Result): string {
  return operator.kind === 'aggregate' && operator.perOuterRow ? 'UMRowAggregation' : NAMES[operator.kind];
}

/** An operator's keys, predicates or columns, for people. */
export function detailOf(operator: Operator | Result): string {
  switch (operator.kind) {
    case 'scan':
      return `${operator.table.key.name} (${operator.rowCount ? 'its row count' : list(operator.columns, ({ column }) => column.name)})`;
    case 'filter':
      return operator.predicates.map(operand).join(' and ');
    case 'project':
      return list(operator.assignments, ({ column, expr }) => {
        const text = describe(expr);
        return text === column.name ? text : `${column.name} = ${text}`;
      });
    case 'series':
      return `${describe(operator.count)} copies`;
    case 'share':
      return list(operator.keys, describe);
    case 'hashJoin': {
      const keys = operator.keys.map(
        ({ large, small, nullSafe }) =>
          `${operand(large)} ${nullSafe ? 'is not distinct from' : '='} ${operand(small)}`,
      );
      const type = operator.type.replace(/[A-Z]/, (initial) => ` ${initial.toLowerCase()}`);
      const sortedBy = operator.range?.start ?? operator.range?.end;
      const otherwise = sortedBy ? ` by a range of ${operand(sortedBy.small)}` : ' with no keys';
      const on = keys.length > 0 ? ` on ${keys.join(' and ')}` : otherwise;
      const where = operator.residual.length > 0 ? ` where ${operator.residual.map(operand).join(' and ')}` : '';
      return `${type}${on}${where}${passes(operator.shares)}`;
    }
    case 'aggregate': {
      const by = operator.keys.length > 0 ? `by ${list(operator.keys, describe)}` : '';
      return `${list(operator.calls, describeCall)} ${by}${passes(operator.shares)}`.trim();
    }
    case 'sort':
      return `${list(operator.keys, describeKey)} ${describeSlice(operator.slice)}`.trim();
    case 'limit':
      return describeSlice(operator.slice);
    case 'window': {
      const partition = operator.partitionBy.length > 0 ? `partition by ${list(operator.partitionBy, describe)}` : '';
      const order = operator.orderBy.length > 0 ? `order by ${list(operator.orderBy, describeKey)}` : '';
      return `${list(operator.calls, describeCall)} over (${`${partition} ${order}`.trim()})${passes(operator.shares)}`;
    }
    case 'union':
      return '';
    default:
      return list(operator.columns, describe);
  }
}

export function describe(expr: Expr): string {
  const { args } = expr;
  switch (expr.kind) {
    case 'column':
      return expr.name;
    case 'literal':
      return describeValue(expr.value, expr.type);
    case 'placeholder':
      return describeValue(expr.example, expr.type);
    case 'call':
      if (/^\w/.test(expr.fn.name)) return `${expr.fn.name}(${list(args, describe)})`;
      return args.length === 1 ? `${expr.fn.name}${operand(args[0])}` : args.map(operand).join(` ${expr.fn.name} `);
    case 'compare':
      return args.map(operand).join(` ${expr.op} `);
    case 'inList':
      return `${operand(args[0])} in (${list(expr.values, (value) => describeValue(value, args[0].type))})`;
    case 'cast':
      return `${operand(args[0])}::${typeName(expr.type).toLowerCase()}`;
    case 'and':
    case 'or':
      return args.map(operand).join(` ${expr.kind} `);
    case 'not':
      return `not ${operand(args[0])}`;
    case 'isNull':
      return `${operand(args[0])} is null`;
    case 'item':
      return 'item';
    case 'items':
      return `${expr.form}(${describe(args[1])} for item in ${describe(args[0])})`;
    case 'case': {
      const word = (index: number): string => (index === args.length - 1 ? 'else' : index % 2 === 0 ? 'when' : 'then');
      return `case ${args.map((arg, index) => `${word(index)} ${describe(arg)}`).join(' ')} end`;
    }
    default:
      return `${expr.kind}(${list(args, describe)})`;
  }
}

/** In parentheses, if it could be misread inside another expression. */
function operand(expr: Expr): string {
  const isInfix = expr.kind === 'and' || expr.kind === 'or' || (expr.kind === 'call' && !/^\w/.test(expr.fn.name));
  return isInfix ? `(${describe(expr)})` : describe(expr);
}

function describeValue(value: Value, type: SqlType): string {
  if (value === null || typeof value === 'boolean') return String(value);
  const text = formatValue(value, type);
  return isNumber(type) ? text : `'${text.replaceAll("'", "''")}'`;
}

function describeCall({ name, args, filter }: AggregateCall | WindowCall): string {
  const operands = args.length === 0 && name === 'count' ? '*' : list(args, describe);
  return `${name}(${operands})${filter ? ` filter (where ${describe(filter)})` : ''}`;
}

function describeKey({ column, descending, nullsFirst }: SortKey): string {
  const nulls = nullsFirst === descending ? '' : ` nulls ${nullsFirst ? 'first' : 'last'}`;
  return `${column.name}${descending ? ' desc' : ''}${nulls}`;
}

function describeSlice({ offset, count }: Slice): string {
  return `${Number.isFinite(count) ? `limit ${count}` : ''}${offset > 0 ? ` offset ${offset}` : ''}`.trim();
}

function passes(shares: number): string {
  return shares > 1 ? `, in ${shares} passes` : '';
}

function list<T>(items: readonly T[], describeItem: (item: T) => string): string {
  const more = items.length > MAX_LISTED ? [`and ${items.length - MAX_LISTED} more`] : [];
  return [...items.slice(0, MAX_LISTED).map((item) => describeItem(item)), ...more].join(', ');
}
