// Where the rows of a plan are in a cluster.

import type { ColumnId, Expr } from '../logical/expr.ts';

/**
 * - `single`: all on the first node.
 * - `replicated`: every node can compute all of them, and gets the same. One node alone will do as well.
 * - `hashed`: each is on the node that its keys hash to. A key is any of a set of columns that are equal.
 * - `anywhere`: each is on some node.
 */
export type Distribution =
  | { readonly kind: 'single' | 'replicated' | 'anywhere' }
  | { readonly kind: 'hashed'; readonly keys: readonly ReadonlySet<ColumnId>[] };

export const SINGLE: Distribution = { kind: 'single' };
export const REPLICATED: Distribution = { kind: 'replicated' };
export const ANYWHERE: Distribution = { kind: 'anywhere' };

/** Whether no node has all the rows. */
export function isSpread({ kind }: Distribution): boolean {
  return kind === 'hashed' || kind === 'anywhere';
}

/** For each key, the expressions that are equal to it. Only columns are remembered. */
export function hashedOn(keys: readonly (readonly Expr[])[]): Distribution {
  return hashedOnIds(keys.map((equals) => equals.flatMap((expr) => (expr.kind === 'column' ? expr.id : []))));
}

function hashedOnIds(keys: readonly (readonly ColumnId[])[]): Distribution {
  return keys.every((ids) => ids.length > 0) ? { kind: 'hashed', keys: keys.map((ids) => new Set(ids)) } : ANYWHERE;
}

/** The same rows, where each column gives way to those that have its values. */
export function renamed(distribution: Distribution, namesOf: (id: ColumnId) => readonly ColumnId[]): Distribution {
  if (distribution.kind !== 'hashed') return distribution;
  return hashedOnIds(distribution.keys.map((ids) => [...ids].flatMap(namesOf)));
}

/**
 * If rows that are equal on `exprs` are on one node, gives the place among them of each key that they are hashed on.
 */
export function keysAmong(distribution: Distribution, exprs: readonly Expr[]): number[] | undefined {
  if (distribution.kind !== 'hashed') return undefined;
  const places = distribution.keys.map((ids) => exprs.findIndex((expr) => isOneOf(expr, ids)));
  return places.includes(-1) ? undefined : places;
}

export function isOneOf(expr: Expr, ids: ReadonlySet<ColumnId>): boolean {
  return expr.kind === 'column' && ids.has(expr.id);
}
