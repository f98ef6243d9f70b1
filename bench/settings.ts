import { DUCKDB_MODES, type EngineName } from './engines.ts';
import type { Schedule } from './trials.ts';

/** The command line's options. */
export interface Settings {
  readonly scale?: number;
  readonly workers: number;
  readonly query?: readonly string[];
  readonly rounds?: number;
  readonly quoinOnly?: boolean;
  readonly wasm?: boolean;
  readonly breakdown?: boolean;
  readonly save?: boolean;
}

export function enginesOf({ quoinOnly, wasm }: Settings): EngineName[] {
  if (quoinOnly) return ['quoin'];
  return wasm ? ['quoin', ...DUCKDB_MODES, 'duckdb-wasm'] : ['quoin', ...DUCKDB_MODES];
}

/** Short queries need more rounds, both to warm up and to give a steady median. */
export function warmSchedule(settings: Settings, scale: number): Schedule {
  const rounds = settings.rounds ?? (scale < 0.1 ? 45 : scale < 1 ? 15 : scale < 10 ? 5 : 3);
  return { warmUps: Math.ceil(rounds / 3), rounds, firstSeed: 1 };
}
