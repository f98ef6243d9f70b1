import { required } from '../../../core/errors.ts';
import type { Parameter } from '../../../core/types/parameter.ts';
import { KernelEvaluator } from '../../../engine/execution/evaluator.ts';
import { QueryExecution } from '../../../engine/execution/query-execution.ts';
import type { Resources } from '../../../engine/execution/resources.ts';
import type { CompiledCode } from '../../../engine/kernels/compiled-code.ts';
import type { TableSource } from '../../../planner/catalog.ts';
import { interruptibly } from '../../../planner/interrupts.ts';
import type { Query } from '../../../planner/logical/plan.ts';
import type { ParsedStatement } from '../../../planner/parse/parse.ts';
import type { PhysicalOptions } from '../../../planner/physical/lower.ts';
import type { QueryPlan } from '../../../planner/plan-query.ts';
import type { Planned, PreparedRun } from '../../../planner/prepare/prepared-queries.ts';
import { givenTable } from '../../../planner/scanned-table.ts';
import type { BoundStatement } from '../../../planner/statement.ts';
import { outputColumnsOf } from '../../../planner/typing/result-types.ts';
import type { WritePlan } from '../../../planner/write-plan.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import { toQuoinError } from '../../failure.ts';
import type { Snapshot } from '../catalog/snapshot.ts';
import { HeapLease } from '../memory/heap-lease.ts';
import { Dispatch, type JobListener } from '../scheduling/dispatch.ts';
import { crewFor } from '../scheduling/placement.ts';
import type { Services } from '../services.ts';
import type { Task } from '../task.ts';
import type { ProgressMeter } from './progress-meter.ts';
import { type Attempt, Recovery } from './recovery.ts';
import type { RowSink } from './sinks.ts';
import { sortInRanges } from './sort-in-ranges.ts';
import { preparableIn, StatementPlanner } from './statement-planner.ts';
import { StatementTables } from './statement-tables.ts';
import type { Stopwatch } from './stopwatch.ts';

/** A job at the UM counts as bulk work from this many morsels. */
const BULK_MORSELS = 16;
/** Preparing rows for a table where they are made pays only from about this many. */
const MANY_ROWS = 100;

export interface Observers {
  readonly progress?: ProgressMeter;
  /** Present for EXPLAIN ANALYZE. */
  readonly stopwatch?: Stopwatch;
}

export interface Executed {
  readonly plan: QueryPlan;
  readonly execution: QueryExecution;
}

/** A query to run. If it is prepared, it is bound only when something asks for its logical plan. */
interface Runnable {
  query(): Query;
  plan(): PreparedRun<CompiledCode>;
}

/** A write whose queries are ready to run. */
export interface RunnableWrite {
  readonly plan: WritePlan;
  execute(query: number, sink: RowSink): Promise<unknown>;
}

/** Takes one statement from its parse tree to its rows, starting over when it must queue, split or lose a PP. */
export class StatementRun {
  readonly services: Services;
  readonly task: Task;
  readonly tables: StatementTables;
  readonly planner: StatementPlanner;
  private readonly lease: HeapLease;
  private readonly recovery: Recovery;

  private constructor(
    services: Services,
    task: Task,
    lease: HeapLease,
    snapshot: Snapshot,
    parameters: readonly Parameter[],
    given?: TableSource,
  ) {
    const { own, shared } = snapshot;
    const catalog = given ? { own, shared, given } : snapshot;
    this.services = services;
    this.task = task;
    this.lease = lease;
    this.recovery = new Recovery(services.budget, services.settings.tuning.shares ?? 1);
    this.tables = new StatementTables(services, snapshot);
    // It evaluates in whichever heap is held at the time.
    const evaluator = new KernelEvaluator(services.prepared).using(() => this.resources(false));
    this.planner = new StatementPlanner(services, task, {
      catalog,
      parameters,
      startMillis: task.transactionMillis ?? task.startMillis,
      callMillis: task.startMillis,
      evaluator,
      computed: new Map(),
    });
  }

  /** Waits for admission, and gives up the place and its heap when `work` ends. */
  static async admit<T>(
    services: Services,
    task: Task,
    snapshot: Snapshot,
    parameters: readonly Parameter[],
    work: (run: StatementRun) => Promise<T> | T,
  ): Promise<T> {
    const run = new StatementRun(services, task, new HeapLease(services, task), snapshot, parameters);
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
      run.tables.release();
    }
  }

  /**
   * Runs another statement in this one's place and heap. It takes over `rows`, which it sees as `pg_given.rows`.
   */
  async nested<T>(
    snapshot: Snapshot,
    rows: TableVersion | undefined,
    work: (run: StatementRun) => Promise<T>,
  ): Promise<T> {
    const given = rows && givenTable('rows', rows.columns, Math.max(2, rows.rowCount));
    const run = new StatementRun(this.services, this.task, this.lease, snapshot, [], given);
    if (given) run.tables.give(given, rows);
    try {
      return await work(run);
    } finally {
      run.tables.release();
    }
  }

  bind(parsed: ParsedStatement): BoundStatement {
    return this.planner.bind(parsed);
  }

  plan(query: Query, explained: boolean): Planned<CompiledCode> {
    return this.planner.plan(query, this.options, explained && !this.services.settings.tuning.explainsKeptPlans);
  }

  /** Returns what ran: the query, or each of the ranges that its sort was divided into. */
  execute(query: Query, sink: RowSink, observers: Observers): Promise<Executed[]> {
    return this.executeWhole(this.bound(query, observers), sink, observers);
  }

  /** Runs a text that is one query through the prepared queries. */
  executeText(text: string, parse: () => ParsedStatement, sink: RowSink, observers: Observers): Promise<Executed[]> {
    return this.executeWhole(this.ofText(text, parse, 0), sink, observers);
  }

  /** The same for a text that is one write of rows. */
  prepareWrite(text: string, parse: () => ParsedStatement, observers: Observers): RunnableWrite {
    const { shares } = this.recovery;
    const { queries, write } = this.planner.prepare(text, parse, this.options);
    const execute = (index: number, sink: RowSink): Promise<unknown> => {
      const { query, plan } = this.ofText(text, parse, index);
      return this.executeWhole(
        { query, plan: () => (this.recovery.shares === shares ? queries[index] : plan()) },
        sink,
        observers,
      );
    };
    return { plan: required(write, 'a write'), execute };
  }

  private ofText(text: string, parse: () => ParsedStatement, index: number): Runnable {
    let query: Query | undefined;
    return {
      query: () => {
        query ??= preparableIn(this.bind(parse())).queries[index];
        return query;
      },
      plan: () => this.planner.prepare(text, parse, this.options).queries[index],
    };
  }

  private get options(): PhysicalOptions {
    return { joinMode: this.services.settings.joinMode, shares: this.recovery.shares };
  }

  private resources(analyze: boolean): Resources {
    const { modules, versions, threads, disabled, settings } = this.services;
    const { heap } = this.lease.heap;
    const version = (id: number): TableVersion => versions.get(id);
    return {
      heap,
      modules,
      table: this.tables.rowsOf,
      version,
      keyIndexesOf: ({ versionId }) => versions.indexesOf(versionId).values(),
      threads,
      disabled,
      vectorSize: settings.tuning.vectorSize,
      analyze,
    };
  }

  private bound(query: Query, { stopwatch }: Observers): Runnable {
    return {
      query: () => query,
      plan: () => ({ ...this.plan(query, stopwatch !== undefined), columns: outputColumnsOf(query) }),
    };
  }

  private async executeWhole(runnable: Runnable, sink: RowSink, observers: Observers): Promise<Executed[]> {
    this.lease.startQuery();
    const whole = await this.attempt(runnable, sink, observers, true);
    if (whole) return [whole];
    return sortInRanges(runnable.query(), sink, this.planner.context, async (part, target, mayDivide) => {
      await this.changeHeap();
      return this.attempt(this.bound(part, observers), target, observers, mayDivide);
    });
  }

  /** Runs a query to its end, or returns undefined if it `mayDivide` its sort and must. */
  private async attempt(
    runnable: Runnable,
    sink: RowSink,
    observers: Observers,
    mayDivide: boolean,
  ): Promise<Executed | undefined> {
    const { query } = runnable;
    let planned: PreparedRun<CompiledCode> | undefined;
    for (;;) {
      const attempt: Attempt = { query, sink, mayDivide, plan: undefined, lastFragmentId: -1, isWriting: false };
      try {
        planned ??= runnable.plan();
        const { plan, code, tables, columns } = planned;
        attempt.plan = plan;
        for (const table of tables) if (table.key.isSystem) this.tables.list(table, this.planner.newBinder());
        observers.stopwatch?.lap('plan');
        const execution = new QueryExecution(plan, code, {
          ...this.resources(observers.stopwatch !== undefined),
          storesRows: storesManyRows(plan, sink),
          exchangesRows: sink.exchangesRows && plan.root.needsOrder.length === 0,
        });
        sink.open(columns, query);
        const executed = { plan, execution };
        if (await this.runJobs(executed, attempt, observers)) return executed;
      } catch (error) {
        const remedy = this.recovery.remedyFor(toQuoinError(error), attempt, this.lease.heap.heap);
        this.lease.discardHeap();
        if (remedy === 'ranges') return undefined;
        planned = undefined;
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
        const crew = crewFor(job, this.services, job.givesRows && storesManyRows(plan, sink));
        const resume = await new Dispatch(this.task, listener).run(assignment, crew).then(
          (runs) => {
            stopwatch?.endJob(job, runs);
            return () => jobs.next(Array.from(runs, (run) => run.output));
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

function storesManyRows({ root }: QueryPlan, { storesRows = false }: RowSink): boolean {
  return storesRows && root.input.rows >= MANY_ROWS;
}
