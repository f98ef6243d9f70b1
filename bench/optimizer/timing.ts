import { median } from '../statistics.ts';

const WARM_UP_ROUNDS = 2;

/**
 * The median milliseconds of processor time that each task takes, on a database without PPs. Unlike the clock, that
 * leaves out time spent waiting for a core. Tasks take turns, so that a slow spell of the machine falls on all.
 */
export async function medianTimes(tasks: readonly (() => Promise<unknown>)[], rounds: number): Promise<number[]> {
  const times = tasks.map((): number[] => []);
  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    for (const [index, task] of tasks.entries()) {
      const before = process.cpuUsage();
      await task();
      const { user, system } = process.cpuUsage(before);
      if (round >= 0) times[index].push((user + system) / 1000);
    }
  }
  return times.map(median);
}
