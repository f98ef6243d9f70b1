import { QueryExecution } from '../../engine/execution/query-execution.ts';
import { FUNCTIONS } from '../../engine/functions/catalog.ts';
import type { RowBatch } from '../../engine/vectors/vector.ts';
import { bindStatement } from '../../planner/bind/statement.ts';
import type { Catalog } from '../../planner/catalog.ts';
import { PlanContext } from '../../planner/context.ts';
import { QuoinError } from '../../planner/errors.ts';
import { interruptibly } from '../../planner/interrupts.ts';
import type { Query } from '../../planner/logical/plan.ts';
import type { ParsedStatement } from '../../planner/parse/parse.ts';
import { checkPlan } from '../../planner/physical/check.ts';
import { inputsOfFragment, isSplit } from '../../planner/physical/fragments.ts';
import { MAX_SHARES, SHARE_FACTOR } from '../../planner/physical/shares.ts';
import { planQuery, type QueryPlan } from '../../planner/plan-query.ts';
import { divisibleSortOf } from '../../planner/sort-ranges.ts';
import type { BoundStatement } from '../../planner/statement.ts';
import type { Parameter } from '../../planner/types/parameter.ts';
import { toQuoinError } from '../failure.ts';
import { Dispatch, type JobListener } from './dispatch.ts';
import { HeapLease } from './heap-lease.ts';
import { lanesFor } from './placement.ts';
import type { ProgressMeter } from './progress-meter.ts';
import type { Services } from './services.ts';
import type { RowSink } from './sinks.ts';
import { sortInRanges } from './sort-in-ranges.ts';
import type { Stopwatch } from './stopwatch.ts';
import type { Task } from './task.ts';

/** Later passes may need a little more than the first, which may use only this share of the room if it cannot be undone. */
const FIRST_PASS_ROOM = 7 / 8;
/** A query that outlives this many PPs may well be what kills them. */
const MAX_LOST_WORKERS = 5;
/** A job at the UM counts as bulk work from this many morsels. */
const BULK_MORSELS = 16;

/** The tests set it, so that every plan that they run is verified. */
const CHECKS_PLANS = process.env.QUOIN_CHECK_PLANS === '1';

/**
 * - `newHeap`: the old one may be damaged, or heaps hold memory that this query needs and could have by running alone.
 * - `passes`: joins, aggregations and windows take their hash range in more shares.
 * - `ranges`: the final sort takes its keys a range at a time.
 */
type Remedy = 'newHeap' | 'passes' | 'ranges';

export interface Observers {
  readonly progress?: ProgressMeter;
  /** Present for EXPLAIN ANALYZE. */
  readonly stopwatch?: Stopwatch;
}

export interface Executed {
  readonly plan: QueryPlan;
  readonly execution: QueryExecution;
}

/** Takes one statement from its parse tree to its rows, starting over when it must queue, split or lose a PP. */
export class StatementRun {
  private readonly services: Services;
  private readonly task: Task;
  private readonly lease: HeapLease;
  private readonly context: PlanContext;
  private shares: number;
  private lostWorkers = 0;
  private hasRunAlone = false;
  /** More passes cannot help when it is the rows' destination that is full. */
  private sinkFailed = false;
  private lastFragmentId = -1;

  private constructor(services: Services, task: Task) {
    this.services = services;
    this.task = task;
    this.lease = new HeapLease(services, task);
    this.context = new PlanContext(FUNCTIONS, this.lease.evaluator, services.disabled);
    this.shares = services.settings.tuning.shares ?? 1;
  }

  /** Waits for admission, and gives up the place and its heap when `work` ends. */
  static async admit<T>(services: Services, task: Task, work: (run: StatementRun) => Promise<T> | T): Promise<T> {
    const run = new StatementRun(services, task);
    try {
      await run.lease.acquire('light');
      task.throwIfCancelled();
      return await work(run);
    } catch (thrown) {
      const error = toQuoinError(thrown);
      if (error.code === 'INTERNAL' || error.code === 'WORKER_LOST' || error.code === 'OUT_OF_MEMORY') {
        run.lease.discardHeap();
      }
      throw error;
    } finally {
      run.lease.release();
    }
  }

  bind(parsed: ParsedStatement, catalog: Catalog, parameters: readonly Parameter[]): BoundStatement {
    return interruptibly(this.task, () => bindStatement(parsed, catalog, parameters, this.context));
  }

  plan(query: Query, explained: boolean): QueryPlan {
    const { joinMode, tuning } = this.services.settings;
    const plansAfresh = explained && !tuning.explainsKeptPlans;
    const options = { joinMode, shares: this.shares };
    const plan = interruptibly(this.task, () =>
      plansAfresh ? planQuery(query, this.context, options) : this.services.plans.plan(query, this.context, options),
    );
    if (CHECKS_PLANS) checkPlan(plan);
    return plan;
  }

  /** Returns what ran: the query, or each of the ranges that its sort was divided into. */
  async execute(query: Query, sink: RowSink, observers: Observers): Promise<Executed[]> {
    const whole = await this.attempt(query, sink, observers, true);
    if (whole) return [whole];
    return sortInRanges(query, sink, this.context, async (part, target, mayDivide) => {
      await this.changeHeap();
      return this.attempt(part, target, observers, mayDivide);
    });
  }

  /** Runs a query to its end, or returns undefined if it `mayDivide` its sort and must. */
  private async attempt(
    query: Query,
    sink: RowSink,
    observers: Observers,
    mayDivide: boolean,
  ): Promise<Executed | undefined> {
    let plan: QueryPlan | undefined;
    for (;;) {
      this.lastFragmentId = -1;
      try {
        plan ??= this.plan(query, observers.stopwatch !== undefined);
        observers.stopwatch?.lap('plan');
        const execution = new QueryExecution(plan, this.lease.resources(observers.stopwatch !== undefined));
        sink.open(plan.outputs.map(({ name, column }) => ({ name, type: column.type })));
        const executed = { plan, execution };
        if (await this.runJobs(executed, sink, observers)) return executed;
      } catch (error) {
        const remedy = this.remedyFor(toQuoinError(error), sink, plan, () => mayDivide && !!divisibleSortOf(query));
        this.lease.discardHeap();
        if (remedy === 'ranges') return undefined;
        if (remedy === 'passes') this.shares *= SHARE_FACTOR;
        await this.changeHeap();
        plan = undefined;
        observers.stopwatch?.startOver();
        continue;
      }
      await this.changeHeap();
      observers.stopwatch?.startOver();
    }
  }

  /** Returns false if the query has come to bulk work and must first queue for it, which it does without a heap. */
  private async runJobs(
    { plan, execution }: Executed,
    sink: RowSink,
    { progress, stopwatch }: Observers,
  ): Promise<boolean> {
    const { admission, modules, versions } = this.services;
    const listener: JobListener = {
      deliver: (batch) => {
        if (batch.rowCount === 0) return;
        if (this.shares > 1 && sink.isFinal && !execution.splitsInPlace) {
          this.checkRoomForLaterPasses(plan);
          execution.splitsInPlace = true;
        }
        return this.deliver(batch, sink, progress);
      },
      advanced: (morsel) => progress?.advance(morsel),
    };
    const jobs = execution.jobs();
    progress?.startOver();
    try {
      for (let step = interruptibly(this.task, () => jobs.next([])); !step.done; ) {
        const job = step.value;
        this.lastFragmentId = job.fragmentId;
        stopwatch?.lap('compile');
        const isBulk = job.runsOn === 'PP' || job.morselCount >= BULK_MORSELS;
        if (isBulk && !admission.tryBulk(this.task) && sink.rewind()) return false;
        const module = modules.moduleOf(job.moduleId);
        const table = job.versionId === undefined ? undefined : versions.get(job.versionId);
        const assignment = { job, slot: this.task.slot, heap: this.lease.heap, module, table };
        progress?.startStep(job.morselCount);
        await this.task.checkpoint();
        const resume = await new Dispatch(this.task, listener).run(assignment, lanesFor(job, this.services)).then(
          (runs) => {
            stopwatch?.endJob(job, runs);
            return () => jobs.next(runs.map((run) => run.output));
          },
          (error: unknown) => () => jobs.throw(error),
        );
        step = interruptibly(this.task, resume);
      }
    } finally {
      jobs.return();
    }
    stopwatch?.lap('result');
    progress?.finish();
    return true;
  }

  private async deliver(batch: RowBatch, sink: RowSink, progress: ProgressMeter | undefined): Promise<void> {
    progress?.addRows(batch.rowCount);
    this.sinkFailed = true;
    await sink.write(batch);
    this.sinkFailed = false;
  }

  /** Before the first row that cannot be taken back, while the query can still start over in more passes. */
  private checkRoomForLaterPasses({ fragments }: QueryPlan): void {
    const { neededBytes, capacity } = this.lease.heap.heap;
    const deliversInPasses = inputsOfFragment(fragments[fragments.length - 1]).some(isSplit);
    if (deliversInPasses && this.shares < MAX_SHARES && neededBytes > capacity * FIRST_PASS_ROOM) {
      throw new QuoinError('OUT_OF_MEMORY', 'Out of memory: the first pass leaves no room for larger ones.');
    }
  }

  /** Says how another attempt could do better, or throws the error. */
  private remedyFor(error: QuoinError, sink: RowSink, plan: QueryPlan | undefined, canDivide: () => boolean): Remedy {
    if (error.code === 'WORKER_LOST' && ++this.lostWorkers <= MAX_LOST_WORKERS && sink.rewind()) return 'newHeap';
    if (error.code !== 'OUT_OF_MEMORY' || !sink.rewind()) throw error;
    const { sinkFailed, hasRunAlone } = this;
    this.sinkFailed = false;
    this.hasRunAlone = true;
    const ownBytes = this.lease.heap.heap.usedBytes;
    const spareBytes = this.services.budget.used('queries') - ownBytes;
    if (!hasRunAlone && spareBytes > ownBytes / 8) return 'newHeap';
    if (sinkFailed || !plan) throw error;
    const begun = plan.fragments.slice(0, this.lastFragmentId + 1);
    if (begun.some(({ outlets }) => outlets[0].sink.kind === 'sort') && canDivide()) return 'ranges';
    if (this.shares < MAX_SHARES && [...plan.producers.keys()].some((built) => 'shares' in built)) return 'passes';
    throw error;
  }

  /** Empties the heap, by giving it up and queueing for another. */
  private async changeHeap(): Promise<void> {
    this.lease.release();
    await this.lease.acquire(this.hasRunAlone ? 'alone' : 'bulk');
    if (this.hasRunAlone) this.services.heaps.freeIdle();
  }
}
