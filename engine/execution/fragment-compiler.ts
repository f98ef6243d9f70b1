import { required } from '../../core/errors.ts';
import type { Decisions } from '../../core/variants.ts';
import type { Fragment, Pipeline, Source, Step } from '../../planner/physical/fragments.ts';
import { givesOnlySmallSide } from '../../planner/physical/operators.ts';
import type { CompiledCode } from '../kernels/compiled-code.ts';
import { readConstantRows, readRowCount } from '../kernels/constant-rows.ts';
import { Columns } from '../kernels/expressions/columns.ts';
import { PipelineBuilder } from '../kernels/pipeline-builder.ts';
import { Program } from '../kernels/program.ts';
import type { Run } from '../kernels/run.ts';
import { addLeadingFilter } from '../kernels/sorting/top-filter.ts';
import { addPredicates } from '../kernels/steps/filter.ts';
import { addJoinFilter } from '../kernels/steps/join-filter.ts';
import { addProbe } from '../kernels/steps/probe.ts';
import { addSeries } from '../kernels/steps/series.ts';
import { addShare } from '../kernels/steps/share.ts';
import { storeFor } from '../kernels/stores/create-store.ts';
import type { HashMap } from '../kernels/stores/hash-map.ts';
import type { RecursiveRows } from '../kernels/stores/recursive-rows.ts';
import { addResultWriter } from '../kernels/stores/result-writer.ts';
import type { Collector, Store } from '../kernels/stores/store.ts';
import { TableScan } from '../kernels/table-scan.ts';
import { MAX_VECTOR_ROWS } from '../runtime/heap.ts';
import { VECTOR } from '../runtime/work.ts';
import type { Resources } from './resources.ts';

/** A pipeline whose every stage is generated. */
export interface CompiledPipeline {
  readonly trunk: PipelineBuilder;
  /** Empty when the trunk itself ends in the one sink. */
  readonly outlets: readonly PipelineBuilder[];
  readonly collectors: readonly Collector[];
}

export interface CompiledFragment {
  readonly pipelines: readonly CompiledPipeline[];
  /** The stores that it fills, by operator id. */
  readonly stores: ReadonlyMap<number, Store>;
}

/** The part of a fragment that one pass runs. */
export interface Pass {
  readonly fragment: Fragment;
  readonly pipelines: readonly Pipeline[];
  /** How many passes fill the fragment's sinks. */
  readonly count: number;
}

type Tuning = Pick<Resources, 'disabled' | 'vectorSize'>;

/** With more columns than this, full vectors of them would not fit the cache. */
const WIDE_COLUMNS = 48;

/**
 * Gives a fragment's kernels. That happens just before it runs, when the hash maps that it probes are complete, so
 * the code is fitted to their true key ranges and duplicates. It is generated anew only if such a fact has changed.
 */
export function compileFragment(pass: Pass, run: Run, tuning: Tuning): CompiledFragment {
  const { fragment, pipelines } = pass;
  const key = pass.count > 1 ? pipelines.map((pipeline) => fragment.pipelines.indexOf(pipeline)).join() : '';
  const variants = run.code.variantsFor<Run, CompiledFragment>(fragment, key);
  return variants.obtain(run, (decisions) => new FragmentCompiler(pass, run.code, decisions, tuning).compile());
}

class FragmentCompiler {
  constructor(
    private readonly pass: Pass,
    private readonly code: CompiledCode,
    private readonly decisions: Decisions<Run>,
    private readonly tuning: Tuning,
  ) {}

  compile(): CompiledFragment {
    const { fragment, pipelines, count } = this.pass;
    const { outlets } = fragment;
    const built = pipelines.map((pipeline) => {
      const trunk = this.startPipeline(pipeline);
      const ends = pipeline.feedsSinks ? outlets.map(({ steps }) => this.endOf(trunk, steps)) : [];
      return { trunk, ends };
    });
    const stores = new Map<number, Store>();
    const attach = (end: PipelineBuilder, outlet: number): Collector[] => {
      const { sink } = outlets[outlet];
      if (sink.kind === 'result') {
        addResultWriter(end, sink.columns);
        return [];
      }
      const store =
        stores.get(sink.id) ??
        this.decisions.decide((run) => run.storeOf(sink.id)) ??
        storeFor(sink, this.code, {
          ends: built.flatMap(({ ends }) => ends[outlet] ?? []),
          passes: count,
          areNotAll: pipelines.length < fragment.pipelines.length,
        });
      stores.set(sink.id, store);
      if (sink.kind === 'aggregate' && sink.leading) addLeadingFilter(end, sink.leading);
      return [store.attach(end)];
    };
    const finish = ({ trunk, ends }: (typeof built)[number]): CompiledPipeline => {
      return { trunk, outlets: ends.length > 1 ? ends : [], collectors: ends.flatMap(attach) };
    };
    return { pipelines: built.map(finish), stores };
  }

  private startPipeline({ source, steps }: Pipeline): PipelineBuilder {
    const { disabled, vectorSize = MAX_VECTOR_ROWS } = this.tuning;
    const program = new Program();
    const isWide = [source, this.pass.fragment.outlets[0].sink].some(
      (end) => 'columns' in end && end.columns.length > WIDE_COLUMNS,
    );
    const pipeline = new PipelineBuilder({
      program,
      code: this.code,
      decisions: this.decisions,
      columns: new Columns(this.decisions, !disabled.has('dictionary-memos')),
      vectorRows: Math.min(vectorSize, isWide ? MAX_VECTOR_ROWS / 8 : MAX_VECTOR_ROWS),
      vectorSlot: program.slot(VECTOR.bytes),
      disabled,
      allStages: [],
      farEntries: new Map(),
      counted: [],
    });
    this.open(pipeline, source);
    // Shared rows have several readers, and are counted as they are made.
    if (source.kind !== 'materialize') pipeline.countAs(source);
    // A scan's first filter also drops its deleted rows, so it has one.
    if (pipeline.scan && steps[0]?.kind !== 'filter') addPredicates(pipeline, []);
    for (const step of steps) this.addStep(pipeline, step);
    return pipeline;
  }

  private endOf(trunk: PipelineBuilder, steps: readonly Step[]): PipelineBuilder {
    if (this.pass.fragment.outlets.length === 1) return trunk;
    const end = trunk.fork(steps.some(({ kind }) => kind === 'filter'));
    for (const step of steps) this.addStep(end, step);
    return end;
  }

  private open(pipeline: PipelineBuilder, source: Source): void {
    if (source.kind === 'scan' && source.rowCount) readRowCount(pipeline, source, source.rowCount);
    else if (source.kind === 'scan') pipeline.scan = new TableScan(pipeline, source);
    else if (source.kind === 'values') readConstantRows(pipeline, source);
    else if (source.kind !== 'workingTable') this.storeOf(source.id).open(pipeline);
    else this.storeOf<RecursiveRows>(source.recursionId).openWorkingTable(pipeline, source);
  }

  private addStep(pipeline: PipelineBuilder, step: Step): void {
    switch (step.kind) {
      case 'joinFilter':
        addJoinFilter(pipeline, step, this.storeOf<HashMap>(step.join.id));
        return;
      case 'hashJoin':
        addProbe(pipeline, step, this.storeOf<HashMap>(step.id));
        if (givesOnlySmallSide(step)) return;
        break;
      case 'filter':
        addPredicates(pipeline, step.predicates);
        break;
      case 'project':
        for (const { column, expr } of step.assignments) pipeline.columns.define(column, expr);
        break;
      case 'series':
        addSeries(pipeline, step);
        break;
      case 'share':
        addShare(pipeline, step);
        break;
    }
    pipeline.countAs(step);
  }

  private storeOf<Kind extends Store>(operatorId: number): Kind {
    const store = this.decisions.decide((run) => run.storeOf(operatorId));
    return required(store, 'the store that a fragment reads') as Kind;
  }
}
