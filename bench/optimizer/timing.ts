import { median } from '../statistics.ts';

const WARM_UP_ROUNDS = 2;

/** The median milliseconds of each task. They take turns, so that a slow spell of the machine falls on all. */
export async function medianTimes(tasks: readonly (() => Promise<unknown>)[], rounds: number): Promise<number[]> {
  const times = tasks.map((): number[] => []);
  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    for (const [index, task] of tasks.entries()) {
      const start = performance.now();
      await task();
      if (round >= 0) times[index].push(performance.now() - start);
    }
  }
  return times.map(median);
}
