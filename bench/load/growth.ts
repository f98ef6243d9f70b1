import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { Figure } from '../results.ts';
import type { Plan } from './against-duckdb.ts';
import type { Measure, Trial } from './alone.ts';
import { OPERATIONS, type Operation } from './operations.ts';

function measure(trial: Trial): Measure {
  const script = fileURLToPath(new URL('alone.ts', import.meta.url));
  return JSON.parse(execFileSync(process.execPath, [...process.execArgv, script, JSON.stringify(trial)]).toString());
}

/** How time, and a save's memory, grow with ten times the rows. The large run has no warm-up, which counts against it. */
export function growthFigures(operations: readonly Operation[], { rows, rounds }: Plan): Figure[] {
  return operations.flatMap((chosen) => {
    const operation = OPERATIONS.indexOf(chosen);
    const small = measure({ operation, rows, rounds });
    const large = measure({ operation, rows: 10 * rows, rounds: 1 });
    const time = { name: `${chosen.name}, time`, value: large.ms / small.ms, unit: 'times as long' };
    if (chosen.kind !== 'save') return [time];
    return [
      time,
      { name: `${chosen.name}, peak memory`, value: small.peakBytes / 1e6, unit: 'MB' },
      { name: `${chosen.name}, peak memory at ten times`, value: large.peakBytes / 1e6, unit: 'MB' },
    ];
  });
}
