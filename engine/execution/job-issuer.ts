import { performance } from 'node:perf_hooks';
import { required } from '../../core/errors.ts';
import type { FragmentProfile, Placement, QueryProfile } from '../../core/explanation.ts';
import type { Outlet, Pipeline, Sink } from '../../planner/physical/fragments.ts';
import { DISPATCH_ROWS, type JoinMode } from '../../planner/physical/lower.ts';
import { MAX_BATCH_ROWS } from '../../storage/table-version.ts';
import { JobCosts } from '../costs/job-costs.ts';
import type { Program } from '../kernels/program.ts';
import { type Run, resolve } from '../kernels/run.ts';
import type { Tasks } from '../kernels/stores/store.ts';
import { COUNTERS, type PipelineWork, type TaskWork, type ThreadOutput } from '../runtime/work.ts';
import type { CompiledPipeline } from './fragment-compiler.ts';
import type { EngineData, Job } from './job.ts';
import type { Resources } from './resources.ts';
import { runHere } from './start-job.ts';

export type Jobs<Result = void> = Generator<Job, Result, EngineData[]>;

/** With this many morsels each, threads end within a few percent of each other. */
const MORSELS_PER_THREAD = 16;
/** Fewer are enough where a morsel then makes a whole batch of a table. */
const BATCHES_PER_THREAD = 4;
const MIN_MORSEL_WORK = 2048;
const MAX_MORSEL_VECTORS = 4;
/** The most rows that one job takes through the rounds of a recursion. Even one a round, they are soon done. */
const CHAINED_ROWS = 1024;

/** Handing a job to the PPs and hearing of its end costs about half of this. */
const DISPATCH_MS = 1;
/** A job that is sure to end sooner is run at once, with no turn of the event loop, until so much time has gone by. */
const AT_ONCE_MS = 1;

type Tally = { -readonly [Key in keyof FragmentProfile]: FragmentProfile[Key] };

/** Turns programs into jobs: cuts them into morsels, says where they run, and keeps count of what they did. */
export class JobIssuer {
  private readonly rows = new Map<number, number>();
  private readonly costs: JobCosts;
  private yieldedAt = performance.now();
  private readonly tallies = new Map<number, Tally>();

  constructor(
    private readonly resources: Resources,
    private readonly run: Run,
    private readonly joinMode: JoinMode,
  ) {
    this.costs = new JobCosts(run.values, run.table);
  }

  get profile(): QueryProfile {
    return { rows: this.rows, fragments: this.tallies };
  }

  /** Counts the time that generating a fragment's code takes. */
  compiling<T>(fragmentId: number, generate: () => T): T {
    if (!this.resources.analyze) return generate();
    const start = performance.now();
    const generated = generate();
    this.tallyOf(fragmentId).compileMs += performance.now() - start;
    return generated;
  }

  countPass(fragmentId: number): void {
    if (this.resources.analyze) this.tallyOf(fragmentId).passes++;
  }

  /**
   * Gives the number of rows that it has read. For a round of a recursion, the job may go on to the next rounds for as
   * long as the rows of them all are fewer than `chainsBelow`.
   */
  *pipeline(
    fragmentId: number,
    planned: Pipeline,
    ends: readonly Outlet[],
    compiled: CompiledPipeline,
    chainsBelow = 0,
  ): Jobs<number> {
    const { trunk, outlets, collectors } = compiled;
    const { program, vectorRows, vectorSlot, allStages, counted } = trunk.context;
    const { run } = this;
    const source = required(trunk.source, "a pipeline's source")(run);
    const workPerRow = trunk.fanOuts.reduce<number>((work, fanOut) => work * Math.max(1, resolve(fanOut, run)), 1);
    const mostRows = Math.min(chainsBelow, CHAINED_ROWS);
    const chains = 2 * source.count <= mostRows && this.costs.staysBounded(planned, ends, mostRows);
    const units = (chains ? mostRows : source.count) * workPerRow;
    const isUnbounded = this.costs.isUnboundedPipeline(planned, ends, source.count) || program.imports.size > 0;
    const runsOn = isUnbounded ? 'PP' : this.placementFor(program, units);
    // One row of an unbounded job may be work enough for a morsel.
    const leastRows = isUnbounded ? 1 : MIN_MORSEL_WORK / workPerRow;
    const result = trunk.result?.(run);
    const batchRows = result && result.capacity > vectorRows && !isUnbounded && workPerRow === 1 ? result.capacity : 0;
    const fillsBatches = batchRows > 0 && source.count >= BATCHES_PER_THREAD * batchRows * this.resources.threads;
    const { work: cut, morselCount } = source.cut(
      fillsBatches ? batchRows : this.morselRows(vectorRows, source.count, leastRows, runsOn),
    );
    let outputs: ThreadOutput[] = [];
    if (morselCount > 0) {
      const isChained = chains && cut.kind === 'rows';
      const work: PipelineWork = {
        kind: 'pipeline',
        frame: program.frameFor(run),
        counters: run.jobArena.allocateZeroed(COUNTERS.bytes),
        timed: this.timed,
        source: isChained ? { ...cut, chainsBelow: mostRows } : cut,
        vectorRows,
        vectorSlot,
        stages: trunk.stages,
        outlets: Array.from(outlets, ({ stages }) => stages),
        enough: trunk.enough,
        result: result && this.resources.exchangesRows ? { ...result, isExchanged: true } : result,
      };
      const moduleId = this.moduleIdOf(fragmentId, program);
      const { versionId } = source;
      const job = {
        fragmentId,
        label: 'stream',
        runsOn,
        isUnbounded,
        givesRows: result !== undefined,
        morselCount: isChained ? 1 : morselCount,
        moduleId,
        versionId,
        work,
      };
      const keepsToUnits = !work.result && !allStages.some(({ moreSlot }) => moreSlot !== 0);
      outputs = yield* this.issue(job, program, units, keepsToUnits, allStages);
    }
    for (const collect of collectors) collect(run, outputs);
    run.endJob();
    this.costs.countRows(
      ends,
      sum(outputs, ({ sinkRows }) => sinkRows),
    );
    for (const { operatorId, stage } of this.timed ? counted : []) {
      const rows = sum(outputs, (output) => (stage < 0 ? output.sourceRows : output.rows[stage]));
      this.rows.set(operatorId, rows + (this.rows.get(operatorId) ?? 0));
    }
    return chains ? sum(outputs, ({ sourceRows }) => sourceRows) : source.count;
  }

  *tasks(fragmentId: number, sink: Sink, { label, program, phases, rows, alone = false }: Tasks): Jobs {
    const morselCount = sum(phases, ({ tasks }) => tasks.length);
    const { run, timed } = this;
    if (morselCount > 0) {
      const counters = run.jobArena.allocateZeroed(COUNTERS.bytes);
      const work: TaskWork = { kind: 'tasks', frame: program.frameFor(run), counters, timed, phases };
      const moduleId = this.moduleIdOf(fragmentId, program);
      const isUnbounded = this.costs.isUnboundedFinish(sink) || program.imports.size > 0;
      const usualPlace = alone && this.joinMode === 'auto' ? 'UM' : this.placementFor(program, rows);
      const runsOn = isUnbounded ? 'PP' : usualPlace;
      const job = {
        fragmentId,
        label,
        runsOn,
        isUnbounded,
        givesRows: false,
        morselCount: alone ? 1 : morselCount,
        moduleId,
        work,
      };
      yield* this.issue(job, program, rows, true, phases);
    }
    run.endJob();
  }

  private get timed(): boolean {
    return this.resources.analyze === true;
  }

  private moduleIdOf(fragmentId: number, program: Program): number {
    return this.compiling(fragmentId, () => this.resources.modules.idOf(program.binary));
  }

  /** `keepsToUnits` says that no data can make the job's work outgrow its `units`. */
  private *issue(
    job: Job,
    program: Program,
    units: number,
    keepsToUnits: boolean,
    kernels: readonly { readonly kernel: string }[],
  ): Jobs<ThreadOutput[]> {
    const start = performance.now();
    const endsSoon = start + expectedMs(program, units) < this.yieldedAt + AT_ONCE_MS;
    const atOnce = keepsToUnits && units < DISPATCH_ROWS && endsSoon && job.runsOn === 'UM' && !this.timed;
    const sent = program.imports.size > 0 ? { ...job, imports: [...program.imports] } : job;
    const outputs = (atOnce ? [runHere(job, this.resources).output()] : yield sent) as ThreadOutput[];
    if (!atOnce) this.yieldedAt = performance.now();
    program.pace = sum(outputs, ({ busyMs }) => busyMs) / Math.max(units, MIN_MORSEL_WORK);
    if (this.timed) this.count(job, outputs, kernels, performance.now() - start);
    return outputs;
  }

  private count(
    job: Job,
    outputs: readonly ThreadOutput[],
    kernels: readonly { readonly kernel: string }[],
    elapsedMs: number,
  ): void {
    const tally = this.tallyOf(job.fragmentId);
    const times = new Map(tally.kernels.map(({ name, ms }) => [name, ms]));
    for (const [index, { kernel }] of kernels.entries()) {
      times.set(kernel, (times.get(kernel) ?? 0) + sum(outputs, ({ kernelMs }) => kernelMs[index]));
    }
    tally.kernels = [...times].map(([name, ms]) => ({ name, ms }));
    tally.elapsedMs += elapsedMs;
    tally.copyMs += sum(outputs, ({ copyMs }) => copyMs);
    tally.bytes = Math.max(tally.bytes, this.resources.heap.usedBytes);
    if (job.runsOn === 'PP') tally.ranOn = 'PP';
  }

  /** The planner places fragments by estimates; by now the source's size is known, and perhaps the code's pace. */
  private placementFor(program: Program, units: number): Placement {
    if (this.joinMode === 'auto') return expectedMs(program, units) < DISPATCH_MS ? 'UM' : 'PP';
    return this.joinMode === 'distributed' ? 'PP' : 'UM';
  }

  private morselRows(vectorRows: number, rows: number, leastRows: number, placement: Placement): number {
    const most = Math.min(MAX_BATCH_ROWS, MAX_MORSEL_VECTORS * vectorRows);
    if (placement === 'UM') return most;
    const even = Math.max(rows / (this.resources.threads * MORSELS_PER_THREAD), leastRows, 1);
    return Math.min(most, 2 ** Math.floor(Math.log2(even)));
  }

  private tallyOf(fragmentId: number): Tally {
    const empty: Tally = { ranOn: 'UM', elapsedMs: 0, compileMs: 0, copyMs: 0, kernels: [], bytes: 0, passes: 0 };
    const tally = this.tallies.get(fragmentId) ?? empty;
    this.tallies.set(fragmentId, tally);
    return tally;
  }
}

function expectedMs(program: Program, units: number): number {
  return units * (program.pace ?? DISPATCH_MS / DISPATCH_ROWS);
}

function sum<T>(items: readonly T[], measure: (item: T) => number): number {
  return items.reduce((total, item) => total + measure(item), 0);
}
