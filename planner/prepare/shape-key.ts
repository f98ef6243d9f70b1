import { typeName } from '../../core/types/sql-type.ts';
import { typeKey } from '../../core/types/text-type.ts';
import { DIGEST_MARK, isLongValue, type Value, valueKey } from '../../core/types/value.ts';
import { type Column, type Expr, exprKey, VOLATILE_MARK } from '../logical/expr.ts';
import type { Branch, FrameBound, LogicalPlan, Query, SortKey } from '../logical/plan.ts';
import { inputsOf } from '../logical/traverse.ts';

/**
 * Text that is equal for two queries only if they differ in nothing but the values of their placeholders.
 */
export function shapeKey({ plan, outputs }: Query): string {
  const sources = new Map<LogicalPlan, number>();
  const sourceKey = (source: LogicalPlan): string => {
    const known = sources.get(source);
    if (known !== undefined) return `@${known}`;
    sources.set(source, sources.size);
    return treeKey(source);
  };
  const treeKey = (node: LogicalPlan): string => {
    const inputs = node.kind === 'shared' ? sourceKey(node.source) : inputsOf(node).map(treeKey).join();
    return `${node.kind}[${ownKey(node)}](${inputs})`;
  };
  const key = `${treeKey(plan)} ${outputs.map(({ name, column }) => `${JSON.stringify(name)}#${column.id}:${typeKey(column.type)}`)}`;
  return key.includes(VOLATILE_MARK) ? renumberVolatileCalls(key) : key;
}

/** All that matters of their numbers is which are the same. */
function renumberVolatileCalls(key: string): string {
  const numbers = new Map<string, number>();
  return key.replace(new RegExp(`${VOLATILE_MARK}\\d+`, 'g'), (call) => {
    if (!numbers.has(call)) numbers.set(call, numbers.size);
    return `${VOLATILE_MARK}${numbers.get(call)}`;
  });
}

function ownKey(plan: LogicalPlan): string {
  switch (plan.kind) {
    case 'scan':
      return `${JSON.stringify(plan.table.id)} ${plan.columns.map(({ column, index }) => `${column.id}=${index}`)}`;
    case 'values':
      return `${defined(plan.columns)} ${plan.rows.map((row) => `(${row.map(valueKey)})`)}`;
    case 'shared':
      return plan.columns.map(({ column, from }) => `${column.id}=${from.id}`).join();
    case 'filter':
      return exprsKey(plan.predicates);
    case 'project': {
      const assignments = plan.assignments.map(({ column, expr }) => `${defined([column])}=${exprsKey([expr])}`);
      return `${plan.isFence} ${assignments}`;
    }
    case 'join':
      return `${plan.type} ${plan.mark?.id} ${exprsKey(plan.conditions)}`;
    case 'aggregate': {
      const calls = plan.calls.map((call) => `${callKey(call)} ${call.distinct} ${orderKey(call.orderBy)}`);
      const leading = plan.leading && `${orderKey([plan.leading.key])} ${plan.leading.count}`;
      return `${plan.perOuterRow} ${leading} ${exprsKey(plan.keys)} ${calls}`;
    }
    case 'window': {
      const calls = plan.calls.map(({ frame, ...call }) => {
        return `${callKey(call)} ${frame.unit} ${boundKey(frame.start)} ${boundKey(frame.end)} ${frame.exclude}`;
      });
      return `${exprsKey(plan.partitionBy)} ${orderKey(plan.orderBy)} ${calls}`;
    }
    case 'sort':
      return orderKey(plan.keys);
    case 'limit':
      return `${plan.offset} ${plan.count}`;
    case 'unionAll':
      return `${defined(plan.columns)} ${plan.branches.map(branchKey)}`;
    case 'series':
      return `${plan.column.id} ${exprsKey([plan.count])}`;
    case 'recursion':
      return `${plan.id} ${plan.distinct} ${defined(plan.columns)} ${[plan.anchor, plan.step].map(branchKey)}`;
    case 'workingTable':
      return `${plan.recursionId} ${defined(plan.columns)}`;
  }
}

/**
 * A query with a long constant is planned each time, since its plan would keep that on the coordinator's JS heap.
 * `values` are those of its placeholders.
 */
export function isWorthKeeping(key: string, values: readonly Value[]): boolean {
  if (key.includes(DIGEST_MARK) || values.some(isLongValue)) return false;
  return key.length <= MAX_KEY_LENGTH;
}

const MAX_KEY_LENGTH = 16_000;

export function exprsKey(exprs: readonly Expr[]): string {
  return exprs.map(exprKey).join(';');
}

function defined(columns: readonly Column[]): string {
  return columns.map(({ id, type }) => `${id}:${typeName(type)}`).join();
}

function callKey(call: { column: Column; name: string; args: readonly Expr[]; filter?: Expr }): string {
  return `${defined([call.column])}=${call.name}(${exprsKey(call.args)}) ${call.filter && exprKey(call.filter)}`;
}

function orderKey(keys: readonly SortKey[]): string {
  return `<${keys.map(({ column, descending, nullsFirst }) => `${column.id} ${descending} ${nullsFirst}`)}>`;
}

function boundKey(bound: FrameBound): string {
  if (bound.kind === 'rows') return `${exprKey(bound.distance)} ${bound.direction}`;
  return bound.kind === 'value' ? exprKey(bound.edge) : bound.kind;
}

function branchKey({ columns }: Branch): string {
  return `<${exprsKey(columns)}>`;
}
