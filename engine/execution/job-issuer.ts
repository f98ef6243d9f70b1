import { required } from '../../planner/errors.ts';
import type { FragmentProfile, Placement, QueryProfile } from '../../planner/explain/explanation.ts';
import { DISPATCH_ROWS, type JoinMode } from '../../planner/physical/lower.ts';
import type { Program } from '../kernels/program.ts';
import { type Run, resolve } from '../kernels/run.ts';
import type { Tasks } from '../kernels/stores/store.ts';
import { MAX_BATCH_ROWS } from '../storage/table-version.ts';
import type { CompiledPipeline } from './fragment-compiler.ts';
import type { EngineData, Job } from './job.ts';
import type { Resources } from './resources.ts';
import { COUNTERS, type ThreadOutput, type Work } from './work.ts';

export type Jobs<Result = void> = Generator<Job, Result, EngineData[]>;

/** With this many morsels each, threads end within a few percent of each other. */
const MORSELS_PER_THREAD = 16;
const MIN_MORSEL_WORK = 2048;
const MAX_MORSEL_VECTORS = 4;

type Tally = { -readonly [Key in keyof FragmentProfile]: FragmentProfile[Key] };

/** Turns programs into jobs: cuts them into morsels, says where they run, and keeps count of what they did. */
export class JobIssuer {
  private readonly rows = new Map<number, number>();
  private readonly tallies = new Map<number, Tally>();

  constructor(
    private readonly resources: Resources,
    private readonly run: Run,
    private readonly joinMode: JoinMode,
  ) {}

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

  *pipeline(fragmentId: number, { trunk, outlets, collectors }: CompiledPipeline): Jobs {
    const { program, vectorRows, vectorSlot, allStages, counted } = trunk.context;
    const { run } = this;
    const source = required(trunk.source, "a pipeline's source")(run);
    const workPerRow = trunk.fanOuts.reduce<number>((work, fanOut) => work * Math.max(1, resolve(fanOut, run)), 1);
    const placement = this.placementFor(source.count * workPerRow);
    const { work: sourceWork, morselCount } = source.cut(
      this.morselRows(vectorRows, source.count, workPerRow, placement),
    );
    let outputs: ThreadOutput[] = [];
    if (morselCount > 0) {
      const { stages, enough } = trunk;
      const result = trunk.result?.(run);
      const outletStages = outlets.map((outlet) => outlet.stages);
      outputs = yield* this.issue(
        { fragmentId, label: 'stream', runsOn: placement, morselCount, versionId: source.versionId },
        program,
        {
          kind: 'pipeline',
          source: sourceWork,
          vectorRows,
          vectorSlot,
          stages,
          outlets: outletStages,
          enough,
          result,
        },
        allStages,
      );
    }
    for (const collect of collectors) collect(run, outputs);
    run.endJob();
    if (!this.resources.analyze) return;
    for (const { operatorId, stage } of counted) {
      const rows = sum(outputs, (output) => (stage < 0 ? output.sourceRows : output.rows[stage]));
      this.rows.set(operatorId, rows + (this.rows.get(operatorId) ?? 0));
    }
  }

  *tasks(fragmentId: number, { label, program, phases, rows }: Tasks): Jobs {
    const morselCount = sum(phases, ({ tasks }) => tasks.length);
    const job = { fragmentId, label, runsOn: this.placementFor(rows), morselCount };
    if (morselCount > 0) yield* this.issue(job, program, { kind: 'tasks', phases }, phases);
    this.run.endJob();
  }

  private *issue(
    job: Omit<Job, 'moduleId' | 'work'>,
    program: Program,
    work: Specifics<Work>,
    kernels: readonly { readonly kernel: string }[],
  ): Jobs<ThreadOutput[]> {
    const { modules, heap, analyze: timed = false } = this.resources;
    const moduleId = this.compiling(job.fragmentId, () => modules.idOf(program.binary));
    const frame = program.frameFor(this.run);
    const counters = this.run.jobArena.allocateZeroed(COUNTERS.bytes);
    const start = timed ? performance.now() : 0;
    const outputs = (yield { ...job, moduleId, work: { ...work, frame, counters, timed } }) as ThreadOutput[];
    if (!timed) return outputs;

    const tally = this.tallyOf(job.fragmentId);
    const times = new Map(tally.kernels.map(({ name, ms }) => [name, ms]));
    for (const [index, { kernel }] of kernels.entries()) {
      times.set(kernel, (times.get(kernel) ?? 0) + sum(outputs, ({ kernelMs }) => kernelMs[index]));
    }
    tally.kernels = [...times].map(([name, ms]) => ({ name, ms }));
    tally.elapsedMs += performance.now() - start;
    tally.copyMs += sum(outputs, ({ copyMs }) => copyMs);
    tally.bytes = Math.max(tally.bytes, heap.usedBytes);
    if (job.runsOn === 'PP') tally.ranOn = 'PP';
    return outputs;
  }

  /** The planner places fragments by estimates; by now the source's size is known. */
  private placementFor(work: number): Placement {
    if (this.joinMode === 'auto') return work < DISPATCH_ROWS ? 'UM' : 'PP';
    return this.joinMode === 'distributed' ? 'PP' : 'UM';
  }

  private morselRows(vectorRows: number, rows: number, workPerRow: number, placement: Placement): number {
    const most = Math.min(MAX_BATCH_ROWS, MAX_MORSEL_VECTORS * vectorRows);
    if (placement === 'UM') return most;
    const even = Math.max(rows / (this.resources.threads * MORSELS_PER_THREAD), MIN_MORSEL_WORK / workPerRow, 1);
    return Math.min(most, 2 ** Math.floor(Math.log2(even)));
  }

  private tallyOf(fragmentId: number): Tally {
    const empty: Tally = { ranOn: 'UM', elapsedMs: 0, compileMs: 0, copyMs: 0, kernels: [], bytes: 0, passes: 0 };
    const tally = this.tallies.get(fragmentId) ?? empty;
    this.tallies.set(fragmentId, tally);
    return tally;
  }
}

type Specifics<Kind> = Kind extends unknown ? Omit<Kind, 'frame' | 'counters' | 'timed'> : never;

function sum<T>(items: readonly T[], measure: (item: T) => number): number {
  return items.reduce((total, item) => total + measure(item), 0);
}
