import type { FuncCall, Node, SubLink, TypeCast } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import { parseArray } from '../../../core/types/parse-array.ts';
import { INTEGER, JSONB, type SqlType, TEXT, typeName } from '../../../core/types/sql-type.ts';
import { resolutionOf } from '../../../core/types/time-resolution.ts';
import { coalesce } from '../../logical/construct.ts';
import { type Expr, literal } from '../../logical/expr.ts';
import { locationOf, refuseRest, unsupported, unwrap } from '../../parse/tree.ts';
import { builtInName, readTypeName, resolveType } from '../../parse/type-name.ts';
import { castTo } from '../../typing/coercion.ts';
import { withCollationOf } from '../../typing/collation.ts';
import { padded } from '../../typing/text.ts';
import { isUnknown, settle, untyped } from '../../typing/untyped.ts';
import { callFunction, callInternal } from '../call.ts';
import { bindQuery } from '../queries/query.ts';
import { at, type Scope } from '../scope.ts';
import { bindPlainArguments } from './call-parts.ts';
import { castExplicitly } from './cast.ts';
import { bindExpr, bindExprs, parameterNumberOf } from './expression.ts';
import { bindCollected, collectRows } from './json-aggregate.ts';
import { onlyColumnOf } from './subquery.ts';

// Binds arrays. They are no type of column, and stand only where something takes them apart at once.

/** Quoin has no array values, so an array lives only within the expression that takes it apart. */
export type BoundArray = WrittenArray | ComputedArray;

/** `$1`, `ARRAY[…]` or `'{…}'`. A NULL array has no `items`. */
export interface WrittenArray {
  readonly items: readonly Expr[] | undefined;
  readonly list?: undefined;
}

/** A list of texts, as the engine's list functions make it, and the type that each of them spells. */
export interface ComputedArray {
  readonly list: Expr;
  readonly type: SqlType;
}

const ARRAY_MAKERS: ReadonlySet<string> = new Set([
  'string_to_array',
  'regexp_split_to_array',
  'regexp_match',
  'array_agg',
]);

export function makesArray(name: string): boolean {
  return ARRAY_MAKERS.has(name);
}

/** Whether the node can be nothing but an array. */
export function isArray(node: Node | undefined): boolean {
  if (!node) return false;
  if ('TypeCast' in node) return node.TypeCast.typeName?.arrayBounds !== undefined;
  if ('SubLink' in node) return node.SubLink.subLinkType === 'ARRAY_SUBLINK';
  return 'A_ArrayExpr' in node || ('FuncCall' in node && makesArray(builtInName(node.FuncCall.funcname)));
}

export function bindArray(array: Node | undefined, scope: Scope): BoundArray {
  const node = required(array, 'an array');
  if ('TypeCast' in node && isArray(node)) return bindArrayCast(node.TypeCast, scope);
  if ('FuncCall' in node && isArray(node)) return bindArrayCall(node.FuncCall, scope);
  if ('SubLink' in node && isArray(node)) return bindArraySubquery(node.SubLink, scope);
  if ('A_ArrayExpr' in node) {
    const { elements = [], ...rest } = node.A_ArrayExpr;
    refuseRest(rest);
    return { items: bindExprs(elements, scope) };
  }
  const { inputs } = scope.binder;
  const given = 'ParamRef' in node ? inputs.arrayParameter(parameterNumberOf(node.ParamRef, scope)) : undefined;
  if (given) return { items: given.map((item) => untyped(item, undefined, inputs.readClock)) };
  const expr = bindExpr(node, scope);
  if (!isUnknown(expr)) throw new QuoinError('array_expected', `An array is needed here, not ${typeName(expr.type)}.`);
  const text = expr.kind === 'literal' ? expr.value : null;
  if (typeof text !== 'string') return { items: undefined };
  const location = locationOf(node);
  const items = at(scope, location, () => parseArray(text));
  return {
    items: items.map((item) =>
      untyped(
        item === null ? { kind: 'null' } : { kind: 'string', text: item },
        location,
        scope.binder.inputs.readClock,
      ),
    ),
  };
}

/** For a place that needs each item as an expression of its own. */
export function writtenItems(array: BoundArray, place: string): WrittenArray['items'] {
  if (array.list) throw unsupported(`A computed array in ${place}`, 'Use unnest.');
  return array.items;
}

function bindArrayCast({ arg, typeName = {}, ...rest }: TypeCast, scope: Scope): BoundArray {
  refuseRest(rest);
  const { arrayBounds: _ignoredByPostgres, ...elementType } = typeName;
  const written = readTypeName(elementType);
  const array = bindArray(arg, scope);
  const type = resolveType(written);
  if (array.list && array.type.kind === 'text' && !resolutionOf(type)) return { list: array.list, type };
  return { items: writtenItems(array, 'a cast')?.map((element) => castExplicitly(element, written, scope)) };
}

function bindArrayCall({ funcname, funcformat: _syntax, ...call }: FuncCall, scope: Scope): ComputedArray {
  const name = builtInName(funcname);
  const { context } = scope.binder;
  if (name !== 'array_agg') {
    const args = bindPlainArguments(name, call, scope);
    return { list: callInternal(context, name, args), type: withCollationOf(args, TEXT) };
  }
  let type = TEXT;
  const texts = bindCollected(name, 1, call, scope, ([value]) => {
    ({ type } = settle(value));
    return spell(settle(value), scope);
  });
  return { list: callInternal(context, 'jsonb_array_elements_text', [texts]), type };
}

/** Unlike `array_agg`, it gives an empty array for no rows. */
function bindArraySubquery({ subLinkType: _array, subselect, ...rest }: SubLink, scope: Scope): ComputedArray {
  refuseRest(rest);
  const relation = bindQuery(unwrap(subselect, 'SelectStmt'), scope);
  const column = onlyColumnOf(relation);
  const texts = coalesce(collectRows(relation.plan, spell(column, scope), scope), literal('[]', JSONB));
  return { list: callInternal(scope.binder.context, 'jsonb_array_elements_text', [texts]), type: column.type };
}

/** The text of an item. Within an array, PostgreSQL writes a truth value as one letter. */
function spell(item: Expr, { binder }: Scope): Expr {
  const text = item.type.kind === 'text' ? padded(item) : castTo(item, TEXT);
  return item.type.kind === 'boolean' ? callFunction(binder.context, 'left', [text, literal(1n, INTEGER)]) : text;
}
