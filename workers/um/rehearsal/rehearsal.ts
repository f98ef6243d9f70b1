import type { ModuleCache } from '../../../engine/runtime/module-cache.ts';
import { CancelFlags } from '../../cancel-flags.ts';
import type { Settings } from '../../protocol.ts';
import { SHARED_SESSION } from '../../protocol.ts';
import { Session } from '../catalog/session.ts';
import { Snapshot } from '../catalog/snapshot.ts';
import { capsAddressSpace } from '../container.ts';
import { Services } from '../services.ts';
import { query } from '../statements/sql-calls.ts';
import { Task } from '../task.ts';
import { rehearsedTexts } from './queries.ts';

/** After so much loading, a rehearsal adds little to the time that starting up takes. */
const WORTH_LOAD_MS = 1000;
const LULL_MS = 50;

const SETTINGS: Settings = { workers: 0, maxQueued: 1, idleTransactionMs: 0, joinMode: 'auto', tuning: {} };
const SLOT = 0;

/**
 * V8 compiles the parser, the planner and the code generators only as they are used, on the cores that a query needs.
 * So while a database that has been given tables waits for its first query, made-up queries run in a tiny private one.
 * Nothing is kept but code.
 */
export class Rehearsal {
  private readonly flags = new CancelFlags();
  private loadMs = 0;
  private stage: 'no tables' | 'due' | 'begun' | 'stopped' = 'no tables';
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly modules: ModuleCache) {}

  /** Begins in the midst of long loading, or else in a lull after it. */
  async around<T>(load: Promise<T>): Promise<T> {
    const start = performance.now();
    this.beginIn(WORTH_LOAD_MS - this.loadMs);
    try {
      return await load;
    } finally {
      this.loadMs += performance.now() - start;
      this.beginIn(LULL_MS);
    }
  }

  /** From the first query on those tables, real work warms the code. */
  noteQuery(): void {
    if (this.stage === 'no tables') return;
    this.stage = 'stopped';
    clearTimeout(this.timer);
    this.flags.cancel(SLOT);
  }

  async run(): Promise<void> {
    const task = new Task(SLOT, SHARED_SESSION, this.flags);
    const services = new Services(SETTINGS, this.flags, this.modules);
    const session = Session.open(services.versions, new Snapshot(services.versions));
    try {
      for (const text of rehearsedTexts()) {
        if (this.stage === 'stopped') return;
        // Making the tables commits, after which the flag would take no cancel.
        this.flags.reset(SLOT);
        await query(
          { services, session, task },
          { text, parameters: [], readOnly: false, wantsProgress: false },
          false,
        );
        await task.checkpoint();
      }
    } finally {
      session.close();
      services.heaps.freeIdle();
    }
  }

  private beginIn(delayMs: number): void {
    if (this.stage === 'begun' || this.stage === 'stopped') return;
    this.stage = 'due';
    clearTimeout(this.timer);
    const begin = (): void => {
      this.stage = 'begun';
      // Its heap could take the only room that there is for a query's.
      if (capsAddressSpace()) return;
      // It ends by being stopped, or for want of memory, and either way nobody is worse off.
      this.run().catch(() => {});
    };
    this.timer = setTimeout(begin, Math.max(0, delayMs)).unref();
  }
}
