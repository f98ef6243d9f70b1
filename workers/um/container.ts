import { readFileSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';

// The limits that a container puts on the process.

/** The cores that the process may really use. `availableParallelism` alone ignores a CPU quota on some versions. */
export function grantedCores(read: (path: string) => string = readIfPresent): number {
  const version2 = read('/sys/fs/cgroup/cpu.max');
  const [quota, period] = version2
    ? version2.split(' ')
    : [read('/sys/fs/cgroup/cpu/cpu.cfs_quota_us'), read('/sys/fs/cgroup/cpu/cpu.cfs_period_us')];
  const cores = Number(quota) / Number(period);
  return cores > 0 ? Math.min(availableParallelism(), Math.ceil(cores)) : availableParallelism();
}

export function grantedMemory(): number {
  return Math.min(process.constrainedMemory() || Number.POSITIVE_INFINITY, totalmem());
}

/** As by `ulimit -v`. */
export function capsAddressSpace(read: (path: string) => string = readIfPresent): boolean {
  return /^Max address space +\d/m.test(read('/proc/self/limits'));
}

function readIfPresent(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
