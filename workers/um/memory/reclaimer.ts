import type { MemoryBudget } from '../../../core/memory-budget.ts';
import { collectGarbage } from '../../collect-garbage.ts';
import type { Published } from '../../pp/protocol.ts';
import type { PpTeam } from '../scheduling/pp-team.ts';

/** A collection stops each thread for some milliseconds, so it waits until this much would be freed. */
const WORTH_COLLECTING_BYTES = 32 * 1024 * 1024;
/**
 * After a few, V8 also drops the compiled code of whatever has not run since. So while memory is plentiful, dropped
 * tables wait until they are this large, or this share of the room that is left, or for so long.
 */
const TABLES_WAIT = { bytes: 512 * 1024 * 1024, share: 1 / 16, ms: 15_000 };

/** Gives dropped tables and heaps back to the system, which takes a collection on every thread that held them. */
export class Reclaimer {
  private tableBytes = 0;
  /** Heaps and modules also take address space, of which there may be little. */
  private otherBytes = 0;
  private timer: NodeJS.Timeout | undefined;
  private collecting = false;

  constructor(
    private readonly team: PpTeam,
    private readonly budget: MemoryBudget,
  ) {}

  /** Has the PPs forget a heap or a table version, whose going frees `bytes`. */
  retire(what: Published, id: number, bytes: number): void {
    for (const runner of this.team.started) runner.forget(what, id);
    this.noteGarbage(what, bytes);
  }

  noteGarbage(what: Published, bytes: number): void {
    if (what === 'table') this.tableBytes += bytes;
    else this.otherBytes += bytes;
    this.collectIfDue();
  }

  /** Also for when tables grow into the room that the garbage has. */
  collectIfDue(): void {
    if (this.collecting || this.tableBytes + this.otherBytes < WORTH_COLLECTING_BYTES) return;
    const tolerated = Math.min(TABLES_WAIT.bytes, TABLES_WAIT.share * this.budget.available);
    if (this.otherBytes >= WORTH_COLLECTING_BYTES || this.tableBytes + this.otherBytes >= tolerated)
      void this.collect();
    else this.timer ??= setTimeout(() => void this.collect(), TABLES_WAIT.ms).unref();
  }

  collectAnyGarbage(): void {
    if (this.tableBytes + this.otherBytes > 0) this.noteGarbage('heap', WORTH_COLLECTING_BYTES);
  }

  private async collect(): Promise<void> {
    this.collecting = true;
    clearTimeout(this.timer);
    this.timer = undefined;
    // Whoever dropped the memory still has it on the stack.
    await new Promise(setImmediate);
    this.tableBytes = this.otherBytes = 0;
    for (const runner of this.team.started) runner.collectGarbage();
    await collectGarbage();
    this.collecting = false;
    this.collectIfDue();
  }
}
