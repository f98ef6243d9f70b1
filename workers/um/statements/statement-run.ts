import type { Parameter } from '../../../core/types/parameter.ts';
import { QueryExecution } from '../../../engine/execution/query-execution.ts';
import { FUNCTIONS } from '../../../engine/functions/catalog.ts';
import { bindStatement } from '../../../planner/bind/statement.ts';
import type { Catalog } from '../../../planner/catalog.ts';
import { PlanContext } from '../../../planner/context.ts';
import { interruptibly } from '../../../planner/interrupts.ts';
import type { Query } from '../../../planner/logical/plan.ts';
import type { ParsedStatement } from '../../../planner/parse/parse.ts';
import { checkPlan } from '../../../planner/physical/check.ts';
import { planQuery, type QueryPlan } from '../../../planner/plan-query.ts';
import type { BoundStatement } from '../../../planner/statement.ts';
import { resultTypesOf } from '../../../planner/typing/result-types.ts';
import { toQuoinError } from '../../failure.ts';
import { HeapLease } from '../memory/heap-lease.ts';
import { Dispatch, type JobListener } from '../scheduling/dispatch.ts';
import { lanesFor } from '../scheduling/placement.ts';
import type { Services } from '../services.ts';
import type { Task } from '../task.ts';
import type { ProgressMeter } from './progress-meter.ts';
import { type Attempt, Recovery } from './recovery.ts';
import type { RowSink } from './sinks.ts';
import { sortInRanges } from './sort-in-ranges.ts';
import type { Stopwatch } from './stopwatch.ts';

/** A job at the UM counts as bulk work from this many morsels. */
const BULK_MORSELS = 16;

/** The tests set it, so that every plan that they run is verified. */
const CHECKS_PLANS = process.env.QUOIN_CHECK_PLANS === '1';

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
  private readonly recovery: Recovery;

  private constructor(services: Services, task: Task) {
    this.services = services;
    this.task = task;
    this.lease = new HeapLease(services, task);
    this.context = new PlanContext(FUNCTIONS, this.lease.evaluator, services.disabled);
    this.recovery = new Recovery(services.budget, services.settings.tuning.shares ?? 1);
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
    return interruptibly(this.task, () =>
      bindStatement(parsed, catalog, parameters, this.context, this.task.startMillis),
    );
  }

  plan(query: Query, explained: boolean): QueryPlan {
    const { joinMode, tuning } = this.services.settings;
    const plansAfresh = explained && !tuning.explainsKeptPlans;
    const options = { joinMode, shares: this.recovery.shares };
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
      const attempt: Attempt = { query, sink, mayDivide, plan, lastFragmentId: -1, isWriting: false };
      try {
        plan ??= this.plan(query, observers.stopwatch !== undefined);
        attempt.plan = plan;
        observers.stopwatch?.lap('plan');
        const resources = this.lease.resources(observers.stopwatch !== undefined);
        const execution = new QueryExecution(plan, { ...resources, storesRows: sink.storesRows });
        sink.open(
          resultTypesOf(query).map((type, index) => ({ name: query.outputs[index].name, type })),
          query,
        );
        const executed = { plan, execution };
        if (await this.runJobs(executed, attempt, observers)) return executed;
      } catch (error) {
        const remedy = this.recovery.remedyFor(toQuoinError(error), attempt, this.lease.heap.heap);
        this.lease.discardHeap();
        if (remedy === 'ranges') return undefined;
        plan = undefined;
      }
      await this.changeHeap();
      observers.stopwatch?.startOver();
    }
  }

  /** Returns false if the query has come to bulk work and must first queue for it, which it does without a heap. */
  private async runJobs(
    { plan, execution }: Executed,
    attempt: Attempt,
    { progress, stopwatch }: Observers,
  ): Promise<boolean> {
    const { admission, modules, versions } = this.services;
    const { sink } = attempt;
    const listener: JobListener = {
      deliver: async (batch) => {
        if (batch.rowCount === 0) return;
        if (plan.shares > 1 && sink.isFinal && !execution.splitsInPlace) {
          this.recovery.checkRoomForLaterPasses(plan, this.lease.heap.heap);
          execution.splitsInPlace = true;
        }
        progress?.addRows(batch.rowCount);
        attempt.isWriting = true;
        await sink.write(batch);
        attempt.isWriting = false;
      },
      advanced: (morsel) => progress?.advance(morsel),
    };
    const jobs = execution.jobs();
    progress?.startOver();
    try {
      for (let step = interruptibly(this.task, () => jobs.next([])); !step.done; ) {
        const job = step.value;
        attempt.lastFragmentId = job.fragmentId;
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

  /** Empties the heap, by giving it up and queueing for another. */
  private async changeHeap(): Promise<void> {
    this.lease.release();
    await this.lease.acquire(this.recovery.runsAlone ? 'alone' : 'bulk');
    if (this.recovery.runsAlone) this.services.heaps.freeIdle();
  }
}
