// Binds PRIMARY KEY, UNIQUE, CHECK and NOT NULL.

import type { Constraint } from 'libpg-query';
import { QuoinError, required } from '../../../../core/errors.ts';
import { readName } from '../../../../core/names.ts';
import { columnsReadBy, type KeyRule } from '../../../../core/table-rules.ts';
import { stringsOf, unsupported } from '../../../parse/tree.ts';
import { bindCondition } from '../../expressions/expression.ts';
import { at } from '../../scope.ts';
import { requireDistinctColumns } from '../target.ts';
import { addReference } from './foreign-keys.ts';
import { storeExpression } from './stored-expression.ts';
import type { TableDesign } from './table-design.ts';

/** PostgreSQL's order, which decides the names that it makes up, and lets a table refer to a key of its own. */
const ORDER = ['CONSTR_NOTNULL', 'CONSTR_CHECK', 'CONSTR_PRIMARY', 'CONSTR_UNIQUE', 'CONSTR_FOREIGN'];

/** Each group is from one CREATE TABLE, or one action of ALTER TABLE. */
export function addConstraints(groups: readonly (readonly Constraint[])[], design: TableDesign): void {
  const rank = ({ contype }: Constraint): number => ORDER.indexOf(contype ?? '');
  const inOrder = (constraints: readonly Constraint[]): Constraint[] =>
    constraints.toSorted((a, b) => rank(a) - rank(b));
  for (const constraint of inOrder(groups.flatMap((group) => withoutRepeatedKeys(inOrder(group), design)))) {
    at(design.scope, constraint.location, () => addConstraint(constraint, design));
  }
}

/** A UNIQUE that repeats an earlier key adds only its name. */
function withoutRepeatedKeys(constraints: readonly Constraint[], design: TableDesign): Constraint[] {
  const kept = new Map<string | Constraint, Constraint>();
  for (const constraint of constraints) {
    const { contype, keys, nulls_not_distinct, initdeferred, conname, location } = constraint;
    if (contype !== 'CONSTR_PRIMARY' && contype !== 'CONSTR_UNIQUE') {
      kept.set(constraint, constraint);
      continue;
    }
    const places = at(design.scope, location, () => stringsOf(keys).map((key) => design.placeOf(readName(key))));
    const shape = `${places} ${nulls_not_distinct} ${initdeferred}`;
    const earlier = kept.get(shape);
    if (earlier && contype === 'CONSTR_UNIQUE') kept.set(shape, { ...earlier, conname: earlier.conname ?? conname });
    else kept.set(earlier ? constraint : shape, constraint);
  }
  return [...kept.values()];
}

function addConstraint(constraint: Constraint, design: TableDesign): void {
  switch (constraint.contype) {
    case 'CONSTR_NOTNULL':
      for (const key of stringsOf(constraint.keys)) design.declare(readName(key), { notNull: true });
      return;
    case 'CONSTR_PRIMARY':
    case 'CONSTR_UNIQUE':
      addKey(constraint, design);
      return;
    case 'CONSTR_CHECK':
      if (constraint.is_enforced) addCheck(constraint, design);
      return;
    case 'CONSTR_FOREIGN':
      if (constraint.is_enforced) addReference(constraint, design);
      return;
    case 'CONSTR_GENERATED':
      throw unsupported('A generated column', 'Compute it in a view.');
    default:
      throw unsupported('EXCLUDE', 'Use UNIQUE, or look for overlaps with a query in the same transaction.');
  }
}

function addKey(constraint: Constraint, design: TableDesign): void {
  const { contype, conname, keys, including, nulls_not_distinct, initdeferred } = constraint;
  if (initdeferred) {
    throw unsupported(
      'An INITIALLY DEFERRED key',
      'Keys are checked when a statement ends, so make the change in one.',
    );
  }
  if (constraint.without_overlaps) throw unsupported('WITHOUT OVERLAPS');
  if (constraint.indexname) throw unsupported('USING INDEX', 'Drop the index, and add the constraint by its columns.');
  const isPrimary = contype === 'CONSTR_PRIMARY';
  if (isPrimary && design.rules.keys.some(({ kind }) => kind === 'primary')) {
    throw new QuoinError('invalid_table_definition', `"${design.key.name}" can have only one primary key.`);
  }
  const parts = stringsOf(keys).map((key) => design.declare(readName(key), isPrimary ? { notNull: true } : {}));
  requireDistinctColumns(parts);
  const included = stringsOf(including).map((name) => design.columns[design.placeOf(readName(name))].name);
  const key: KeyRule = {
    name: design.constraintName(conname, isPrimary ? [] : [...parts, ...included], isPrimary ? 'pkey' : 'key'),
    kind: isPrimary ? 'primary' : 'unique',
    parts,
    nullsAreEqual: nulls_not_distinct,
  };
  design.addKey(key);
}

function addCheck({ conname, raw_expr, skip_validation }: Constraint, design: TableDesign): void {
  const condition = storeExpression(required(raw_expr, 'a condition'), design, {
    clause: 'CHECK',
    bind: bindCondition,
  });
  const columns = columnsReadBy(condition);
  const check = { name: design.constraintName(conname, columns.length === 1 ? columns : [], 'check'), condition };
  design.add('checks', check);
  if (!skip_validation) design.unproven.add(check);
}
