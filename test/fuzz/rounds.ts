import { OPTIONAL_REWRITES } from '../../dist/planner/optimize.js';
import { FAST_PATHS, SIZE_THRESHOLDS } from '../../dist/planner/physical/fast-paths.js';
import type { JoinMode, Tuning } from '../../dist/workers/protocol.js';
import { type GeneratedQuery, randomQuery } from './queries.ts';
import { Random } from './random.ts';
import { randomWrites } from './writes.ts';

export interface Settings {
  readonly workers: number;
  readonly joinMode: JoinMode;
  readonly tuning: Tuning;
}

export function randomSettings(random: Random): Settings {
  const disabledShare = random.pick([0, 0, 0.15, 0.5]);
  const off = [...OPTIONAL_REWRITES, ...FAST_PATHS].filter(() => random.chance(disabledShare));
  const joinMode = random.pick(['auto', 'centralized', 'distributed'] as const);
  return {
    workers: joinMode === 'distributed' ? 2 : random.pick([0, 2]),
    joinMode,
    tuning: {
      disabled: [...off, ...(random.chance(0.6) ? [SIZE_THRESHOLDS] : [])],
      vectorSize: random.pick([undefined, undefined, 1, 2, 3, 7]),
      shares: random.pick([undefined, undefined, undefined, 2, 4]),
    },
  };
}

/** An endless supply. Some come again with other constants, which a cached plan must not have kept. */
export function* randomCases(seed: string): Generator<GeneratedQuery, never> {
  for (let at = 0; ; at++) {
    if (at % 12 === 5) yield randomWrites(new Random(`${seed} ${at}`));
    else for (const variant of at % 3 === 0 ? [0, 1, 3] : [0]) yield randomQuery(new Random(`${seed} ${at}`, variant));
  }
}
