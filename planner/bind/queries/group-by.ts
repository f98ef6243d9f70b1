import type { Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { type Expr, exprKey, hasSubquery, isVolatile } from '../../logical/expr.ts';
import { locationOf, refuseRest, syntaxKey } from '../../parse/tree.ts';
import { settle } from '../../typing/untyped.ts';
import { rowItems } from '../expressions/comparison.ts';
import { asBuiltRow } from '../rows/row-value.ts';
import { at, inClause, type Scope } from '../scope.ts';
import { bareName, type SelectItem, type SelectList } from './select-list.ts';
import type { SelectListSet } from './select-list-set.ts';

export interface GroupKey {
  readonly expr: Expr;
  readonly name: string;
  /** How the key is written, if it must be recognised by that: a literal, a subquery or a volatile call. */
  readonly syntax: Node | undefined;
  /**
   * The index of the select item that the key names, if an earlier item is the same expression. It is then a key of its
   * own, so `select n as a, n as b … group by a, rollup(b)` has rows in which only `b` is NULL.
   */
  readonly repeatAt?: number;
}

export function identityOf({ expr, syntax }: GroupKey): string {
  return syntax ? syntaxKey(syntax) : exprKey(expr);
}

/** The places in `keys` of the keys that one grouping uses, in increasing order. */
export type GroupingSet = readonly number[];

export interface GroupBy {
  readonly keys: readonly GroupKey[];
  /** A plain GROUP BY has one set, of all its keys. */
  readonly sets: readonly GroupingSet[];
  /** The indexes of the select items that are the same expression as an earlier one. Only sets can tell them apart. */
  readonly repeats?: ReadonlySet<number>;
}

/** Binds the keys, and multiplies out ROLLUP, CUBE and GROUPING SETS. */
export function bindGroupBy(
  clause: readonly Node[],
  distinct: boolean,
  list: SelectList,
  setFunction: SelectListSet,
  queryScope: Scope,
): GroupBy {
  const scope = inClause(queryScope, 'GROUP BY');
  const keys: GroupKey[] = [];
  const places = new Map<number | string, number>();
  const hasSets = clause.some((node) => 'GroupingSet' in node);
  const repeats = hasSets ? repeatedItems(list, scope) : new Set<number>();

  const placeOf = (node: Node): number => {
    const item = at(scope, locationOf(node), () => itemOf(node, list, scope));
    const key = keyOf(item, list, inClause(scope, 'GROUP BY', { setFunction }));
    const index = list.items.indexOf(item);
    return placeOfKey(key, repeats.has(index) ? index : undefined);
  };
  const placeOfKey = (key: GroupKey, repeatAt?: number): number => {
    const identity = repeatAt ?? identityOf(key);
    const place = places.get(identity) ?? keys.push({ ...key, repeatAt }) - 1;
    places.set(identity, place);
    return place;
  };
  const unitOf = (node: Node): GroupingSet => {
    if ('RowExpr' in node) return rowItems(node).flatMap(unitOf);
    const place = placeOf(node);
    // What takes a row apart reads its fields, so they are keys too. Not with sets, where the whole row may be NULL.
    const row = hasSets || keys[place].syntax ? undefined : asBuiltRow(keys[place].expr);
    const parts = row
      ? [row.isPresent, ...row.fields.map(({ expr }) => expr)].filter(({ kind }) => kind !== 'literal')
      : [];
    return [place, ...parts.map((expr) => placeOfKey({ expr, name: 'key', syntax: undefined }))];
  };
  const setsOf = (node: Node): GroupingSet[] => {
    if (!('GroupingSet' in node)) return [unitOf(node)];
    const { kind, content = [], ...rest } = node.GroupingSet;
    refuseRest(rest);
    if (kind === 'GROUPING_SET_SETS') return content.flatMap(setsOf);
    const units = content.map(unitOf);
    if (kind === 'GROUPING_SET_CUBE') return product(units.map((unit) => [unit, []]));
    return [...units.map((_, dropped) => units.slice(0, units.length - dropped).flat()), []];
  };

  const sets = product(clause.map(setsOf)).map((set) => [...new Set(set)].sort((a, b) => a - b));
  return { keys, repeats, sets: distinct ? [...new Map(sets.map((set) => [set.join(), set])).values()] : sets };
}

function keyOf(item: SelectItem, list: SelectList, scope: Scope): GroupKey {
  const expr = settle(list.bind(item, scope));
  const isOpaque = expr.kind === 'literal' || hasSubquery(expr) || isVolatile(expr);
  return { expr, name: item.name, syntax: isOpaque ? item.node : undefined };
}

/** The indexes of the select items that would make the same key as an earlier item. */
function repeatedItems(list: SelectList, scope: Scope): Set<number> {
  const seen = new Set<string>();
  const repeats = new Set<number>();
  for (const [index, item] of list.items.entries()) {
    try {
      const identity = identityOf(keyOf(item, list, scope));
      if (seen.has(identity)) repeats.add(index);
      seen.add(identity);
    } catch (error) {
      // An item with an aggregate or a window cannot be a key.
      if (!(error instanceof QuoinError) || error.code !== 'SYNTAX') throw error;
    }
  }
  return repeats;
}

/** Unlike in ORDER BY, a column of FROM wins over an alias of the same name. */
function itemOf(node: Node, list: SelectList, scope: Scope): SelectItem {
  const name = bareName(node);
  const isInputColumn = name !== undefined && scope.names.fields.match(name).length > 0;
  const item = isInputColumn ? undefined : list.itemMeantBy(node, 'GROUP BY');
  return item ?? { name: 'key', node, location: undefined };
}

/** Every way to take one set from each list, joined into one set. */
function product(choices: readonly (readonly GroupingSet[])[]): GroupingSet[] {
  let sets: GroupingSet[] = [[]];
  for (const options of choices) {
    checkLimit(sets.length * options.length, LIMITS.groupingSets, 'grouping sets');
    sets = sets.flatMap((set) => options.map((option) => [...set, ...option]));
  }
  return sets;
}
