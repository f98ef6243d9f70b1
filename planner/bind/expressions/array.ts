import type { Node, TypeCast } from 'libpg-query';
import { QuoinError, required } from '../../errors.ts';
import { checkLimit, LIMITS } from '../../limits.ts';
import type { Expr } from '../../logical/expr.ts';
import { refuseRest, unsupported } from '../../parse/tree.ts';
import { readTypeName } from '../../parse/type-name.ts';
import type { ScalarParameter } from '../../types/parameter.ts';
import { typeName } from '../../types/sql-type.ts';
import { isUnknown, untyped } from '../../types/untyped.ts';
import type { Scope } from '../scope.ts';
import { castExplicitly } from './cast.ts';
import { bindExpr, bindExprs, parameterOf } from './expression.ts';

/**
 * The elements of `$1`, `ARRAY[…]` or `'{…}'`, or undefined for a NULL array. Quoin has no array values, so an
 * array is only ever a list that is known when the query is bound.
 */
export function bindArray(array: Node | undefined, scope: Scope): Expr[] | undefined {
  const node = required(array, 'an array');
  if ('TypeCast' in node && node.TypeCast.typeName?.arrayBounds) return bindArrayCast(node.TypeCast, scope);
  if ('A_ArrayExpr' in node) {
    const { elements = [], ...rest } = node.A_ArrayExpr;
    refuseRest(rest);
    return bindExprs(elements, scope);
  }
  const parameter = 'ParamRef' in node ? parameterOf(node.ParamRef, scope) : undefined;
  if (parameter?.kind === 'array') return parameter.items.map(untyped);
  const expr = bindExpr(node, scope);
  if (!isUnknown(expr)) throw new QuoinError('TYPE', `An array is needed here, not ${typeName(expr.type)}.`);
  return expr.kind === 'literal' && typeof expr.value === 'string' ? parseArray(expr.value).map(untyped) : undefined;
}

function bindArrayCast({ arg, typeName = {}, ...rest }: TypeCast, scope: Scope): Expr[] | undefined {
  refuseRest(rest);
  const { arrayBounds: _ignoredByPostgres, ...elementType } = typeName;
  const type = readTypeName(elementType);
  return bindArray(arg, scope)?.map((element) => castExplicitly(element, type));
}

/** Reads PostgreSQL's text for an array of one dimension: `{1,"a b",NULL}`. */
function parseArray(text: string): ScalarParameter[] {
  const malformed = (): QuoinError => new QuoinError('DATA', `Malformed array: write it like '{1,2,3}'.`);
  const trimmed = text.trim();
  if (!trimmed.startsWith('{') || !trimmed.endsWith('}')) throw malformed();
  const list = `${trimmed.slice(1, -1).trim()},`;
  if (list === ',') return [];
  if (list.startsWith('{')) throw unsupported('An array of several dimensions');
  const element = /\s*"((?:[^"\\]|\\.)*)"\s*,|((?:[^"\\{},]|\\.)+),/sy;
  const elements: ScalarParameter[] = [];
  while (element.lastIndex < list.length) {
    const [, quoted, bare] = element.exec(list) ?? [];
    const written = quoted ?? (bare?.trim() || undefined);
    if (written === undefined) throw malformed();
    const isNull = quoted === undefined && written.toUpperCase() === 'NULL';
    elements.push(isNull ? { kind: 'null' } : { kind: 'string', text: written.replace(/\\(.)/gs, '$1') });
    checkLimit(elements.length, LIMITS.listItems, 'values in an array');
  }
  return elements;
}
