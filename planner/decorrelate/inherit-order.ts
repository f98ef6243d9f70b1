/**
 * In PostgreSQL, `string_agg` and a window with no ORDER BY see the rows of a sorted subquery in its order, and queries
 * rely on that. Parallel operators keep no order, so the subquery's keys become their own:
 *
 *     select string_agg(name, ',') from (select * from t order by age) s
 *       →   select string_agg(name, ',' order by age) from t
 */

import type { Aggregate, AggregateCall, LogicalPlan, Window, WindowCall, WindowFrame } from '../logical/plan.ts';
import { exposeLoops, exposeOrder } from './row-order.ts';

const SEES_ORDER: ReadonlySet<string> = new Set([
  'row_number',
  'ntile',
  'lag',
  'lead',
  'first_value',
  'last_value',
  'nth_value',
  'string_agg',
  'jsonb_agg',
  'array_agg',
]);
const SEES_PEERS: ReadonlySet<string> = new Set(['rank', 'dense_rank', 'percent_rank', 'cume_dist']);

/** Must see a node before it is unnested, which drops the sorts of a correlated subquery. */
export function inheritOrder(node: LogicalPlan): LogicalPlan {
  if (node.kind === 'aggregate') return orderCalls(node);
  return node.kind === 'window' && node.orderBy.length === 0 ? orderWindow(node) : node;
}

function orderCalls(aggregate: Aggregate): Aggregate {
  const lacksOrder = ({ name, distinct, orderBy }: AggregateCall): boolean =>
    SEES_ORDER.has(name) && !distinct && orderBy.length === 0;
  if (!aggregate.calls.some(lacksOrder)) return aggregate;
  const loops = exposeLoops(aggregate.input);
  const { plan: input, keys: orderBy } = loops && loops.keys.length > 1 ? loops : exposeOrder(aggregate.input);
  return {
    ...aggregate,
    input,
    calls: aggregate.calls.map((call) => (lacksOrder(call) ? { ...call, orderBy } : call)),
  };
}

/** Without ORDER BY all rows are peers. So a RANGE frame must become the whole partition, and no call may ask for peers. */
function orderWindow(window: Window): Window {
  const seesOrder = ({ name, frame }: WindowCall): boolean => SEES_ORDER.has(name) || frame.unit === 'rows';
  const seesPeers = ({ name, frame }: WindowCall): boolean =>
    SEES_PEERS.has(name) || frame.exclude === 'group' || frame.exclude === 'ties';
  if (!window.calls.some(seesOrder) || window.calls.some(seesPeers)) return window;
  const { plan: input, keys: orderBy } = exposeOrder(window.input);
  if (orderBy.length === 0) return window;
  const widened = (frame: WindowFrame): WindowFrame =>
    frame.unit === 'rows' ? frame : { ...frame, start: { kind: 'unbounded' }, end: { kind: 'unbounded' } };
  return { ...window, input, orderBy, calls: window.calls.map((call) => ({ ...call, frame: widened(call.frame) })) };
}
