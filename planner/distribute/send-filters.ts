/**
 * Join filters across the network. Where one side of a join has few keys and the other sends many rows, those keys are
 * broadcast first, and a semi join drops the rows without a match before they are sent. On each node that semi join's
 * own filter then reaches the scans.
 */

import { freshColumn, joinOf } from '../logical/construct.ts';
import type { Column } from '../logical/expr.ts';
import { compare } from '../logical/expr.ts';
import { splitConditions } from '../logical/join-keys.ts';
import type { Join, JoinType, LogicalPlan, Shared } from '../logical/plan.ts';
import { outerRecursionsOf, padsLeft } from '../logical/properties.ts';
import { mapInputs, outputIdsOf, outputsOf } from '../logical/traverse.ts';
import type { Exchange, Needed } from './exchange.ts';
import { exchangeOf, isExchange, neededBelow, runsOnAllNodes } from './exchange.ts';
import type { Placing } from './placing.ts';

/** What one more round of calls takes, as the bytes that could be sent meanwhile. */
const ROUND_BYTES = 2 ** 19;

type Side = 'left' | 'right';

/** The sides whose rows have no effect unless they match. */
const DROPS_UNMATCHED: Readonly<Record<JoinType, readonly Side[]>> = {
  inner: ['left', 'right'],
  semi: ['left', 'right'],
  left: ['right'],
  lookup: ['right'],
  anti: ['right'],
  mark: ['right'],
  right: ['left'],
  full: [],
};

/** A column of the side that is filtered, and the column of the other side that it must equal. */
interface KeyPair {
  readonly own: Column;
  readonly other: Column;
}

/** A semi join that this pass has added, and that gets no filter of its own. */
interface FilterJoin extends Join {
  readonly isFilter: true;
}

interface Filtered {
  readonly join: Join;
  readonly savedBytes: number;
}

export function sendFilters(root: LogicalPlan, wanted: Needed, sharedIds: Needed, placing: Placing): LogicalPlan {
  const sources = new Map<LogicalPlan, LogicalPlan>();
  const visit = (plan: LogicalPlan, needed: Needed): LogicalPlan => {
    if (plan.kind === 'shared') {
      const source = sources.get(plan.source) ?? visit(plan.source, sharedIds);
      sources.set(plan.source, source);
      return { ...plan, source };
    }
    const below = neededBelow(plan, needed);
    const isOpen = plan.kind === 'join' && !('isFilter' in plan) && outerRecursionsOf(plan).length === 0;
    const candidates = isOpen
      ? DROPS_UNMATCHED[plan.type].flatMap((side) => filtered(plan, side, below, placing) ?? [])
      : [];
    const [best] = candidates.sort((a, b) => b.savedBytes - a.savedBytes);
    return mapInputs(best?.join ?? plan, (input) => visit(input, below));
  };
  return visit(root, wanted);
}

/** The join with a filter on one side, if that pays. The other side becomes shared, since it is then read twice. */
function filtered(join: Join, side: Side, needed: Needed, placing: Placing): Filtered | undefined {
  const { context, estimator, options } = placing;
  const otherSide = side === 'left' ? 'right' : 'left';
  const supplier = join[otherSide];
  const pairs = splitConditions(join).keys.flatMap(({ [side]: own, [otherSide]: other, nullSafe }) =>
    own.kind === 'column' && other.kind === 'column' && !nullSafe ? { own, other } : [],
  );
  const isEverywhere = runsOnAllNodes(join) && !runsOnAllNodes(supplier);
  const isAtHand = isEverywhere || isExchange(supplier);
  const source = isAtHand ? supplier : exchangeOf('keep', supplier, needed);
  const supplied = estimator.rows(supplier);
  let savedBytes = isAtHand ? 0 : -placing.bytesOf({ plan: supplier, rows: supplied }, needed);

  const reduce = (exchange: Exchange, keys: readonly KeyPair[]): LogicalPlan | undefined => {
    const columns = keys.map(({ other }) => ({ column: freshColumn(other, context), from: other }));
    const reading: Shared = { kind: 'shared', source, columns };
    const conditions = keys.map(({ own }, place) => compare('=', own, columns[place].column));
    const everywhere = isEverywhere ? reading : exchangeOf('broadcast', reading, outputIdsOf(reading));
    const input: FilterJoin = { ...joinOf('semi', exchange.input, everywhere, conditions), isFilter: true };
    const copies = exchange.exchange === 'broadcast' ? options.nodeCount : 1;
    const dropped = estimator.rows(exchange.input) - estimator.rows(input);
    const keyBytes = supplied * options.nodeCount * placing.rowBytes(keys.map(({ other }) => other));
    const saving = dropped * copies * placing.rowBytes(outputsOf(exchange)) - keyBytes - ROUND_BYTES;
    if (saving <= 0 && placing.heedsSizes) return undefined;
    savedBytes += saving;
    return { ...exchange, input };
  };
  const reduced = beforeExchanges(join[side], pairs, reduce);
  if (reduced === join[side] || (savedBytes <= 0 && placing.heedsSizes)) return undefined;
  const columns = outputsOf(source)
    .filter(({ id }) => needed.has(id))
    .map((column) => ({ column, from: column }));
  return { join: { ...join, [side]: reduced, [otherSide]: { kind: 'shared', source, columns } }, savedBytes };
}

/** Follows key columns down to the lowest exchanges at which `reduce` finds a filter worthwhile. */
function beforeExchanges(
  plan: LogicalPlan,
  offered: readonly KeyPair[],
  reduce: (exchange: Exchange, keys: readonly KeyPair[]) => LogicalPlan | undefined,
): LogicalPlan {
  const keys = offered.filter(({ own }) => outputIdsOf(plan).has(own.id));
  if (keys.length === 0) return plan;
  const descend = (lower: readonly KeyPair[]): LogicalPlan =>
    mapInputs(plan, (input) => beforeExchanges(input, lower, reduce));
  switch (plan.kind) {
    case 'project': {
      const lower = descend(
        keys.flatMap(({ own, other }) => {
          const expr = plan.assignments.find(({ column }) => column.id === own.id)?.expr;
          return expr?.kind === 'column' ? { own: expr, other } : [];
        }),
      );
      return lower === plan && isExchange(plan) ? (reduce(plan, keys) ?? plan) : lower;
    }
    case 'filter':
    case 'aggregate':
      return descend(keys);
    case 'join':
      if (padsLeft(plan)) return plan;
      return descend(plan.type === 'inner' ? keys : keys.filter(({ own }) => outputIdsOf(plan.left).has(own.id)));
    default:
      return plan;
  }
}
