import { type ErrandKind, runErrand } from '../../errands.ts';
import type { Services } from '../services.ts';
import type { Task } from '../task.ts';
import type { PpRunner } from './pp-runner.ts';

/** The UM gets through this much in less time than a PP takes to start. */
const SMALL_CALL_BYTES = 512 * 1024;

/** Runs the errands of one call. Queries wait for a thread that is on an errand, so keep each short. */
export class ErrandRunner {
  private readonly services: Services;
  private readonly task: Task;
  private bytes = 0;
  /** Errands differ too much in size for their number to say which PP will be free first. */
  private readonly pendingBytes = new Map<PpRunner, number>();

  constructor(services: Services, task: Task) {
    this.services = services;
    this.task = task;
  }

  /** Runs an errand on the least busy PP, or here if none is worth waiting for. It takes over the `transfer` buffers. */
  async run<Result>(kind: ErrandKind, work: unknown, transfer: readonly ArrayBuffer[] = []): Promise<Result> {
    const { team, budget } = this.services;
    await this.task.checkpoint();
    const bytes = transfer.reduce((sum, buffer) => sum + buffer.byteLength, 0);
    this.bytes += bytes;
    const isTooSoon = this.bytes <= SMALL_CALL_BYTES && !team.started.some((runner) => runner.ready);
    if (team.size === 0 || isTooSoon) return (await runErrand(kind, work, budget)).result as Result;
    const pendingOn = (runner: PpRunner): number => this.pendingBytes.get(runner) ?? 0;
    const [runner] = team
      .startAll()
      .toSorted((a, b) => Number(b.ready) - Number(a.ready) || pendingOn(a) - pendingOn(b) || a.backlog - b.backlog);
    this.pendingBytes.set(runner, pendingOn(runner) + bytes);
    try {
      return (await runner.runErrand(kind, work, transfer)) as Result;
    } finally {
      this.pendingBytes.set(runner, pendingOn(runner) - bytes);
    }
  }

  /** Starts the PPs, and has each run an errand whose outcome does not matter. */
  prepare(kind: ErrandKind, work: unknown): void {
    for (const runner of this.services.team.startAll()) runner.runErrand(kind, work).catch(() => {});
  }
}
