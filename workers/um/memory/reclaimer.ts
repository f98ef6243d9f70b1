import { collectGarbage } from '../../collect-garbage.ts';
import type { Published } from '../../pp/protocol.ts';
import type { PpTeam } from '../scheduling/pp-team.ts';

/** A collection stops each thread for some milliseconds, so it waits until this much would be freed. */
const WORTH_COLLECTING_BYTES = 32 * 1024 * 1024;

/** Gives dropped tables and heaps back to the system, which takes a collection on every thread that held them. */
export class Reclaimer {
  private readonly team: PpTeam;
  private garbageBytes = 0;
  private collecting = false;

  constructor(team: PpTeam) {
    this.team = team;
  }

  /** Has the PPs forget a heap or a table version, whose going frees `bytes`. */
  retire(what: Published, id: number, bytes: number): void {
    for (const runner of this.team.started) runner.forget(what, id);
    this.noteGarbage(bytes);
  }

  noteGarbage(bytes: number): void {
    this.garbageBytes += bytes;
    if (this.garbageBytes >= WORTH_COLLECTING_BYTES && !this.collecting) void this.collect();
  }

  collectAnyGarbage(): void {
    if (this.garbageBytes > 0) this.noteGarbage(WORTH_COLLECTING_BYTES);
  }

  private async collect(): Promise<void> {
    this.collecting = true;
    // Whoever dropped the memory still has it on the stack.
    await new Promise(setImmediate);
    this.garbageBytes = 0;
    for (const runner of this.team.started) runner.collectGarbage();
    await collectGarbage();
    this.collecting = false;
    this.noteGarbage(0);
  }
}
