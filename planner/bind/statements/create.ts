import type { CreateStmt, CreateTableAsStmt, RangeVar, ViewStmt } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { foldCase, readName } from '../../../core/names.ts';
import { holdsRows, TEXT } from '../../../core/types/sql-type.ts';
import type { RelationKey } from '../../catalog.ts';
import type { ParsedStatement } from '../../parse/parse.ts';
import { refuseRest, refuseUnless, unsupported, unwrap } from '../../parse/tree.ts';
import { holderOfName, isView, lookUpRelation } from '../../relations.ts';
import type { BoundStatement } from '../../statement.ts';
import { sourceOf, wouldReadItself } from '../../view-sources.ts';
import type { Relation } from '../build-plan.ts';
import { renameColumns } from '../queries/aliases.ts';
import { bindQuery, queryOf } from '../queries/query.ts';
import { readRelationName } from '../queries/relation.ts';
import { castColumns } from '../queries/set-operation.ts';
import { bindViewQuery } from '../queries/view.ts';
import { at, rootScope, type Scope } from '../scope.ts';
import { addColumn } from './design/columns.ts';
import { addConstraints } from './design/constraints.ts';
import { TableDesign } from './design/table-design.ts';
import { nameTaken, requireDistinctColumns } from './target.ts';

// Binds the CREATE statements.

const NOTHING: BoundStatement = { kind: 'nothing' };

function readNewKey(reference: RangeVar | undefined): Required<RelationKey> {
  const { text, temporary } = readRelationName(reference, 'invalid_schema_name');
  const saysTemporary = reference?.relpersistence === 't';
  if (saysTemporary && temporary === false) {
    throw new QuoinError('invalid_table_definition', 'A temporary table or view cannot be in the schema "public".');
  }
  return { name: text, temporary: temporary ?? saysTemporary };
}

/** The key for a new table, or undefined if IF NOT EXISTS finds it taken. */
function newTableKey(reference: RangeVar | undefined, ifNotExists: boolean, scope: Scope): RelationKey | undefined {
  const { catalog } = scope.binder;
  return at(scope, reference?.location, () => {
    const key = readNewKey(reference);
    if (ifNotExists && lookUpRelation(catalog, { text: key.name, quoted: false, temporary: key.temporary })) return;
    const holder = holderOfName(catalog, key);
    if (holder) throw nameTaken(holder.name);
    return key;
  });
}

function checkColumns(names: readonly string[]): void {
  if (names.length === 0) throw unsupported('A table without columns');
  checkLimit(names.length, LIMITS.columns, 'columns in a table');
  requireDistinctColumns(names);
}

export function bindCreateTable(statement: CreateStmt, parsed: ParsedStatement, scope: Scope): BoundStatement {
  const { relation, tableElts = [], if_not_exists = false, oncommit, ...rest } = statement;
  refuseRest(rest);
  refuseUnless(oncommit, 'ONCOMMIT_NOOP', 'ON COMMIT');
  const key = newTableKey(relation, if_not_exists, scope);
  if (!key) return NOTHING;
  const spellings = tableElts.flatMap((node) =>
    'Constraint' in node ? [] : (unwrap(node, 'ColumnDef').colname ?? ''),
  );
  checkColumns(spellings.map((spelling) => readName(spelling).text));
  requireDistinctColumns(
    spellings.map((spelling) => (spelling.startsWith('"') ? readName(spelling).text : foldCase(spelling))),
  );

  const design = new TableDesign(key, parsed, scope);
  const constraints = tableElts.flatMap((element) => {
    if ('Constraint' in element) return element.Constraint;
    const column = unwrap(element, 'ColumnDef');
    return at(scope, column.location, () => addColumn(column, design));
  });
  addConstraints([constraints], design);
  return { kind: 'createTable', ...key, columns: design.columns, rules: design.rules };
}

function refuseRows(outputs: Relation['outputs']): void {
  const row = outputs.find(({ column }) => holdsRows(column.type));
  if (!row) return;
  const message = `The column "${row.name}" cannot hold rows. Select their fields, or use to_jsonb.`;
  throw new QuoinError('invalid_table_definition', message);
}

export function bindCreateTableAs(statement: CreateTableAsStmt, scope: Scope): BoundStatement {
  const { query, into = {}, objtype, if_not_exists = false, ...rest } = statement;
  const { rel, colNames, skipData, onCommit, ...restOfInto } = into;
  refuseRest({ ...rest, ...restOfInto });
  refuseUnless(objtype, 'OBJECT_TABLE', 'A materialized view');
  refuseUnless(onCommit, 'ONCOMMIT_NOOP', 'ON COMMIT');
  const key = newTableKey(rel, if_not_exists, scope);
  if (!key) return NOTHING;
  const relation = renameColumns(bindQuery(queryOf(query, 'CREATE TABLE AS'), scope), colNames, key.name, 'SYNTAX');
  checkColumns(relation.outputs.map((output) => output.name));
  refuseRows(relation.outputs);
  const types = relation.outputs.map(({ column }) => (column.type.kind === 'null' ? TEXT : column.type));
  const columns = relation.outputs.map((output, place) => ({ name: output.name, type: types[place], notNull: false }));
  if (skipData) return { kind: 'createTable', ...key, columns };
  return { kind: 'createTable', ...key, columns, query: castColumns(relation, types, scope.binder.context) };
}

export function bindCreateView(
  statement: ViewStmt,
  { text, start, end }: ParsedStatement,
  scope: Scope,
): BoundStatement {
  const { view, query, aliases, replace, withCheckOption, ...rest } = statement;
  refuseRest(rest);
  refuseUnless(withCheckOption, 'NO_CHECK_OPTION', 'WITH CHECK OPTION');
  const { binder } = scope;
  const written = at(scope, view?.location, () => readNewKey(view));
  const viewScope = rootScope(binder, text, false, scope.level + 1);
  const { outputs } = renameColumns(bindViewQuery({ query }, viewScope), aliases, written.name, 'SYNTAX');
  refuseRows(outputs);
  const columnNames = outputs.map((output) => output.name);
  requireDistinctColumns(columnNames);
  const read = [...viewScope.source.relationsRead].sort((a, b) => Number(!a.temporary) - Number(!b.temporary));
  // A view that outlived its table would be of no use, so one that reads a temporary relation is temporary too.
  const temporary = written.temporary || read.some((relation) => relation.temporary);
  const holder = holderOfName(binder.catalog, { name: written.name, temporary });
  if (holder && !(replace && isView(holder))) throw nameTaken(holder.name);
  const name = holder?.name ?? written.name;
  const sql = Buffer.from(text).toString('utf8', start, end);
  const facts = { name, temporary, sql, columnNames, sources: read.map(sourceOf) };
  if (wouldReadItself(binder.catalog, facts)) {
    throw new QuoinError('invalid_object_definition', `The view "${name}" would refer to itself.`);
  }
  return { kind: 'createView', view: facts };
}
