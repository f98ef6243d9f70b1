// Binds a column's definition: its type, NOT NULL, and where its default comes from.

import type { ColumnDef, Constraint, Node } from 'libpg-query';
import type { ColumnDefinition } from '../../../../core/columns.ts';
import { QuoinError } from '../../../../core/errors.ts';
import { quoteName, readName } from '../../../../core/names.ts';
import { defaultRuleOf } from '../../../../core/table-rules.ts';
import type { SqlType } from '../../../../core/types/sql-type.ts';
import { blame } from '../../../parse/excerpt.ts';
import { nodeAs, nodesIn, refuseRest, unsupported, unwrap } from '../../../parse/tree.ts';
import { readTypeName, resolveType } from '../../../parse/type-name.ts';
import { collatedType } from '../../expressions/cast.ts';
import { bindExpr } from '../../expressions/expression.ts';
import { at } from '../../scope.ts';
import { storeIn } from '../target.ts';
import { readSequenceOptions, sequenceFor } from './sequences.ts';
import { storeExpression } from './stored-expression.ts';
import type { TableDesign } from './table-design.ts';

const SERIALS: ReadonlyMap<string, string> = new Map([
  ['smallserial', 'int2'],
  ['serial2', 'int2'],
  ['serial', 'int4'],
  ['serial4', 'int4'],
  ['bigserial', 'int8'],
  ['serial8', 'int8'],
]);

export function typeOfColumn({ typeName, collClause }: ColumnDef, name = readTypeName(typeName).name): SqlType {
  const type = resolveType({ ...readTypeName(typeName), name });
  return collClause ? collatedType(type, collClause) : type;
}

/** Adds the column. Returns its other constraints, written as the table's, since they may name later columns. */
export function addColumn(definition: ColumnDef, design: TableDesign): Constraint[] {
  const { colname, typeName, collClause: _inType, constraints = [], is_local: _notInherited, ...rest } = definition;
  refuseRest(rest);
  const serialType = SERIALS.get(readTypeName(typeName).name);
  const written = withAttributes(constraints.map((node) => unwrap(node, 'Constraint')));
  const notNull = !!serialType || written.some(({ contype }) => /NOTNULL|IDENTITY/.test(contype ?? ''));
  const column = { name: readName(colname).text, type: typeOfColumn(definition, serialType), notNull };
  design.columns.push(column);
  if (serialType) design.add('defaults', { column: column.name, sequence: sequenceFor(column, new Map()) });

  const own = [{ String: { sval: quoteName(column.name) } }];
  let hasDefault = serialType !== undefined;
  return written.flatMap((constraint): Constraint[] => {
    const { contype, raw_expr, location } = constraint;
    if (contype === 'CONSTR_NULL' || contype === 'CONSTR_NOTNULL') return [];
    if (contype === 'CONSTR_FOREIGN') return [{ ...constraint, fk_attrs: own }];
    if (contype !== 'CONSTR_DEFAULT' && contype !== 'CONSTR_IDENTITY') return [{ ...constraint, keys: own }];
    at(design.scope, location, () => {
      if (hasDefault) throw new QuoinError('SYNTAX', `The column "${column.name}" has more than one default.`);
      hasDefault = true;
      if (raw_expr) setDefault(column, raw_expr, design);
      else addIdentity(column, constraint, design);
    });
    return [];
  });
}

/** In a column's definition, the parser lists DEFERRABLE and the like as constraints of their own. */
function withAttributes(written: readonly Constraint[]): Constraint[] {
  const constraints: Constraint[] = [];
  for (const constraint of written) {
    const { contype = '', location } = constraint;
    const last = constraints.at(-1);
    if (!contype.startsWith('CONSTR_ATTR_')) constraints.push({ ...constraint });
    else if (!last) throw blame(new QuoinError('SYNTAX', 'This clause must follow a constraint.'), location);
    else if (contype === 'CONSTR_ATTR_DEFERRED') last.initdeferred = true;
    else if (contype === 'CONSTR_ATTR_NOT_ENFORCED') last.is_enforced = false;
  }
  return constraints;
}

export function setDefault(column: ColumnDefinition, node: Node | undefined, design: TableDesign): void {
  if (!node || nodeAs(node, 'A_Const')?.isnull) {
    if (defaultRuleOf(design.rules, column.name)) design.setDefault(column.name, undefined);
    return;
  }
  const [reference] = nodesIn(node, 'ColumnRef');
  if (reference) throw blame(unsupported('A column in DEFAULT', 'Text goes in single quotes.'), reference.location);
  const expression = storeExpression(node, design, {
    clause: 'DEFAULT',
    bind: (value, scope) => storeIn(column, bindExpr(value, scope), scope),
  });
  design.setDefault(column.name, { column: column.name, expression });
}

export function addIdentity(
  column: ColumnDefinition,
  { generated_when, options }: Constraint,
  design: TableDesign,
): void {
  const sequence = sequenceFor(column, readSequenceOptions(options));
  design.setDefault(column.name, { column: column.name, sequence, identity: identityKindOf(generated_when) });
}

/** From the parser's letter for it. */
export function identityKindOf(letter: string | undefined): 'always' | 'by default' {
  return letter === 'a' ? 'always' : 'by default';
}
