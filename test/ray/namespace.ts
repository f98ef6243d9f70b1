// What can be seen of the network namespace in which these tests run. Importing this anywhere else is an error.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { networkInterfaces } from 'node:os';

if (Object.keys(networkInterfaces()).join() !== 'lo') {
  throw new Error('Ray may start only in a network namespace of its own: use `npm run test:ray`.');
}

export interface Process {
  readonly pid: number;
  readonly parent: number;
  readonly name: string;
}

/** The living processes of the namespace, whoever their parents are. */
export function processes(): Process[] {
  const namespace = readlinkSync('/proc/self/ns/net');
  return readdirSync('/proc').flatMap((entry) => {
    try {
      if (!/^\d+$/.test(entry) || readlinkSync(`/proc/${entry}/ns/net`) !== namespace) return [];
      const [, name, parent] = /\((.*)\) \S (\d+)/.exec(readFileSync(`/proc/${entry}/stat`, 'utf8')) ?? [];
      return [{ pid: Number(entry), parent: Number(parent), name }];
    } catch {
      return [];
    }
  });
}

/** Returns a function that lists the processes that have started since now. */
export function watchProcesses(): () => Process[] {
  const before = new Set(processes().map(({ pid }) => pid));
  return () => processes().filter(({ pid }) => !before.has(pid));
}

/** A node's Quoin is the child of its actor, and that of its raylet. */
export function rayletOf(quoin: number): number | undefined {
  const all = new Map(processes().map((process) => [process.pid, process]));
  const raylet = all.get(all.get(all.get(quoin)?.parent ?? 0)?.parent ?? 0);
  return raylet?.name === 'raylet' ? raylet.pid : undefined;
}

/** The processor time of all its threads, in hundredths of a second. */
export function ticksUsedBy(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return Number(fields[11]) + Number(fields[12]);
}

export function kill(pid: number | undefined): void {
  if (pid === undefined) throw new Error('The process to kill was not found.');
  process.kill(pid, 'SIGKILL');
}

/** How often anything here has tried to reach an IPv4 address beyond the loopback. The kernel counts. */
export function attemptsToReachOutside(): number {
  const [names, counts] = readFileSync('/proc/net/snmp', 'utf8')
    .split('\n')
    .map((line) => line.split(' '));
  return Number(counts[names.indexOf('OutNoRoutes')]);
}
