import type { ExplainStmt, Node } from 'libpg-query';
import { QuoinError } from '../../core/errors.ts';
import { checkLimit, LIMITS } from '../../core/limits.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import { BOOLEAN, holdsRows, TEXT, TEXT_ARRAY } from '../../core/types/sql-type.ts';
import type { PlanContext } from '../context.ts';
import type { Query } from '../logical/plan.ts';
import { pointAtStatement } from '../parse/excerpt.ts';
import { isRowWrite, type ParsedStatement, tooDeep } from '../parse/parse.ts';
import { nodeAs, refuseRest, rowWriteOf, unsupported, unsupportedNode, unwrap } from '../parse/tree.ts';
import type { StatementInputs } from '../prepare/statement-inputs.ts';
import type { BoundStatement } from '../statement.ts';
import { castTo } from '../typing/coercion.ts';
import { padded } from '../typing/text.ts';
import { Binder } from './binder.ts';
import type { Relation } from './build-plan.ts';
import { projectAs } from './build-plan.ts';
import { bindExpressionByKind } from './expressions/kinds.ts';
import { bindQueryByKind } from './queries/kinds.ts';
import { bindQuery, queryOf } from './queries/query.ts';
import { rootScope, type Scope } from './scope.ts';
import { bindDrop, bindRename } from './statements/alter.ts';
import { bindAlterTable } from './statements/alter-table.ts';
import { bindCreateTable, bindCreateTableAs, bindCreateView } from './statements/create.ts';
import { bindCreateIndex } from './statements/indexes.ts';
import { bindInsert } from './statements/insert.ts';
import { bindMerge } from './statements/merge.ts';
import { bindDelete, bindUpdate } from './statements/modify.ts';
import { bindTruncate } from './statements/truncate.ts';

export function newBinder(context: PlanContext, inputs: StatementInputs): Binder {
  return new Binder(context, inputs, {
    expression: bindExpressionByKind,
    query: bindQueryByKind,
    write: bindWriteByKind,
  });
}

/** Resolves a statement's names against the catalog, checks its types, and lowers its queries to logical plans. */
export function bindStatement(parsed: ParsedStatement, inputs: StatementInputs, context: PlanContext): BoundStatement {
  checkLimit(inputs.parameterCount, LIMITS.parameters, 'parameters');
  try {
    return bindTree(parsed, rootScope(newBinder(context, inputs), parsed.text, true));
  } catch (error) {
    // The depth limits fit a worker's stack, but a caller may have less.
    if (error instanceof RangeError && error.message.includes('call stack')) throw tooDeep();
    throw pointAtStatement(error, parsed.text, parsed.start);
  }
}

function bindTree(parsed: ParsedStatement, scope: Scope): BoundStatement {
  const { tree } = parsed;
  if (isRowWrite(parsed)) return bindWrite(tree, scope);
  if ('SelectStmt' in tree) {
    const { intoClause: into, ...query } = tree.SelectStmt;
    if (into) return bindCreateTableAs({ into, query: { SelectStmt: query } }, scope);
    return { kind: 'query', query: asResult(bindQuery(query, scope), scope) };
  }
  if ('ExplainStmt' in tree) return bindExplain(tree.ExplainStmt, scope);
  if ('TruncateStmt' in tree) return bindTruncate(tree.TruncateStmt, scope);
  if ('CreateStmt' in tree) return bindCreateTable(tree.CreateStmt, parsed, scope);
  if ('CreateTableAsStmt' in tree) return bindCreateTableAs(tree.CreateTableAsStmt, scope);
  if ('ViewStmt' in tree) return bindCreateView(tree.ViewStmt, parsed, scope);
  if ('IndexStmt' in tree) return bindCreateIndex(tree.IndexStmt, parsed, scope);
  if ('AlterTableStmt' in tree) return bindAlterTable(tree.AlterTableStmt, parsed, scope);
  if ('DropStmt' in tree) return bindDrop(tree.DropStmt, parsed, scope);
  if ('RenameStmt' in tree) return bindRename(tree.RenameStmt, parsed, scope);
  throw unsupportedNode(tree);
}

function bindWrite(tree: Node, scope: Scope): BoundStatement {
  const { writes } = scope.binder;
  const query = nodeAs(tree, 'SelectStmt');
  writes.clause = (query ?? rowWriteOf(tree))?.withClause;
  const returned = query ? bindQuery(query, scope) : bindWriteByKind(tree, scope);
  const { steps, queries } = writes;
  const result = returned && queries.push(asResult(returned, scope)) - 1;
  return { kind: 'write', plan: { steps, counted: query ? undefined : steps.at(-1), result }, queries };
}

function bindWriteByKind(tree: Node, scope: Scope): Relation | undefined {
  if ('InsertStmt' in tree) return bindInsert(tree.InsertStmt, scope);
  if ('UpdateStmt' in tree) return bindUpdate(tree.UpdateStmt, scope);
  if ('DeleteStmt' in tree) return bindDelete(tree.DeleteStmt, scope);
  return bindMerge(unwrap(tree, 'MergeStmt'), scope);
}

/** A CHAR(n) gets its trailing spaces only here, as it leaves the engine, and a row becomes its text. */
function asResult(relation: Relation, scope: Scope): Query {
  const items = relation.outputs.map(({ name, column, untyped }) => {
    if (untyped?.type.kind === 'jsonb')
      throw new QuoinError(
        'INPUT',
        'A parameter holds an object, where nothing calls for JSON. Cast it, as in $1::jsonb.',
      );
    if (holdsRows(column.type)) return { name, expr: castTo(column, column.type.kind === 'array' ? TEXT_ARRAY : TEXT) };
    const shown = padded(column);
    return { name, expr: shown === column ? column : { ...shown, type: column.type } };
  });
  const isPadded = items.some(({ expr }) => expr.kind !== 'column');
  const { plan, outputs } = isPadded ? projectAs(scope.binder.context, relation.plan, items) : relation;
  return { plan, outputs: outputs.map(({ name, column }) => ({ name, column })) };
}

function bindExplain({ query, options = [], ...rest }: ExplainStmt, scope: Scope): BoundStatement {
  refuseRest(rest);
  let analyze = false;
  for (const option of options) {
    const { defname = '', arg, defaction: _onlyForAlter, ...others } = unwrap(option, 'DefElem');
    refuseRest(others);
    if (defname === 'analyze') analyze = parseValue(optionText(arg), BOOLEAN) === true;
    else if (defname !== 'format' || optionText(arg) !== 'text') {
      throw unsupported(`The option ${defname.toUpperCase()} of EXPLAIN`, 'db.explain gives the plan as objects.');
    }
  }
  return { kind: 'explain', query: asResult(bindQuery(queryOf(query, 'EXPLAIN'), scope), scope), analyze };
}

function optionText(value: Node | undefined): string {
  if (!value) return 'true';
  return nodeAs(value, 'String')?.sval ?? String(unwrap(value, 'Integer').ival ?? 0);
}
