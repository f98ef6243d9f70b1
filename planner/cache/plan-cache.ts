import type { Value } from '../../core/types/value.ts';
import type { Evaluator } from '../catalog.ts';
import type { PlanContext } from '../context.ts';
import { Estimator } from '../estimate/estimator.ts';
import type { Trial } from '../estimate/sampler.ts';
import { mapChanged } from '../logical/expr.ts';
import type { Query } from '../logical/plan.ts';
import { normalize } from '../optimize.ts';
import type { PhysicalOptions } from '../physical/lower.ts';
import { type GenericPlan, planNormalized, type QueryPlan } from '../plan-query.ts';
import { Placeholders, withExamples } from './placeholders.ts';
import { RecentlyUsed } from './recently-used.ts';
import { isWorthKeeping, shapeKey } from './shape-key.ts';

interface Entry {
  readonly plan: GenericPlan;
  /** The samples that its estimates rest on. */
  readonly trials: readonly Trial[];
}

const SHAPES = 128;
const PLANS_PER_SHAPE = 4;
/** A plan is kept until one of its filters lets this many times more rows through, or fewer. */
const TOLERATED_FACTOR = 4;
/** So few matches in a sample are mostly noise. */
const NOISE_MATCHES = 4;
/** With no table as large as this, trying the samples would cost more than a poorer plan could. */
const GUARDED_ROWS = 100_000;

/**
 * Plans by their shape. Queries that differ only in constants share one, with the code compiled for it, as long as
 * their filters are about as selective. Only plans are kept, never rows.
 */
export class PlanCache {
  private readonly shapes = new RecentlyUsed<Entry[]>(SHAPES);

  plan(query: Query, context: PlanContext, options: PhysicalOptions): QueryPlan {
    const placeholders = new Placeholders();
    const generic = { ...query, plan: placeholders.inPlan(normalize(query, context).plan) };
    const { values } = placeholders;
    const key = `${options.joinMode} ${options.shares} ${shapeKey(generic)}`;
    const entries = isWorthKeeping(key, values) ? this.shapes.obtain(key, () => []) : [];
    let entry = entries.find(({ trials }) => trials.every((trial) => stillHolds(trial, values, context.evaluator)));
    if (!entry) {
      const estimator = new Estimator(context);
      const plan = planNormalized(generic, context, estimator, options);
      entry = { plan, trials: readsLargeTable(plan) ? estimator.trials : [] };
      if (entries.unshift(entry) > PLANS_PER_SHAPE) entries.pop();
    }
    return { ...entry.plan, values };
  }
}

function stillHolds({ scan, predicates, matched }: Trial, values: readonly Value[], evaluator: Evaluator): boolean {
  const current = mapChanged(predicates, (predicate) => withExamples(predicate, values));
  if (current === predicates) return true;
  const now = evaluator.trySample(scan, current);
  const ratio = ((now?.matched ?? matched) + NOISE_MATCHES) / (matched + NOISE_MATCHES);
  return ratio <= TOLERATED_FACTOR && ratio >= 1 / TOLERATED_FACTOR;
}

function readsLargeTable({ fragments }: GenericPlan): boolean {
  return fragments.some(({ pipelines }) =>
    pipelines.some(({ source }) => source.kind === 'scan' && source.table.rowCount >= GUARDED_ROWS),
  );
}
