import type { FunctionCatalog } from '../../planner/catalog.ts';
import { AGGREGATE_FUNCTIONS } from '../aggregates/aggregates.ts';
import { INTERNAL_FUNCTIONS, SCALAR_FUNCTIONS } from '../functions/scalars.ts';
import { WINDOW_FUNCTIONS } from '../kernels/windows/functions.ts';

function byName<T>(overloads: readonly T[], nameOf: (overload: T) => string): Map<string, T[]> {
  const named = new Map<string, T[]>();
  for (const overload of overloads) named.set(nameOf(overload), [...(named.get(nameOf(overload)) ?? []), overload]);
  return named;
}

/** Every function that the engine defines, as the planner sees it. */
export const FUNCTIONS: FunctionCatalog = {
  scalars: byName(SCALAR_FUNCTIONS, ({ traits }) => traits.name),
  internals: byName(INTERNAL_FUNCTIONS, ({ traits }) => traits.name),
  aggregates: byName(AGGREGATE_FUNCTIONS, ({ name }) => name),
  windows: byName(WINDOW_FUNCTIONS, ({ name }) => name),
};
