import type { WindowCall } from '../../../planner/logical/plan.ts';
import type { WindowFunction } from './definition.ts';
import { NAVIGATION } from './navigation.ts';
import { RANKING } from './ranking.ts';

// The list of the functions that exist only with OVER.

export const WINDOW_FUNCTIONS: readonly WindowFunction[] = [...RANKING, ...NAVIGATION];

/** Undefined for an aggregate. */
export function windowFunctionOf({ name, args }: WindowCall): WindowFunction | undefined {
  return WINDOW_FUNCTIONS.find((overload) => overload.name === name && overload.parameters.length === args.length);
}
