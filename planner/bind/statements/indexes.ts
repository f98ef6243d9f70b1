// Binds CREATE INDEX and DROP INDEX. A unique index is a key. Of any other, only the name is kept.

import { isDeepStrictEqual } from 'node:util';
import type { IndexElem, IndexStmt, Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { matchName, readName } from '../../../core/names.ts';
import type { KeyRule, StoredExpression, TableRules } from '../../../core/table-rules.ts';
import type { Expr } from '../../logical/expr.ts';
import type { ParsedStatement } from '../../parse/parse.ts';
import { nodeAs, nodesIn, unwrap } from '../../parse/tree.ts';
import { builtInName } from '../../parse/type-name.ts';
import { holderOfName, isInherited, type RelationName, tablesOf } from '../../relations.ts';
import type { BoundStatement } from '../../statement.ts';
import { settle } from '../../typing/untyped.ts';
import { bindCondition, bindExpr } from '../expressions/expression.ts';
import type { Scope } from '../scope.ts';
import { Alteration } from './design/alteration.ts';
import { columnNameIn, storeExpression } from './design/stored-expression.ts';
import { indexesOf, requireKeyType, type TableDesign, withoutRule } from './design/table-design.ts';
import { findTable } from './target.ts';

const NOTHING: BoundStatement = { kind: 'nothing' };

/** Its method, order, operator classes and storage options could change only its speed. */
export function bindCreateIndex(statement: IndexStmt, parsed: ParsedStatement, scope: Scope): BoundStatement {
  const { idxname, relation, unique, indexParams = [], indexIncludingParams = [], if_not_exists } = statement;
  const table = findTable(relation, scope);
  if (!unique && isInherited(scope.binder.catalog, table)) return NOTHING;
  const alteration = new Alteration(parsed, scope);
  const design = alteration.designOf(table);
  const elements = [...indexParams, ...indexIncludingParams].map((node) => unwrap(node, 'IndexElem'));
  const labels = elements.map((element) => labelOf(element, design));
  const name = idxname === undefined ? design.newName(labels, 'idx') : readName(idxname).text;
  const rule = unique
    ? bindKey(name, statement, design)
    : bindPlainIndex(name, elements, statement.whereClause, design);

  const [holder] = matchName(design.rulesThatMayHold(name).flatMap(indexesOf), { text: name, quoted: false });
  if (holder || holderOfName(scope.binder.catalog, { name, temporary: table.temporary })) {
    // A program may declare its indexes after each load, and a table that is replaced keeps them.
    const isRepeat = indexesOf(table.rules).includes(holder) && isDeepStrictEqual(asData(holder), asData(rule));
    if (if_not_exists || isRepeat) return NOTHING;
    throw new QuoinError('duplicate_table', `There is already an index or a table "${name}". Choose another name.`);
  }
  if ('parts' in rule) {
    design.addKey(rule);
  } else {
    design.add('indexes', rule);
  }
  return { kind: 'alter', changes: alteration.changes() };
}

/** Without the fields that are undefined or false. */
function asData(rule: object): object {
  return Object.fromEntries(Object.entries(rule).filter(([, value]) => value));
}

/** What a part adds to the name of an index that is given none. */
function labelOf({ name, expr }: IndexElem, design: TableDesign): string {
  const reference = nodeAs(expr, 'ColumnRef');
  if (!expr || reference)
    return design.columns[design.placeOf(reference ? columnNameIn(reference) : readName(name))].name;
  const cast = nodeAs(expr, 'TypeCast');
  if (cast) return labelOf({ expr: cast.arg }, design);
  if ('CoalesceExpr' in expr) return 'coalesce';
  return 'FuncCall' in expr ? builtInName(expr.FuncCall.funcname) : 'expr';
}

function bindKeyPart(node: Node | undefined, scope: Scope): Expr {
  const part = settle(bindExpr(node, scope));
  requireKeyType(part.type, 'An expression');
  return part;
}

function bindKey(name: string, statement: IndexStmt, design: TableDesign): KeyRule {
  const { indexParams = [], whereClause, nulls_not_distinct } = statement;
  const use = { clause: 'an index', isSteady: true };
  const parts = indexParams.map((node): string | StoredExpression => {
    const { name: column, expr } = unwrap(node, 'IndexElem');
    if (!expr) return design.declare(readName(column));
    const part = storeExpression(expr, design, { ...use, bind: bindKeyPart });
    return part.length === 1 && typeof part[0] !== 'string' ? part[0].column : part;
  });
  const where = whereClause && storeExpression(whereClause, design, { ...use, bind: bindCondition });
  return { name, kind: 'index', parts, where, nullsAreEqual: nulls_not_distinct };
}

/** Its expressions are never computed, so they may call functions that Quoin lacks. */
function bindPlainIndex(
  name: string,
  elements: readonly IndexElem[],
  where: Node | undefined,
  design: TableDesign,
): TableRules['indexes'][number] {
  const names = [...elements, { expr: where }].flatMap(({ name: column, expr }: IndexElem) =>
    column === undefined ? nodesIn(expr ?? {}, 'ColumnRef').map(columnNameIn) : readName(column),
  );
  return { name, columns: [...new Set(names.map((column) => design.columns[design.placeOf(column)].name))] };
}

/** A name that no index has is passed over. */
export function bindDropIndexes(
  names: readonly RelationName[],
  cascades: boolean,
  parsed: ParsedStatement,
  scope: Scope,
): BoundStatement {
  const { catalog } = scope.binder;
  const alteration = new Alteration(parsed, scope);
  const temporaryFirst = tablesOf(catalog).sort((a, b) => Number(!a.temporary) - Number(!b.temporary));
  for (const name of names) {
    const candidates = temporaryFirst
      .filter((table) => name.temporary === undefined || name.temporary === !!table.temporary)
      .flatMap((table) => indexesOf(table.rules).map((index) => ({ name: index.name, index, table })));
    const [found] = matchName(candidates, name);
    if (!found) continue;
    const { table, index } = found;
    const key = table.rules.keys.find((rule) => rule === index);
    if (key && key.kind !== 'index') {
      const message = `"${key.name}" is a constraint of "${table.name}". Use ALTER TABLE … DROP CONSTRAINT.`;
      throw new QuoinError('dependent_objects_still_exist', message);
    }
    if (!key && isInherited(catalog, table)) continue;
    const design = alteration.designOf(table);
    if (key) alteration.dropKey(design, key, cascades);
    else design.rules = withoutRule(design.rules, index);
  }
  return { kind: 'alter', changes: alteration.changes() };
}
