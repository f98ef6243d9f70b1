import { performance } from 'node:perf_hooks';
import { required } from '../../core/errors.ts';
import { MemoryBudget } from '../../core/memory-budget.ts';
import type { UserFunction } from '../../core/user-function.ts';
import type { Job } from '../../engine/execution/job.ts';
import { startJob } from '../../engine/execution/start-job.ts';
import { IMPORTED_FUNCTIONS } from '../../engine/functions/imported.ts';
import { Heap } from '../../engine/runtime/heap.ts';
import type { TableRows } from '../../storage/table-version.ts';
import { sendRows } from '../batch-buffers.ts';
import { CancelFlags } from '../cancel-flags.ts';
import { Mailbox } from '../channel.ts';
import { collectGarbage } from '../collect-garbage.ts';
import { runErrand } from '../errands.ts';
import { toFailure } from '../failure.ts';
import { HeapGauge } from '../heap-gauge.ts';
import { lastReport, Processor, type RunEnd } from '../processor.ts';
import { OpenOffer } from './open-offer.ts';
import type { FromPp, PpStartup, ToPp } from './protocol.ts';
import { applyChange } from './table-changes.ts';

/** How long a PP watches its mailbox after a run, before it sleeps. A query's next job usually comes sooner. */
const SPIN_MS = 1;
/** How long a busy PP goes without a turn of its event loop, where V8 does its housekeeping. */
const TURN_MS = 20;

/** A primitive processor. It holds only caches, so it can die and be replaced with nothing lost. */
class PrimitiveProcessor {
  private readonly mailbox: Mailbox<FromPp, ToPp>;
  private readonly processor: Processor;
  private readonly budget: MemoryBudget;
  private readonly currentRun: Int32Array;
  private readonly heapGauge: HeapGauge;
  private readonly offer: OpenOffer;
  private readonly published = {
    heap: new Map<number, Heap>(),
    module: new Map<number, WebAssembly.Module>(),
    table: new Map<number, TableRows>(),
  };
  private readonly hasMail = (): boolean => this.mailbox.hasMail;
  /** Errands run between turns, so the thread does not spin for mail while any waits. */
  private errandsUnderWay = 0;
  /** Runs that wait for modules of the user's own. Those load between turns too, and count as being inside the run. */
  private readonly importing = new Map<number, 'wanted' | 'stopped'>();
  private awake = false;
  private spinsUntil = 0;

  constructor(startup: PpStartup) {
    this.budget = new MemoryBudget(startup.budget);
    this.heapGauge = new HeapGauge(this.budget, startup.heapGauge);
    this.currentRun = startup.currentRun;
    this.offer = new OpenOffer(startup.offer);
    this.mailbox = new Mailbox(startup.port, startup.sentCounts, 1, (message) => {
      this.handle(message);
      if (!this.awake) this.work();
    });
    this.processor = new Processor(new CancelFlags(startup.cancelFlags), (report) => {
      const batches = report.pieces.map((piece) => piece.batch);
      sendRows(this.mailbox, report, batches);
    });
    this.mailbox.send({ kind: 'ready' });
  }

  private handle(message: ToPp): void {
    switch (message.kind) {
      case 'heap':
        this.published.heap.set(message.id, new Heap(message.memory, new MemoryBudget(message.budget)));
        break;
      case 'module':
        this.published.module.set(message.id, message.module);
        break;
      case 'table': {
        const { change } = message;
        const base = change.baseId === undefined ? undefined : this.published.table.get(change.baseId);
        this.published.table.set(change.versionId, applyChange(base, change));
        break;
      }
      case 'forget':
        this.published[message.what].delete(message.id);
        break;
      case 'run':
        this.accept(message);
        break;
      case 'offer':
        if (this.offer.close(message.runId)) this.accept(message);
        break;
      case 'import':
        void this.afterImports(message.runId, [message.definition], () => this.end(message.runId, { kind: 'stopped' }));
        break;
      case 'credit':
        this.processor.credit(message.runId, message.bytes);
        break;
      case 'stop':
        // A module that is half loaded may yet hang, so such a run ends only with its import or with the thread.
        if (this.importing.has(message.runId)) this.importing.set(message.runId, 'stopped');
        this.processor.stop(message.runId);
        break;
      case 'errand':
        void this.runErrand(message);
        break;
      case 'collectGarbage':
        void collectGarbage();
        break;
    }
  }

  private accept({ runId, slot, heapId, job }: Extract<ToPp, { job: Job }>): void {
    const heap = required(this.published.heap.get(heapId), 'a published heap');
    const module = required(this.published.module.get(job.moduleId), 'a published module');
    const table = job.versionId === undefined ? undefined : this.published.table.get(job.versionId);
    const add = (): void => this.processor.add(runId, slot, () => startJob(job, { heap, module, table }));
    if (job.imports?.some(({ id }) => !IMPORTED_FUNCTIONS.has(id))) void this.afterImports(runId, job.imports, add);
    else add();
  }

  private async afterImports(runId: number, functions: readonly UserFunction[], proceed: () => void): Promise<void> {
    this.importing.set(runId, 'wanted');
    this.showImport();
    try {
      const { importFunction } = await import('../functions/import-function.ts');
      for (const definition of functions) await importFunction(definition, this.heapGauge);
      if (this.importing.get(runId) === 'stopped') this.end(runId, { kind: 'stopped' });
      else proceed();
    } catch (error) {
      this.end(runId, { kind: 'failed', failure: toFailure(error) });
    }
    this.importing.delete(runId);
    this.showImport();
    if (!this.awake) this.work();
  }

  private showImport(): void {
    Atomics.store(this.currentRun, 0, this.importing.keys().next().value ?? 0);
  }

  /** For a run that never reached the processor. */
  private end(runId: number, end: RunEnd): void {
    this.mailbox.send(lastReport(runId, end));
  }

  private work(): void {
    this.awake = true;
    const turnEnd = performance.now() + TURN_MS;
    do {
      this.mailbox.drain();
      const runId = this.processor.nextRunId;
      if (runId !== undefined) {
        Atomics.store(this.currentRun, 0, runId);
        this.processor.runSlice(this.hasMail);
        this.showImport();
        this.spinsUntil = performance.now() + SPIN_MS;
      } else if (this.errandsUnderWay + this.importing.size > 0 || !this.spinForMail()) {
        this.awake = false;
        return;
      }
    } while (performance.now() < turnEnd);
    setImmediate(() => this.work());
  }

  private spinForMail(): boolean {
    while (!this.mailbox.hasMail) if (performance.now() > this.spinsUntil) return false;
    return true;
  }

  private async runErrand({ errandId, errand, work }: Extract<ToPp, { kind: 'errand' }>): Promise<void> {
    this.errandsUnderWay++;
    try {
      const { result, transfer } = await runErrand(errand, work, this.budget);
      this.mailbox.sendWithBuffers({ kind: 'errandDone', errandId, result }, transfer);
    } catch (error) {
      this.mailbox.send({ kind: 'errandFailed', errandId, failure: toFailure(error) });
    } finally {
      this.errandsUnderWay--;
    }
  }
}

/** The piscina task. It lasts as long as the UM keeps the port open, so no job pays for a round trip of piscina's. */
export default function serve(startup: PpStartup): Promise<void> {
  new PrimitiveProcessor(startup);
  return new Promise((resolve) => startup.port.once('close', () => resolve()));
}
