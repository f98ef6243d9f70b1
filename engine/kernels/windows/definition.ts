import type { Signature } from '../../../planner/catalog.ts';
import type { WindowCall } from '../../../planner/logical/plan.ts';
import type { Cell, Shape } from '../../values/shape.ts';
import type { Place, Sequence } from './sequence.ts';

export interface WindowResult {
  readonly shape: Shape;
  read(place: Place): Cell;
}

/** One overload of a function that exists only with OVER: its one definition. */
export interface WindowFunction extends Signature {
  readonly name: string;
  /** What it needs to know of a row's place, besides its partition. */
  readonly reads?: 'peers' | 'frame';
  plan(sequence: Sequence, call: WindowCall): WindowResult;
}
