/**
 * Reads a path of a stored document from its shred, which is an ordinary column with a dictionary or a range:
 *
 *     (props ->> 'ms')::integer > 500   →   props.ms > 500
 *     props @> '{"page": "/"}'          →   props.page = '/'
 */

import type { PlanContext } from '../../context.ts';
import { exposing } from '../../logical/construct.ts';
import { type ColumnId, conjunctsOf, type Expr, mapChanged } from '../../logical/expr.ts';
import { mapExpressions } from '../../logical/map-expressions.ts';
import type { LogicalPlan } from '../../logical/plan.ts';
import { mapInputs, outputIdsOf } from '../../logical/traverse.ts';
import { ScannedDocument, ShredReader } from './shred-reader.ts';

/** The stored documents that some columns hold. */
type Documents = ReadonlyMap<ColumnId, ScannedDocument>;

export function readShreds(root: LogicalPlan, context: PlanContext): LogicalPlan {
  if (!context.tables.some(({ isStored, columns }) => isStored && columns.some(({ type }) => type.kind === 'jsonb'))) {
    return root;
  }
  const scanned = new Map<ColumnId, ScannedDocument>();

  /** Changes each node after its inputs. `change` is told the documents that come into it, and those that leave. */
  const walk = (
    plan: LogicalPlan,
    change: (node: LogicalPlan, given: Documents, passed: Documents) => LogicalPlan,
  ): [LogicalPlan, Documents] => {
    const given = new Map<ColumnId, ScannedDocument>();
    const node = mapInputs(plan, (input) => {
      const [changed, documents] = walk(input, change);
      for (const [id, document] of documents) given.set(id, document);
      return changed;
    });
    if (node.kind === 'scan' && node.table.isStored) {
      for (const { column, index } of node.columns.filter(({ column }) => column.type.kind === 'jsonb')) {
        const document = scanned.get(column.id) ?? new ScannedDocument(node.table, index, context);
        scanned.set(column.id, document);
        given.set(column.id, document);
      }
    }
    const passed = passedBy(node, given);
    return [change(node, given, passed), passed];
  };

  const [rewritten] = walk(root, (node, given) =>
    given.size === 0 ? node : withShredsRead(node, new ShredReader(given, context)),
  );
  return rewritten === root ? root : walk(rewritten, (node, _, passed) => withShredsPassed(node, passed))[0];
}

/** A document passes only where its shreds can pass beside it. */
function passedBy(node: LogicalPlan, given: Documents): Documents {
  if (given.size === 0 || ['aggregate', 'unionAll', 'recursion'].includes(node.kind)) return new Map();
  if (node.kind !== 'project') return new Map([...given].filter(([id]) => outputIdsOf(node).has(id)));
  return new Map(
    node.assignments.flatMap(({ column, expr }) => {
      const document = expr.kind === 'column' && given.get(expr.id);
      return document ? [[column.id, document] as const] : [];
    }),
  );
}

function withShredsRead(plan: LogicalPlan, reader: ShredReader): LogicalPlan {
  const inConditions = (conditions: readonly Expr[]): readonly Expr[] => {
    const changed = mapChanged(conditions, (condition) => reader.inCondition(condition));
    return changed === conditions ? conditions : changed.flatMap(conjunctsOf);
  };
  let node = plan;
  if (node.kind === 'filter') {
    const predicates = inConditions(node.predicates);
    if (predicates !== node.predicates) node = { ...node, predicates };
  } else if (node.kind === 'join') {
    const conditions = inConditions(node.conditions);
    if (conditions !== node.conditions) node = { ...node, conditions };
  } else if (node.kind === 'aggregate') {
    const calls = mapChanged(node.calls, (call) => {
      const filter = call.filter && reader.inCondition(call.filter);
      return filter === call.filter ? call : { ...call, filter };
    });
    if (calls !== node.calls) node = { ...node, calls };
  }
  return mapExpressions(node, (expr) => reader.inValue(expr));
}

function withShredsPassed(node: LogicalPlan, passed: Documents): LogicalPlan {
  const read = [...new Set(passed.values())].flatMap((document) => document.read);
  if (read.length === 0) return node;
  if (node.kind === 'scan') return { ...node, columns: [...node.columns, ...read] };
  return node.kind === 'project'
    ? exposing(
        node,
        read.map(({ column }) => column),
      )
    : node;
}
