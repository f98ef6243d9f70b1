import type { FuncCall, Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import type { Expr } from '../../logical/expr.ts';
import { nodeAs, refuseRest } from '../../parse/tree.ts';
import { unknownFunction } from '../call.ts';
import type { Windows } from '../queries/windows.ts';
import type { Scope } from '../scope.ts';
import { AGGREGATE_ARGUMENTS } from './aggregate.ts';
import { bindExprs } from './expression.ts';

// What the binders of scalar, array, JSON and set-returning calls share.

/** A call without its name and its OVER. */
export type CallBody = Omit<FuncCall, 'funcname' | 'funcformat' | 'over'>;

export function windowsOf({ collectors, clause }: Scope): Windows {
  if (!collectors.windows) {
    const condition = clause === AGGREGATE_ARGUMENTS ? 'grouping_error' : 'windowing_error';
    throw new QuoinError(condition, `A window function is not allowed in ${clause}.`);
  }
  return collectors.windows;
}

const PATH_PARAMETERS = ['target', 'path', 'vars', 'silent'];

/** The arguments of `jsonb_path_query` and its kin may go by name, and `silent` needs no `vars` before it. */
function placePathArguments(name: string, args: readonly Node[] = []): Node[] {
  return Array.from(placeArguments(name, args, PATH_PARAMETERS), (node, place) => {
    if (node || PATH_PARAMETERS[place] === 'vars') return node ?? { A_Const: { sval: { sval: '{}' } } };
    throw new QuoinError('no_matching_overload', `${name} needs the argument "${PATH_PARAMETERS[place]}".`);
  });
}

const MOMENT = 'year month mday hour min sec';

/** PostgreSQL's names for the parameters of other functions. A shorter overload has the first few. */
const PARAMETER_NAMES: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    make_date: ['year month day'],
    make_time: ['hour min sec'],
    make_timestamp: [MOMENT],
    make_timestamptz: [`${MOMENT} timezone`],
    random: ['min max'],
    random_normal: ['mean stddev'],
    regexp_count: ['string pattern start flags'],
    regexp_instr: ['string pattern start N endoption flags subexpr'],
    regexp_like: ['string pattern flags'],
    regexp_match: ['string pattern flags'],
    regexp_matches: ['string pattern flags'],
    regexp_replace: ['string pattern replacement start N flags', 'string pattern replacement flags'],
    regexp_split_to_array: ['string pattern flags'],
    regexp_split_to_table: ['string pattern flags'],
    regexp_substr: ['string pattern start N flags subexpr'],
    uuidv7: ['shift'],
  }),
);

function inPlaces(name: string, args: readonly Node[] = []): readonly Node[] {
  if (name.startsWith('jsonb_path_')) return placePathArguments(name, args);
  const forms = PARAMETER_NAMES.get(name)?.map((form) => form.split(' '));
  const named = args.flatMap((node) => nodeAs(node, 'NamedArgExpr')?.name ?? []);
  if (!forms || named.length === 0) return args;
  const parameters =
    forms.find((form) => named.every((given) => form.slice(0, args.length).includes(given))) ?? forms[0];
  return Array.from(placeArguments(name, args, parameters), (node, place) => {
    if (node) return node;
    throw new QuoinError('no_matching_overload', `${name} needs the argument "${parameters[place]}".`);
  });
}

/** The arguments of a call that may have none of an aggregate's options. */
export function bindPlainArguments(name: string, body: CallBody, scope: Scope): Expr[] {
  const { args, agg_star, agg_distinct, agg_order, agg_filter, agg_within_group, ...rest } = body;
  refuseRest(rest);
  if (agg_star || agg_distinct || agg_order || agg_filter || agg_within_group) {
    const { functions } = scope.binder.context;
    if (!functions.scalars.has(name) && !functions.internals.has(name)) throw unknownFunction(functions, name);
    throw new QuoinError(
      'wrong_object_type',
      `${name} is not an aggregate, so it takes no *, DISTINCT, ORDER BY or FILTER.`,
    );
  }
  return bindExprs(inPlaces(name, args), scope);
}

/** Puts the arguments that go by name in their parameters' places. Those that are left out leave gaps. */
export function placeArguments(
  callee: string,
  args: readonly Node[],
  parameters: readonly string[],
): (Node | undefined)[] {
  const placed: (Node | undefined)[] = [];
  for (const [position, node] of args.entries()) {
    const { name, arg = node, argnumber: _unresolved, ...rest } = nodeAs(node, 'NamedArgExpr') ?? {};
    refuseRest(rest);
    const place = name === undefined ? position : parameters.indexOf(name);
    if (place < 0)
      throw new QuoinError(
        'undefined_function',
        `${callee} has no argument "${name}". It has ${parameters.join(', ')}.`,
      );
    if (placed[place]) throw new QuoinError('SYNTAX', `${callee} is given "${parameters[place]}" twice.`);
    placed[place] = arg;
  }
  return placed;
}
