import type { Column, Expr } from '../logical/expr.ts';
import { canFail } from '../logical/properties.ts';
import { childrenOf, givesOnlySmallSide, type HashJoin, type Operator, type Scan } from './operators.ts';

/**
 * Drops the rows whose `keys` are not in a join's hash map. It is placed only where such rows cannot affect the
 * result, so it may let any of them through, or be left out.
 */
export interface JoinFilter {
  readonly kind: 'joinFilter';
  readonly join: HashJoin;
  readonly keys: readonly Column[];
  /**
   * It has come down past an expression that may raise. Filtering part of a group, or the rows that an anti join
   * looks for, makes up rows: its join would drop them, but only after that expression had seen them.
   */
  readonly isBelowRisk?: boolean;
}

/** A smaller scan is over before a filter would pay for its code. */
const MIN_SCAN_ROWS = 1000;

/**
 * Finds the scans that each join's keys can filter: down its large side, through other joins and under aggregates,
 * and sideways into the small side of a join on an equal key. In
 *
 *     from sales join items on item = items.id where color = 'red' and price > (select avg(price) … same item)
 *
 * the red items filter both scans of `sales`, so only their averages are computed.
 */
export function placeJoinFilters(root: Operator, evenOnSmallScans: boolean): Map<Scan, readonly JoinFilter[]> {
  const placed = new Map<Scan, readonly JoinFilter[]>();
  const sharedSeen = new Set<Operator>();
  const push = (operator: Operator, offered: readonly JoinFilter[]): void => {
    switch (operator.kind) {
      case 'scan': {
        const own = rekeyed(offered, (key) => operator.columns.find(({ column }) => column.id === key.id)?.column);
        if (evenOnSmallScans || operator.rows >= MIN_SCAN_ROWS) placed.set(operator, withoutRepeats(own));
        return;
      }
      case 'project': {
        const definitionOf = (key: Column): Expr =>
          operator.assignments.find(({ column }) => column.id === key.id)?.expr ?? key;
        const exprs = operator.assignments.map(({ expr }) => expr);
        push(operator.input, rekeyed(past(exprs, offered), definitionOf));
        return;
      }
      case 'aggregate': {
        const exprs = operator.calls.flatMap(({ args, filter }) => (filter ? [...args, filter] : args));
        const passed = past(exprs, onGroupKeys(freeToMakeUpRows(offered), operator.keys));
        // A sum raises when it overflows.
        push(operator.input, operator.calls.some(({ name }) => name === 'sum') ? belowRisk(passed) : passed);
        return;
      }
      case 'hashJoin':
        for (const side of ['large', 'small'] as const) {
          const offers = (side === 'large' ? offersToLarge : offersToSmall)(operator, offered);
          const keys = operator.keys.map((key) => key[side]);
          push(operator[side], past(keys, offers));
        }
        return;
      case 'filter':
        push(operator.input, past(operator.predicates, offered));
        return;
      case 'series':
        push(operator.input, past([operator.count], offered));
        return;
      case 'union':
        for (const child of childrenOf(operator)) push(child, offered);
        return;
      default:
        if (sharedSeen.has(operator)) return;
        sharedSeen.add(operator);
        for (const child of childrenOf(operator)) push(child, []);
    }
  };
  push(root, []);
  return placed;
}

function offersToLarge(join: HashJoin, offered: readonly JoinFilter[]): JoinFilter[] {
  const inherited = across(join, offered, 'large');
  if (keepsUnmatched(join, 'large')) return inherited;
  // A filter on one of several keys is quicker than the join's own, and can reach a scan that lacks the others.
  const partial =
    join.keys.length > 1 ? rekeyed(filtersPassedBy(join.small), (key) => partnerOf(join, key, 'large')) : [];
  return [...partial, ...ownFilter(join, 'large'), ...inherited];
}

function offersToSmall(join: HashJoin, offered: readonly JoinFilter[]): JoinFilter[] {
  const passed = keepsUnmatched(join, 'small') ? [] : filtersPassedBy(join.large);
  const sideways = rekeyed(passed, (key) => partnerOf(join, key, 'small'));
  return [...across(join, offered, 'small'), ...sideways.filter((filter) => filter.join.small.rows < join.small.rows)];
}

/** Restates filters for one side of a join, in its own columns or in the keys that equal the other side's. */
function across(join: HashJoin, filters: readonly JoinFilter[], side: 'large' | 'small'): JoinFilter[] {
  const columns = side === 'large' ? join.largeColumns : join.smallColumns;
  const allowed = keepsUnmatched(join, side === 'large' ? 'small' : 'large') ? freeToMakeUpRows(filters) : filters;
  return rekeyed(past(join.residual, allowed), (key) => (includes(columns, key) ? key : partnerOf(join, key, side)));
}

function keepsUnmatched({ type }: HashJoin, side: 'large' | 'small'): boolean {
  const types = side === 'large' ? ['left', 'anti', 'mark'] : ['right', 'rightAnti', 'rightMark'];
  return type === 'full' || types.includes(type);
}

/** The filters as they are below an operator that evaluates `exprs`. */
function past(exprs: readonly Expr[], filters: readonly JoinFilter[]): readonly JoinFilter[] {
  return exprs.some(canFail) ? belowRisk(filters) : filters;
}

function belowRisk(filters: readonly JoinFilter[]): JoinFilter[] {
  return filters.map((filter) => ({ ...filter, isBelowRisk: true }));
}

function freeToMakeUpRows(filters: readonly JoinFilter[]): JoinFilter[] {
  return filters.filter(({ isBelowRisk }) => !isBelowRisk);
}

function partnerOf(join: HashJoin, column: Column, side: 'large' | 'small'): Expr | undefined {
  const other = side === 'large' ? 'small' : 'large';
  return join.keys.find((key) => includes([key[other]], column))?.[side];
}

function ownFilter(join: HashJoin, side: 'large' | 'small'): JoinFilter[] {
  const keys = join.keys.flatMap((key) => (key[side].kind === 'column' && !key.nullSafe ? [key[side]] : []));
  return keys.length > 0 && keys.length === join.keys.length ? [{ kind: 'joinFilter', join, keys }] : [];
}

/** The filters that every row of an operator is known to pass. */
function filtersPassedBy(operator: Operator): JoinFilter[] {
  switch (operator.kind) {
    case 'filter':
    case 'project':
      return filtersPassedBy(operator.input);
    case 'aggregate':
      return onGroupKeys(filtersPassedBy(operator.input), operator.keys);
    case 'hashJoin': {
      const { type, large, small } = operator;
      if (type === 'full') return [];
      if (type === 'right' || givesOnlySmallSide(operator)) return filtersPassedBy(small);
      if (type === 'semi') return [...filtersPassedBy(large), ...ownFilter(operator, 'large')];
      if (type !== 'inner') return filtersPassedBy(large);
      const own = [...ownFilter(operator, 'large'), ...ownFilter(operator, 'small')];
      return [...filtersPassedBy(large), ...filtersPassedBy(small), ...own];
    }
    default:
      return [];
  }
}

function onGroupKeys(filters: readonly JoinFilter[], groupKeys: readonly Column[]): JoinFilter[] {
  return filters.filter(({ keys }) => keys.every((key) => includes(groupKeys, key)));
}

/** Replaces each filter's keys, and drops the filter unless all the replacements are columns. */
function rekeyed(filters: readonly JoinFilter[], replace: (key: Column) => Expr | undefined): JoinFilter[] {
  return filters.flatMap((filter) => {
    const keys = filter.keys.map(replace);
    return keys.every((key) => key?.kind === 'column') ? [{ ...filter, keys }] : [];
  });
}

function withoutRepeats(filters: readonly JoinFilter[]): JoinFilter[] {
  return [...new Map(filters.map((filter) => [filter.join, filter])).values()];
}

function includes(exprs: readonly Expr[], column: Column): boolean {
  return exprs.some((expr) => expr.kind === 'column' && expr.id === column.id);
}
