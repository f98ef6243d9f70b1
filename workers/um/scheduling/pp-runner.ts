import { MessageChannel } from 'node:worker_threads';
import type { Piscina } from 'piscina';
import { QuoinError } from '../../../core/errors.ts';
import { MemoryBudget } from '../../../core/memory-budget.ts';
import type { UserFunction } from '../../../core/user-function.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import { Mailbox } from '../../channel.ts';
import type { ErrandKind } from '../../errands.ts';
import { type Failure, fromFailure, toFailure } from '../../failure.ts';
import { HeapGauge } from '../../heap-gauge.ts';
import { OpenOffer } from '../../pp/open-offer.ts';
import type { FromPp, PpStartup, Published, ToPp } from '../../pp/protocol.ts';
import { lastReport, type RunReport } from '../../processor.ts';
import { PublishedTables } from './published-tables.ts';
import type { JobAssignment, Runner } from './runner.ts';

/** The most compiled modules that a PP holds. Tens of thousands of live ones abort the process. */
const MAX_MODULES = 512;
/** A run that is still inside one kernel call this long after being told to stop costs its thread. */
const STOP_GRACE_MS = 1000;
/** An unbounded run has its thread to itself, so nothing else is lost with it. */
const UNBOUNDED_STOP_GRACE_MS = 50;
/** Filling a large array takes several times as long. */
const HEAP_CHECK_MS = 2;

const OVERFILLED: Failure = {
  code: 'LIMIT',
  message:
    "A value outgrew the JS heap of a worker thread. Work on smaller parts, or raise Node's --max-old-space-size.",
};

interface PendingErrand {
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/** The UM's end of one PP, for that thread's life. Messages sent while it starts wait in its port. */
export class PpRunner implements Runner {
  readonly name: string;
  /** Whether the thread has come up. */
  ready = false;
  /** When its last unbounded run ended, or it started. */
  neededAt: number = performance.now();
  /** When it last did its part in a job. */
  workedAt = 0;
  readonly offer: OpenOffer = new OpenOffer();
  private isKilled = false;
  /** The run for which the thread was killed, as its functions were filling the JS heap. */
  private overfillingRun: number | undefined;
  private readonly heapGauge: HeapGauge;
  private readonly mailbox: Mailbox<ToPp, FromPp>;
  private readonly pool: Promise<Piscina>;
  private readonly currentRun = new Int32Array(new SharedArrayBuffer(4));
  /** In order of last use. */
  private readonly published = { heap: new Set<number>(), module: new Set<number>() };
  private readonly tables = new PublishedTables((message) => this.mailbox.sendWithBuffers(message));
  private readonly runs = new Map<number, (report: RunReport) => void>();
  /** Each with the functions of the user's own that it calls. */
  private readonly unboundedRuns = new Map<number, readonly UserFunction[]>();
  private readonly errands = new Map<number, PendingErrand>();
  private errandCount = 0;

  constructor(name: string, shared: Pick<PpStartup, 'cancelFlags' | 'budget'>, onLost: () => void) {
    this.name = name;
    const { port1, port2 } = new MessageChannel();
    const sentCounts = new Int32Array(new SharedArrayBuffer(8));
    this.mailbox = new Mailbox(port1, sentCounts, 0, (message) => this.handle(message));
    this.heapGauge = new HeapGauge(new MemoryBudget(shared.budget));
    const cells = {
      sentCounts,
      offer: this.offer.cell,
      currentRun: this.currentRun,
      heapGauge: this.heapGauge.cells,
    };
    const startup: PpStartup = { ...shared, ...cells, port: port2 };
    this.pool = startPool();
    this.pool
      .then((pool) => pool.run(startup, { transferList: [port2] as never }).finally(() => pool.destroy()))
      .catch((cause: unknown) => {
        onLost();
        this.failAll(cause);
      });
  }

  /** Runs and errands under way. */
  get backlog(): number {
    return this.runs.size + this.errands.size;
  }

  /** It may be stuck in an unbounded run, or be dying, so other work must go round it. */
  get isApart(): boolean {
    return this.unboundedRuns.size > 0 || this.isKilled;
  }

  start(runId: number, assignment: JobAssignment, onReport: (report: RunReport) => void): void {
    this.send('run', runId, assignment, onReport);
  }

  /**
   * Like `start`, for one run at a time. An offer that is not `standing` opens only once it has been sent. So if waking
   * the PP takes this thread's core away, the PP finds no offer, and gives the core back.
   */
  makeOffer(runId: number, assignment: JobAssignment, onReport: (report: RunReport) => void, standing: boolean): void {
    if (standing) this.offer.open(runId);
    this.send('offer', runId, assignment, onReport);
    if (!standing) this.offer.open(runId);
  }

  /** Ends a run at once, if it is an offer that has not been taken up. Returns whether it was. */
  withdraw(runId: number): boolean {
    const wasOpen = this.offer.close(runId);
    if (wasOpen) this.handle(lastReport(runId, { kind: 'stopped' }));
    return wasOpen;
  }

  startImport(runId: number, definition: UserFunction, onReport: (report: RunReport) => void): void {
    this.watchHeap(runId);
    this.mailbox.send({ kind: 'import', runId, definition });
    this.runs.set(runId, onReport);
    this.unboundedRuns.set(runId, [definition]);
  }

  credit(runId: number, bytes: number): void {
    if (this.runs.has(runId)) this.mailbox.send({ kind: 'credit', runId, bytes });
  }

  stop(runId: number): void {
    if (!this.runs.has(runId) || this.withdraw(runId)) return;
    this.mailbox.send({ kind: 'stop', runId });
    const graceMs = this.unboundedRuns.has(runId) ? UNBOUNDED_STOP_GRACE_MS : STOP_GRACE_MS;
    // A thread that is still starting may yet enter the run before it reads the stop.
    const watch = setInterval(() => {
      if (Atomics.load(this.currentRun, 0) === runId) void this.kill();
      if (this.isKilled || !this.runs.has(runId)) clearInterval(watch);
    }, graceMs);
  }

  runErrand(errand: ErrandKind, work: unknown, transfer?: readonly ArrayBuffer[]): Promise<unknown> {
    const errandId = this.errandCount++;
    return new Promise((resolve, reject) => {
      this.mailbox.sendWithBuffers({ kind: 'errand', errandId, errand, work }, transfer);
      this.errands.set(errandId, { resolve, reject });
    });
  }

  poll(): void {
    this.mailbox.drain();
  }

  publishTable(version: TableVersion): void {
    this.tables.publish(version);
  }

  forget(what: Published, id: number): void {
    if (what === 'table') this.tables.retire(id);
    else if (this.published[what].delete(id)) this.mailbox.send({ kind: 'forget', what, id });
  }

  collectGarbage(): void {
    this.tables.forgetRetired();
    this.mailbox.send({ kind: 'collectGarbage' });
  }

  async kill(): Promise<void> {
    this.isKilled = true;
    await (await this.pool).threads[0]?.terminate();
  }

  private send(
    kind: 'run' | 'offer',
    runId: number,
    { job, slot, heap, module, table }: JobAssignment,
    onReport: (report: RunReport) => void,
  ): void {
    if (this.isNew('heap', heap.id)) {
      const { memory, budget } = heap.heap;
      this.mailbox.sendWithBuffers({ kind: 'heap', id: heap.id, memory, budget: budget.buffer });
    }
    if (this.isNew('module', job.moduleId)) this.publishModule(job.moduleId, module);
    if (table) this.publishTable(table);
    if (job.imports) this.watchHeap(runId);
    this.mailbox.send({ kind, runId, slot, heapId: heap.id, job });
    this.runs.set(runId, onReport);
    if (job.isUnbounded) this.unboundedRuns.set(runId, job.imports ?? []);
  }

  private watchHeap(runId: number): void {
    this.heapGauge.reset();
    const watch = setInterval(() => {
      if (this.isKilled || !this.runs.has(runId)) return clearInterval(watch);
      if (!this.heapGauge.isOverfull() || Atomics.load(this.currentRun, 0) !== runId) return;
      this.overfillingRun = runId;
      void this.kill();
    }, HEAP_CHECK_MS);
  }

  private isNew(what: 'heap' | 'module', id: number): boolean {
    const ids = this.published[what];
    const known = ids.delete(id);
    ids.add(id);
    return !known;
  }

  private publishModule(id: number, module: WebAssembly.Module): void {
    this.mailbox.sendWithBuffers({ kind: 'module', id, module });
    const [oldest] = this.published.module;
    if (this.published.module.size > MAX_MODULES) this.forget('module', oldest);
  }

  private handle(message: FromPp): void {
    if (message.kind === 'ready') {
      this.ready = true;
    } else if (message.kind === 'report') {
      const listener = this.runs.get(message.runId);
      if (message.end) this.runs.delete(message.runId);
      if (message.end && this.unboundedRuns.delete(message.runId)) this.neededAt = performance.now();
      if (message.end?.kind === 'done') this.workedAt = performance.now();
      listener?.(message);
    } else {
      const errand = this.errands.get(message.errandId);
      this.errands.delete(message.errandId);
      if (message.kind === 'errandDone') errand?.resolve(message.result);
      else errand?.reject(fromFailure(message.failure));
    }
  }

  /** The thread has stopped for good by now, so the heaps that it ran in are safe to give up. */
  private failAll(cause: unknown): void {
    this.mailbox.drain();
    this.mailbox.close();
    const reason = cause instanceof Error ? cause.message : String(cause);
    const failure: Failure = { code: 'WORKER_LOST', message: `A worker thread died (${reason}). Try the call again.` };
    const ranOut = (cause as NodeJS.ErrnoException | undefined)?.code === 'ERR_WORKER_OUT_OF_MEMORY';
    const wasOverfilled = ranOut || this.overfillingRun !== undefined;
    const culprit = this.isKilled ? this.overfillingRun : Atomics.load(this.currentRun, 0);
    for (const runId of [...this.runs.keys()]) {
      // The run that ended the thread would do so again, so it must not look like one that is worth another try.
      const isToBlame = runId === culprit;
      const ownFailure = isToBlame ? failureOfCulprit(this.unboundedRuns.get(runId), wasOverfilled, reason) : undefined;
      this.handle(lastReport(runId, { kind: 'failed', failure: ownFailure ?? failure }));
    }
    for (const errandId of [...this.errands.keys()]) this.handle({ kind: 'errandFailed', errandId, failure });
  }
}

/** Of the run that a thread was inside when it died, unless that run gives no reason for the death. */
function failureOfCulprit(
  called: readonly UserFunction[] = [],
  wasOverfilled: boolean,
  reason: string,
): Failure | undefined {
  if (called.length === 0) return wasOverfilled ? OVERFILLED : undefined;
  const subject = `The function ${called.map(({ name }) => name).join(' or ')}`;
  if (wasOverfilled)
    return {
      code: 'LIMIT',
      message: `${subject} outgrew the JS heap of its thread, of which it may fill half. Raise Node's --max-old-space-size.`,
    };
  return toFailure(new QuoinError('external_routine_exception', `${subject} ended its thread (${reason}).`));
}

/** A pool of one thread, since piscina can neither broadcast nor pin a task to a thread that may die. */
async function startPool(): Promise<Piscina> {
  const { Piscina } = await import('piscina');
  const pool = new Piscina({
    filename: new URL('../pp/main.js', import.meta.url).href,
    minThreads: 0,
    maxThreads: 1,
    atomics: 'disabled',
    recordTiming: false,
  });
  // A death also rejects the thread's one task, and is handled there.
  pool.on('error', () => {});
  return pool;
}
