import { QuoinError, required } from '../../core/errors.ts';
import { suggestName } from '../../core/names.ts';
import {
  arrayOf,
  isComposite,
  NULL,
  type SqlType,
  scaleOf,
  TEXT,
  type TypeKind,
  typeName,
} from '../../core/types/sql-type.ts';
import type { FunctionCatalog, ParameterKind, ScalarSignature, Signature } from '../catalog.ts';
import type { PlanContext } from '../context.ts';
import type { Expr } from '../logical/expr.ts';
import { literal } from '../logical/expr.ts';
import { unsupported } from '../parse/tree.ts';
import { mapItems } from '../typing/arrays.ts';
import {
  castsImplicitly,
  castTo,
  castToDecimal,
  commonItemType,
  comparesAsHeld,
  inSqlOrder,
  isNumber,
  rankArray,
  requireComparable,
  rowKey,
  unrankArray,
} from '../typing/coercion.ts';
import { underCollation, withCollationOf } from '../typing/collation.ts';
import { textArgument, unpadded } from '../typing/text.ts';
import { isUnknown, isUntyped, settle } from '../typing/untyped.ts';
import { isPostgresFunction } from './postgres-functions.ts';

/** The overload that a call means, with the arguments cast for it. */
export interface Resolved<S extends Signature> {
  readonly signature: S;
  readonly args: readonly Expr[];
  readonly type: SqlType;
}

/** Calls a scalar function or an operator, choosing its overload and casting the arguments. */
export function callFunction(context: PlanContext, name: string, args: readonly Expr[]): Expr {
  const overloads = context.functions.scalars.get(name);
  if (!overloads) throw unknownFunction(context.functions, name);
  const declared = overloads[0].traits.user?.args;
  return callOverload(
    name,
    overloads,
    declared ? args.map((arg, index) => asDeclaredArray(name, arg, declared[index])) : args,
  );
}

/** A signature cannot name every type of array, so a function of the user's own takes `any` in such a place. */
function asDeclaredArray(name: string, arg: Expr, type: SqlType | undefined): Expr {
  if (type?.kind !== 'array') return arg;
  const item = arg.type.kind === 'array' ? arg.type.item.kind : undefined;
  const fits =
    item !== undefined && (item === 'null' || item === type.item.kind || castsImplicitly(item, type.item.kind));
  if (fits || isUntyped(arg) || isUnknown(arg)) return castTo(arg, type);
  throw new QuoinError(
    'no_matching_overload',
    `${name} takes ${typeName(type)}, not ${typeName(arg.type)}. Add a cast.`,
  );
}

export function callInternal(context: PlanContext, name: string, args: readonly Expr[]): Expr {
  return callOverload(name, required(context.functions.internals.get(name), name), args);
}

/** What to group by in a value's place. */
export function equalityKey(context: PlanContext, expr: Expr): Expr {
  if (expr.type.kind === 'text') return unpadded(expr);
  if (expr.type.kind === 'record') return comparesAsHeld(expr) ? expr : rowKey(expr);
  if (expr.type.kind === 'array') return comparesAsHeld(expr) ? expr : inSqlOrder(expr);
  return comparesAsHeld(expr) ? expr : callInternal(context, 'jsonb_equality_key', [expr]);
}

function callOverload(name: string, overloads: readonly ScalarSignature[], args: readonly Expr[]): Expr {
  const resolved = resolveOverload(name, overloads, args);
  const { signature, type } = resolved;
  const isExtreme = name === 'greatest' || name === 'least';
  if (isExtreme) requireComparable(type);
  if (isExtreme && isComposite(type))
    return unrankArray(
      callOverload(
        name,
        overloads,
        resolved.args.map((arg) => rankArray(arg)),
      ),
      type,
    );
  const operands = COMPARES_ITEMS.test(signature.traits.id) ? resolved.args.map(asEngineCompares) : resolved.args;
  return underCollation({ kind: 'call', fn: signature.traits, type, args: operands });
}

const COMPARES_ITEMS = /^(?:@>|<@|&&|width_bucket)\(\w+,array\)$/;

function asEngineCompares(arg: Expr): Expr {
  return arg.type.kind === 'array' ? mapItems(arg, inSqlOrder) : inSqlOrder(arg);
}

/** Chooses the overload whose casts cost least. Of two that cost the same, the first wins. */
export function resolveOverload<S extends Signature>(
  name: string,
  overloads: readonly S[],
  args: readonly Expr[],
): Resolved<S> {
  const call: CallSite = { isOperator: isOperator(name), lead: leadingKind(args) };
  let signature: S | undefined;
  let least = Infinity;
  for (const overload of overloads) {
    const { length } = overload.parameters;
    if (overload.variadic ? args.length < length : args.length !== length) continue;
    let cost = 0;
    for (let index = 0; index < args.length && cost < least; index++) {
      cost += argumentCost(args[index], parameterAt(overload, index), call);
    }
    if (cost < least) [signature, least] = [overload, cost];
  }
  if (!signature) throw noOverload(name, overloads, args);
  const chosen = signature;
  const given = (kind: ParameterKind): Expr[] => args.filter((_, index) => parameterAt(chosen, index) === kind);
  const isGeneric = chosen.parameters.some((parameter) => parameter === 'array' || parameter === 'item');
  const item = isGeneric ? commonItemType(given('array'), given('item'), name) : NULL;
  const cast = args.map((arg, index) => {
    const parameter = parameterAt(chosen, index);
    if (parameter === 'array' || parameter === 'item') return castTo(arg, parameter === 'item' ? item : arrayOf(item));
    const isText = arg.type.kind === 'text' && !isUntyped(arg);
    return isText ? textArgument(name, args, index, parameter === 'any') : castArgument(arg, parameter);
  });
  const type = signature.returns(cast);
  // Only a function that hands on a value of any type, as `lag` does, keeps a text's length and padding.
  const isPlainText = type.kind === 'text' && signature.parameters[0] !== 'any' && !isGeneric;
  return { signature, args: cast, type: withCollationOf(cast, isPlainText ? TEXT : type) };
}

interface CallSite {
  readonly isOperator: boolean;
  /** The kind of the first argument that has one of its own, which the others are first assumed to share. */
  readonly lead: TypeKind | undefined;
}

function isOperator(name: string): boolean {
  return !/^[\p{L}_]/u.test(name);
}

function leadingKind(args: readonly Expr[]): TypeKind | undefined {
  return args.find((arg) => !isUntyped(arg) && !isUnknown(arg))?.type.kind;
}

function parameterAt({ parameters }: Signature, index: number): ParameterKind {
  return parameters[Math.min(index, parameters.length - 1)];
}

/** Exact types come before floats, and a REAL meets other numbers as a DOUBLE. */
const WIDENING_COSTS: Partial<Record<TypeKind, number>> = {
  integer: 1,
  bigint: 2,
  decimal: 3,
  numeric: 4,
  double: 5,
  real: 12,
};
/** What NULL or a quoted literal is taken for when no other argument gives a hint. */
const GUESSING_COSTS: Partial<Record<TypeKind, number>> = {
  text: 1,
  integer: 3,
  double: 2,
  interval: 2.5,
  timestamptz: 3,
};
const UNLIKELY_GUESS_COST = 4;
const ANY_COST = 8;
/** So that a quoted literal beside an array is taken for an array. */
const ITEM_COST = 1;
/** When nothing else fits, a parameter is read as a narrower type of its family, or at last as any other type. */
const NARROWING_COST = 20;
const REREADING_COST = 30;

function argumentCost(arg: Expr, parameter: ParameterKind, call: CallSite): number {
  if (parameter === 'any') return ANY_COST;
  if (parameter === 'record') return castsImplicitly(arg.type.kind, parameter) ? 0 : Infinity;
  // Beside a document, an array parameter is one too.
  if (isUntyped(arg) && arg.type.kind === 'array' && parameter === 'jsonb' && call.lead === parameter) return 0;
  if (parameter === 'item') return arg.type.kind === 'array' ? Infinity : ITEM_COST;
  if (isArrayOf(parameter)) {
    if (isUnknown(arg)) return UNLIKELY_GUESS_COST;
    const { type } = arg;
    return type.kind === 'array' && (isUntyped(arg) || castsImplicitly(type.item.kind, itemTypeIn(parameter).kind))
      ? 0
      : Infinity;
  }
  if (parameter === 'array' && arg.type.kind !== 'array')
    return !isUnknown(arg) ? Infinity : call.lead === 'array' ? 0 : REREADING_COST;
  const guess = parameter === call.lead ? 0 : (GUESSING_COSTS[parameter] ?? UNLIKELY_GUESS_COST);
  if (isUnknown(arg)) return guess;
  const from = arg.type.kind;
  if (from === parameter) return 0;
  if (isUntyped(arg)) {
    const followsLead = isNumber(arg.type) ? parameter === 'real' : castsImplicitly(parameter, from);
    if (followsLead && parameter === call.lead) return 0;
    if (castsImplicitly(parameter, from)) return NARROWING_COST + guess;
    if (!castsImplicitly(from, parameter)) return REREADING_COST + guess;
  }
  // So that what `extract` gives serves as a count of days, or as a field of `make_date`.
  if (from === 'decimal' && scaleOf(arg.type) === 0 && parameter === 'integer') return NARROWING_COST;
  if (!castsImplicitly(from, parameter)) return Infinity;
  // PostgreSQL's operators take a DATE as a TIMESTAMP, and its functions as a TIMESTAMPTZ.
  if (from === 'date') return (parameter === 'timestamp') === call.isOperator ? 1 : 2;
  return WIDENING_COSTS[parameter] ?? 2;
}

const isArrayOf = (parameter: ParameterKind): parameter is `${TypeKind}[]` => parameter.endsWith('[]');
const itemTypeIn = (parameter: `${TypeKind}[]`): SqlType => ({ kind: parameter.slice(0, -'[]'.length) }) as SqlType;

function castArgument(arg: Expr, parameter: Exclude<ParameterKind, 'array' | 'item'>): Expr {
  if (parameter === 'text[]' && arg.type.kind === 'array' && !isUntyped(arg)) return arg;
  if (isArrayOf(parameter)) return castTo(arg, arrayOf(itemTypeIn(parameter)));
  if (parameter === 'any') return settle(arg);
  if (parameter === 'record') return arg.type.kind === 'record' ? arg : literal(null, { kind: 'record', fields: [] });
  return parameter === 'decimal' ? castToDecimal(arg) : castTo(arg, { kind: parameter });
}

function noOverload(name: string, overloads: readonly Signature[], args: readonly Expr[]): QuoinError {
  const types = args.map((arg) => typeName(arg.type));
  if (isOperator(name)) {
    const written = types.length === 1 ? `${name} ${types[0]}` : types.join(` ${name} `);
    return new QuoinError('no_matching_overload', `There is no operator ${written}. Add a cast.`);
  }
  const forms = overloads.map(
    ({ parameters, variadic }) => `(${parameters.join(', ').toUpperCase()}${variadic ? ', …' : ''})`,
  );
  return new QuoinError(
    'no_matching_overload',
    `There is no function ${name}(${types.join(', ')}). It takes ${forms.join(' or ')}.`,
  );
}

export function unknownFunction(functions: FunctionCatalog, name: string): QuoinError {
  if (isOperator(name)) return new QuoinError('UNSUPPORTED', `The operator ${name} is not supported.`);
  if (/^(next|curr|last|set)val$/.test(name)) {
    return unsupported(`The function ${name}`, 'Use a serial or identity column, with RETURNING or RESTART.');
  }
  if (name === 'pg_input_error_info') return unsupported(`The function ${name}`, 'Use pg_input_is_valid.');
  if (isPostgresFunction(name)) return unsupported(`The function ${name}`);
  const names = [...functions.aggregates.keys(), ...functions.scalars.keys(), ...functions.windows.keys()];
  const suggestion = suggestName(name, [
    ...names,
    'coalesce',
    'nullif',
    'generate_series',
    'now',
    'ifnull',
    'time_bucket',
  ]);
  return new QuoinError('undefined_function', `There is no function "${name}".${suggestion}`);
}
