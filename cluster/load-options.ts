import { openSource } from '../api/load/open-source.ts';
import type { LoadOptions } from '../api/load/options.ts';
import { LOAD_RULES } from '../api/load/options.ts';
import type { Rules } from '../api/options.ts';
import { BOOLEAN_RULE, checkOptions, describe, oneOf } from '../api/options.ts';
import { QuoinError } from '../core/errors.ts';
import type { LoadSpec } from '../workers/load/protocol.ts';
import type { Layout } from './tables.ts';

/**
 * Options of a cluster's `load`. With neither `partitionBy` nor `replicated`, a small table is replicated and a large one
 * is spread evenly.
 *
 * @example
 * await cluster.load('orders', './orders/*.parquet', { partitionBy: 'customer_id' });
 */
export interface ClusterLoadOptions extends Omit<LoadOptions, 'mode' | 'onConflict'> {
  /** What to do if the table exists: replace it (the default), or fail. */
  readonly mode?: 'replace' | 'create';
  /** Rows that are equal in these columns go to one node, so joins and groups on them move no rows. */
  readonly partitionBy?: string | readonly string[];
  /** Every node holds all the rows. `false` spreads even a small table. */
  readonly replicated?: boolean;
}

/** A path, folder or glob, or an array of them. Every node must find the same files there. */
export type ClusterSource = string | URL | readonly (string | URL)[];

const namesOf = (value: unknown): unknown[] => (Array.isArray(value) ? [...value] : [value]);

const { onConflict: _needsAppend, ...SHARED_RULES } = LOAD_RULES;
const RULES: Rules<ClusterLoadOptions> = {
  ...SHARED_RULES,
  mode: oneOf(['replace', 'create']),
  partitionBy: [
    "a column's name, or an array of one or more",
    (value) => namesOf(value).length > 0 && namesOf(value).every((name) => typeof name === 'string'),
  ],
  replicated: BOOLEAN_RULE,
};

export function readLoadArguments(source: ClusterSource, options: unknown): { spec: LoadSpec; layout: Layout } {
  const { partitionBy, replicated, ...ordinary } = checkOptions(options, RULES);
  if (partitionBy !== undefined && replicated) {
    throw new QuoinError('INPUT', 'A table is either partitioned or replicated. Leave out one of the two options.');
  }
  const [first] = namesOf(source);
  if (typeof first !== 'string' && !(first instanceof URL)) {
    const advice = 'Pass a path, a folder or a glob that every node can read';
    throw new QuoinError('INPUT', `A cluster loads only files. ${advice}, not ${describe(source)}.`);
  }
  const keys = partitionBy === undefined ? undefined : (namesOf(partitionBy) as string[]);
  return { spec: openSource(source, ordinary).spec, layout: { partitionBy: keys, replicated } };
}
