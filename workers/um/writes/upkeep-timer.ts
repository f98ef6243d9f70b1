import type { Session } from '../catalog/session.ts';
import type { Snapshot } from '../catalog/snapshot.ts';
import type { Services } from '../services.ts';
import { tablesInNeed } from './upkeep.ts';

/** Writes tend to come in bursts, and one merge can then serve many. */
const DELAY_MS = 20;
/** Upkeep fails for want of memory or disk, which takes a while to change. */
const RETRY_MS = 5000;

/** Starts upkeep shortly after a session has changed, a slice at a time, so that other writes get their turns. */
export class UpkeepTimer {
  private readonly changed = new Set<number>();
  /** The snapshots that have been looked at. */
  private readonly seen = new WeakSet<Snapshot>();
  private isBusy = false;
  private failures = 0;

  constructor(
    private readonly services: Services,
    private readonly sessions: ReadonlyMap<number, Session>,
    private readonly runSlice: (sessionId: number, failures: number) => Promise<void>,
  ) {}

  noteCall(sessionId: number): void {
    const session = this.sessions.get(sessionId);
    if (!session || session.isTransaction || this.seen.has(session.snapshot)) return;
    this.seen.add(session.snapshot);
    this.changed.add(sessionId);
    if (!this.isBusy) this.startIn(DELAY_MS);
  }

  private startIn(delayMs: number): void {
    this.isBusy = true;
    setTimeout(() => void this.work(), delayMs).unref();
  }

  private async work(): Promise<void> {
    for (const sessionId of this.changed) {
      this.changed.delete(sessionId);
      const session = this.sessions.get(sessionId);
      if (!session || tablesInNeed(this.services, session.snapshot, 1).length === 0) continue;
      this.changed.add(sessionId);
      try {
        await this.runSlice(sessionId, this.failures);
      } catch {
        // Nothing depends on upkeep but speed and room, and nobody waits for it.
        this.failures++;
        return this.startIn(RETRY_MS);
      }
      await new Promise(setImmediate);
    }
    this.isBusy = false;
  }
}
