import { setTimeout as sleep } from 'node:timers/promises';
import { type CancelFlags, REHEARSAL_SLOT } from '../../cancel-flags.ts';
import type { JoinMode, Settings } from '../../protocol.ts';
import { SHARED_SESSION } from '../../protocol.ts';
import { Session } from '../catalog/session.ts';
import { Snapshot } from '../catalog/snapshot.ts';
import { capsAddressSpace } from '../container.ts';
import { Services } from '../services.ts';
import { query } from '../statements/sql-calls.ts';
import { Task } from '../task.ts';
import { rehearsedTexts } from './queries.ts';

/** After so much loading, beginning to rehearse adds little to the time that starting up takes. */
const WORTH_LOAD_MS = 1000;
/** While loading goes on, only so many texts are run. */
const TEXTS_DURING_LOADS = 30;
const LULL_MS = 50;
/** So often, even small jobs go to the PPs, which thus meet every kind. It shares no factor with the number of queries. */
const DISTRIBUTED_ONE_IN = 5;
/** With short vectors, small tables call the loops that drive kernels as often as large ones do. */
const VECTOR_ROWS = 1024;
/** It lasts as long as the loading did, within these bounds. */
const DURATION_MS = { least: 1500, most: 4000 };

/** Its own tables and heap take a fraction of this, so they never bring the two databases together past the limit. */
const SPARE_BYTES = 256 * 2 ** 20;

/**
 * V8 compiles the parser, the planner, the code generators and the loops that drive kernels only as they are used, on
 * the cores that a query needs. So while a database that has been given tables waits for its first query, its threads
 * run made-up queries in a small private one. Nothing is kept but code.
 */
export class Rehearsal {
  private loadMs = 0;
  private loadsUnderWay = 0;
  private stage: 'no tables' | 'due' | 'begun' | 'stopped' = 'no tables';
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly host: Services,
    private readonly flags: CancelFlags,
  ) {}

  /** Begins in the midst of long loading, or else in a lull after it. */
  async around<T>(load: Promise<T>): Promise<T> {
    const start = performance.now();
    this.beginIn(WORTH_LOAD_MS - this.loadMs);
    this.loadsUnderWay++;
    try {
      return await load;
    } finally {
      this.loadsUnderWay--;
      this.loadMs += performance.now() - start;
      this.beginIn(LULL_MS);
    }
  }

  /** From the first query on those tables, real work warms the code. */
  noteQuery(): void {
    if (this.stage === 'no tables' || this.stage === 'stopped') return;
    this.stage = 'stopped';
    clearTimeout(this.timer);
    this.flags.cancel(REHEARSAL_SLOT);
  }

  async run(texts: Iterable<string>): Promise<void> {
    const task = new Task(REHEARSAL_SLOT, SHARED_SESSION, this.flags);
    const settings = [this.settingsFor('auto'), this.settingsFor('distributed')];
    const services = new Services(settings[0], this.flags, this.host);
    const session = Session.open(services.versions, new Snapshot(services.versions));
    let [count, spentMs] = [0, 0];
    try {
      for (const text of texts) {
        while (count >= TEXTS_DURING_LOADS && this.loadsUnderWay > 0 && this.mayGoOn) {
          await sleep(LULL_MS, undefined, { ref: false });
        }
        if (!this.mayGoOn || spentMs > this.durationMs) return;
        services.settings = settings[Number(count % DISTRIBUTED_ONE_IN === 1)];
        const start = performance.now();
        // Making the tables commits, after which the flag would take no cancel.
        this.flags.reset(REHEARSAL_SLOT);
        const sql = { text, parameters: [], readOnly: false, wantsProgress: false };
        await query({ services, session, task }, sql, false);
        await task.checkpoint();
        count++;
        if (this.loadsUnderWay === 0) spentMs += performance.now() - start;
      }
    } finally {
      session.close();
      services.heaps.freeIdle();
    }
  }

  private get mayGoOn(): boolean {
    return this.stage !== 'stopped' && this.host.budget.available >= SPARE_BYTES;
  }

  /** A clone, as the host's are, since V8's code is specialized for how an object was made. */
  private settingsFor(joinMode: JoinMode): Settings {
    return structuredClone({ ...this.host.settings, joinMode, tuning: { vectorSize: VECTOR_ROWS } });
  }

  private get durationMs(): number {
    return Math.min(Math.max(this.loadMs, DURATION_MS.least), DURATION_MS.most);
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
      this.run(rehearsedTexts()).catch(() => {});
    };
    this.timer = setTimeout(begin, Math.max(0, delayMs)).unref();
  }
}
