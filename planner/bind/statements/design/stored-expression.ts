// Checks an expression of a table's definition, and turns it into the text that is kept.

import type { ColumnRef, Node } from 'libpg-query';
import { QuoinError } from '../../../../core/errors.ts';
import type { Name } from '../../../../core/names.ts';
import type { StoredExpression } from '../../../../core/table-rules.ts';
import { formatValue } from '../../../../core/types/format-value.ts';
import { parseValue } from '../../../../core/types/parse-value.ts';
import { TIMESTAMPTZ } from '../../../../core/types/sql-type.ts';
import { containsExpr, type Expr, isVolatile } from '../../../logical/expr.ts';
import { blame } from '../../../parse/excerpt.ts';
import { tokensOfExpression } from '../../../parse/expression-text.ts';
import { nodesIn, startOf, unsupported } from '../../../parse/tree.ts';
import { CLOCK_WORDS } from '../../../typing/untyped.ts';
import { readColumnRef } from '../../expressions/expression.ts';
import { inClause, type Scope } from '../../scope.ts';
import type { TableDesign } from './table-design.ts';

export interface ExpressionUse {
  readonly clause: string;
  readonly bind: (node: Node, scope: Scope) => Expr;
  /** It must give the same for a row whenever it is computed. */
  readonly isSteady?: boolean;
}

export function storeExpression(node: Node, design: TableDesign, use: ExpressionUse): StoredExpression {
  const scope = inClause({ ...design.scope, names: design.names() }, use.clause);
  refuseSubqueries(node, use.clause);
  const [parameter] = nodesIn(node, 'ParamRef');
  if (parameter) {
    throw blame(
      new QuoinError('undefined_parameter', `A parameter cannot be used in ${use.clause}.`),
      parameter.location,
    );
  }
  const { clockReads } = scope.binder;
  const expr = use.bind(node, scope);
  if (use.isSteady && (isVolatile(expr) || scope.binder.clockReads > clockReads)) {
    const message = 'A key cannot depend on the clock or on chance.';
    throw blame(new QuoinError('invalid_object_definition', message), startOf(node));
  }
  if (use.isSteady && containsExpr(expr, (part) => part.kind === 'call' && part.fn.user !== undefined)) {
    const message = 'An index cannot call a function of your own, which is not stored and may be defined again.';
    throw blame(new QuoinError('invalid_object_definition', message), startOf(node));
  }

  const references = new Map(nodesIn(node, 'ColumnRef').map((reference) => [reference.location, reference]));
  const moments = momentsIn(node, use, scope);
  const tokens = tokensOfExpression(node, design.statement);
  const pieces: StoredExpression[number][] = [];
  let text = '';
  for (let place = 0; place < tokens.length; place++) {
    const token = tokens[place];
    if (token.followsSpace) text += ' ';
    const reference = references.get(token.location);
    if (!reference) {
      text += moments.get(token.location) ?? token.text;
      continue;
    }
    pieces.push(text, { column: design.declare(columnNameIn(reference)) });
    text = '';
    // Each qualifier is a name and a dot.
    place += 2 * ((reference.fields?.length ?? 1) - 1);
  }
  return [...pieces, text].filter((piece) => piece !== '');
}

export function refuseSubqueries(node: Node, clause: string): void {
  const [subquery] = nodesIn(node, 'SubLink');
  if (subquery) throw blame(unsupported(`A subquery in ${clause}`), subquery.location);
}

export function columnNameIn(reference: ColumnRef): Name {
  const { name } = readColumnRef(reference);
  if (!name) throw blame(unsupported("A whole row in a table's definition"), reference.location);
  return name;
}

/** By location, what each quoted `'now'` or `'today'` that is read as a time means now. As in PostgreSQL, it stays so. */
function momentsIn(node: Node, use: ExpressionUse, scope: Scope): Map<number | undefined, string> {
  const moments = new Map<number | undefined, string>();
  for (const { sval, location } of nodesIn(node, 'A_Const')) {
    const text = sval?.sval ?? '';
    if (!CLOCK_WORDS.test(text) || !isReadAsTime(node, location, use, scope)) continue;
    const moment = parseValue(text, TIMESTAMPTZ, BigInt(scope.binder.inputs.readClock()) * 1000n);
    moments.set(location, `'${formatValue(moment, TIMESTAMPTZ)}'`);
  }
  return moments;
}

/** Only binding tells what type a quoted literal takes, so this binds a copy in which it is no valid time. */
function isReadAsTime(node: Node, location: number | undefined, use: ExpressionUse, scope: Scope): boolean {
  const copy = structuredClone(node);
  for (const constant of nodesIn(copy, 'A_Const')) if (constant.location === location) constant.sval = { sval: '?' };
  try {
    use.bind(copy, scope);
    return false;
  } catch (error) {
    if (!(error instanceof QuoinError)) throw error;
    return error.sqlState === '22007' || error.sqlState === '22008';
  }
}
