// The aggregates that build JSON are `string_agg` of their items' texts, each after its own separator.

import type { Node, WindowDef } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { BOOLEAN, INTEGER, isComposite, JSON_TYPE, JSONB, TEXT } from '../../../core/types/sql-type.ts';
import type { PlanContext } from '../../context.ts';
import { aggregateCall, coalesce } from '../../logical/construct.ts';
import { type Expr, literal } from '../../logical/expr.ts';
import type { LogicalPlan } from '../../logical/plan.ts';
import { unsupported } from '../../parse/tree.ts';
import { castTo } from '../../typing/coercion.ts';
import { callFunction, callInternal } from '../call.ts';
import { bindAggregate, type Callee } from '../expressions/aggregate.ts';
import { type CallBody, windowsOf } from '../expressions/call-parts.ts';
import type { Scope } from '../scope.ts';
import { JsonBuilder, type Rules } from './building.ts';

export type AggregateBody = CallBody & { readonly over?: WindowDef };

const NAME = /^json(b?)(_object)?_agg(_unique)?(_strict)?$/;
const SEPARATOR = ', ';
/** PostgreSQL starts a line for each row or array in an array. */
const LINE_SEPARATOR = ', \n ';

/** Undefined unless the name is that of such an aggregate. */
export function bindJsonTextAggregate(name: string, call: AggregateBody, scope: Scope): Expr | undefined {
  const [isAggregate, binary, ofMembers, unique, strict] = NAME.exec(name) ?? [];
  if (!isAggregate || (unique && !ofMembers)) return undefined;
  if (call.args?.length !== (ofMembers ? 2 : 1))
    throw new QuoinError('no_matching_overload', `${name} takes ${ofMembers ? 'a key and a value' : 'one argument'}.`);
  const rules = { skipsNulls: !!strict, needsUniqueKeys: !!unique };
  const json = (ofMembers ? collectMembers : collectElements)(call, rules, scope);
  return binary ? castTo(json, JSONB) : json;
}

function aggregate(callee: Callee, { over, ...body }: AggregateBody, scope: Scope): Expr {
  return over ? windowsOf(scope).bindCall(callee, body, over, scope) : bindAggregate(callee, body, scope);
}

/** Joins what `itemOf` makes of each row's arguments: an item's text after its separator, or NULL to skip it. */
type Collector = (itemOf: (args: readonly Expr[]) => Expr) => Expr;
/** Is shown the arguments, once they are bound. */
type Observer = (args: readonly Expr[]) => void;

/** With an empty text for a skipped item, the result is NULL only if there are no rows. */
const joinArguments = (item: Expr): Expr[] => [coalesce(item, literal('', TEXT)), literal('', TEXT)];

function collectorOf(call: AggregateBody, scope: Scope, see?: Observer): Collector {
  return (itemOf) => {
    const prepare = (args: readonly Expr[]): Expr[] => {
      see?.(args);
      return joinArguments(itemOf(args));
    };
    return aggregate({ name: 'string_agg', prepare }, call, scope);
  };
}

function afterSeparator(items: Expr, context: PlanContext): Expr {
  return callFunction(context, 'substr', [items, literal(BigInt(SEPARATOR.length + 1), INTEGER)]);
}

function arrayOf(collect: Collector, { skipsNulls }: Rules, context: PlanContext): Expr {
  const json = new JsonBuilder(context);
  let takesLines = false;
  const items = collect(([value]) => {
    takesLines = isComposite(value.type);
    const item = json.joinAll(takesLines ? LINE_SEPARATOR : SEPARATOR, json.textOf(value));
    return skipsNulls ? item : coalesce(item, literal(`${SEPARATOR}null`, TEXT));
  });
  const elements = takesLines
    ? callFunction(context, 'ltrim', [items, literal(LINE_SEPARATOR, TEXT)])
    : afterSeparator(items, context);
  return json.asJson(json.joinAll('[', elements, ']'));
}

export function collectElements(call: AggregateBody, rules: Rules, scope: Scope, see?: Observer): Expr {
  const { context } = scope.binder;
  if (!call.agg_distinct) return arrayOf(collectorOf(call, scope, see), rules, context);
  // Equal values can be written in different ways, so they are told apart before they become text.
  const values = aggregate({ name: 'array_agg' }, call, scope);
  return callInternal(context, 'json_agg', [values, literal(!!rules.skipsNulls, BOOLEAN)]);
}

/** An array of a query's values that are not NULL, in its order. */
export function collectRowsAsJson(input: LogicalPlan, value: Expr, context: PlanContext): Expr {
  const collect: Collector = (itemOf) => {
    const call = aggregateCall(context.newColumn('items', TEXT), 'string_agg', joinArguments(itemOf([value])));
    const plan: LogicalPlan = { kind: 'aggregate', input, keys: [], calls: [call] };
    return { kind: 'subquery', form: 'scalar', type: TEXT, args: [], plan };
  };
  return coalesce(arrayOf(collect, { skipsNulls: true }, context), literal('[]', JSON_TYPE));
}

export function collectMembers(written: AggregateBody, rules: Rules, scope: Scope, see?: Observer): Expr {
  const { context } = scope.binder;
  const json = new JsonBuilder(context);
  // PostgreSQL finds distinct members by sorting them.
  const sorted = written.args?.map(
    (node): Node => ({ SortBy: { node, sortby_dir: 'SORTBY_DEFAULT', sortby_nulls: 'SORTBY_NULLS_DEFAULT' } }),
  );
  const call = written.agg_distinct ? { agg_order: sorted, ...written } : written;
  const collect = collectorOf(call, scope, see);
  const members = collect(([key, value]) => json.joinAll(SEPARATOR, json.memberText([key, value], rules)));
  const object = json.asJson(json.joinAll('{ ', afterSeparator(members, context), ' }'));
  if (!rules.needsUniqueKeys) return object;
  if (call.agg_distinct) throw unsupported('DISTINCT with unique keys', 'Select the distinct rows first.');
  const keys = collect(([key]) => json.joinAll(SEPARATOR, json.keyText(key)));
  return json.withUniqueKeys(object, json.joinAll('[', afterSeparator(keys, context), ']'));
}
