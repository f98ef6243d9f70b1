/** The executor's optional techniques. Tests switch each off, so that the plain path judges it. */
export const FAST_PATHS = [
  'join-filters',
  'zone-maps',
  'key-lookups',
  'simd-filters',
  'buffer-search',
  'sparse-fetch',
  'dictionary-memos',
  'dense-joins',
  'direct-joins',
  'slotted-joins',
  'lone-index',
  'range-joins',
  'direct-aggregation',
  'run-aggregation',
  'simd-aggregates',
  'row-count',
  'top-n',
  'chained-rounds',
  'shared-columns',
  'shredding',
  'text-families',
] as const;

export type FastPath = (typeof FAST_PATHS)[number] | typeof SIZE_THRESHOLDS;

/** Switching this off forces on the paths that would otherwise wait for a larger table. */
export const SIZE_THRESHOLDS = 'size-thresholds';
