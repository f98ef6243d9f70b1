import type { JoinExpr } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { type Name, NameIndex, readName, suggestName } from '../../../core/names.ts';
import { conjunctsOf, type Expr } from '../../logical/expr.ts';
import type { JoinType, LogicalPlan } from '../../logical/plan.ts';
import { outerColumnsOf } from '../../logical/properties.ts';
import { outputIdsOf } from '../../logical/traverse.ts';
import { refuseRest, startOf, stringsOf } from '../../parse/tree.ts';
import { unify } from '../../typing/coercion.ts';
import { compareValues } from '../expressions/comparison.ts';
import { coalesce } from '../expressions/conditional.ts';
import { bindCondition } from '../expressions/expression.ts';
import { at, type Field, mergeNames, type Names, type Scope } from '../scope.ts';
import { aliasNames, requireDistinctQualifiers } from './aliases.ts';
import type { FromItem } from './from.ts';

const JOIN_TYPES: Readonly<Record<string, JoinType>> = {
  JOIN_INNER: 'inner',
  JOIN_LEFT: 'left',
  JOIN_RIGHT: 'right',
  JOIN_FULL: 'full',
};

/** Joins two sides that are already bound. */
export function bindJoin(join: JoinExpr, left: FromItem, right: FromItem, scope: Scope): FromItem {
  const {
    jointype = 'JOIN_INNER',
    larg: _bound,
    rarg,
    quals,
    isNatural,
    usingClause,
    join_using_alias,
    alias,
    ...rest
  } = join;
  refuseRest(rest);
  const type = JOIN_TYPES[jointype];
  if (type === 'right' || type === 'full') at(scope, startOf(rarg), () => refuseLateral(left.plan, right.plan));

  let names = mergeNames([left.names, right.names]);
  let conditions: Expr[] = [];
  if (quals) conditions = conjunctsOf(bindCondition(quals, { ...scope, names, clause: 'ON' }));
  else if (isNatural || usingClause) {
    const shared = isNatural ? commonNames(left.names, right.names) : stringsOf(usingClause).map(readName);
    const pairs = shared.map((name) => [usingField(left.names, name, 'left'), usingField(right.names, name, 'right')]);
    const paired = new Set(pairs.flat());
    if (paired.size < 2 * pairs.length) throw new QuoinError('duplicate_column', 'A column is named twice in USING.');
    for (const { expr } of paired) scope.binder.requirePresent(expr);
    conditions = pairs.map(([a, b]) => compareValues('=', a.expr, b.expr));
    const merged = pairs.map(([a, b]) => mergeFields(a, b, type));
    names = {
      qualifiers: [...names.qualifiers, ...aliasNames(merged, undefined, join_using_alias).qualifiers],
      fields: new NameIndex([...merged, ...names.fields.items.filter((field) => !paired.has(field))]),
    };
  }
  const plan: LogicalPlan = { kind: 'join', type, left: left.plan, right: right.plan, conditions };
  return { plan, names: alias ? aliasNames(requireDistinctQualifiers(names).fields.items, undefined, alias) : names };
}

function refuseLateral(left: LogicalPlan, right: LogicalPlan): void {
  const leftIds = outputIdsOf(left);
  for (const { id, name } of outerColumnsOf(right).values()) {
    if (leftIds.has(id)) {
      throw new QuoinError(
        'invalid_column_reference',
        `The right side of a RIGHT or FULL join cannot read "${name}" from the left side.`,
      );
    }
  }
}

function commonNames(left: Names, right: Names): Name[] {
  const names = left.fields.items.map(({ name }) => ({ text: name, quoted: false }));
  return names.filter((name) => right.fields.match(name).length > 0);
}

function usingField({ fields }: Names, name: Name, side: string): Field {
  const [field, other] = fields.match(name);
  if (other)
    throw new QuoinError('ambiguous_column', `The ${side} side of the join has several columns "${name.text}".`);
  if (field) return field;
  const suggestion = suggestName(
    name.text,
    fields.items.map((item) => item.name),
  );
  throw new QuoinError('undefined_column', `The ${side} side of the join has no column "${name.text}".${suggestion}`);
}

/** The one column that stands for a pair: that of whichever side the join never pads with NULL. */
function mergeFields(left: Field, right: Field, type: JoinType): Field {
  const both = unify([left.expr, right.expr], 'USING');
  return { name: left.name, expr: type === 'full' ? coalesce(both) : both[type === 'right' ? 1 : 0] };
}
