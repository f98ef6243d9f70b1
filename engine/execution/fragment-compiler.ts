import { required } from '../../planner/errors.ts';
import type { Fragment, Pipeline, Sink, Source, Step } from '../../planner/physical/fragments.ts';
import { givesOnlySmallSide, type HashJoin } from '../../planner/physical/operators.ts';
import { Columns } from '../kernels/expressions/columns.ts';
import { PipelineBuilder, writeLanes } from '../kernels/pipeline-builder.ts';
import { Program } from '../kernels/program.ts';
import { addPredicates } from '../kernels/steps/filter.ts';
import { addJoinFilter } from '../kernels/steps/join-filter.ts';
import { addProbe } from '../kernels/steps/probe.ts';
import { addSeries } from '../kernels/steps/series.ts';
import { addShare } from '../kernels/steps/share.ts';
import { createAggregation } from '../kernels/stores/aggregation.ts';
import { HashMap } from '../kernels/stores/hash-map.ts';
import { RecursiveRows } from '../kernels/stores/recursive-rows.ts';
import { addResultWriter } from '../kernels/stores/result-writer.ts';
import { RowBuffer } from '../kernels/stores/row-buffer.ts';
import { SortedRows } from '../kernels/stores/sorted-rows.ts';
import { type Collector, type Store, shapeAcross } from '../kernels/stores/store.ts';
import { Dictionaries, TableScan } from '../kernels/table-scan.ts';
import { WindowRows } from '../kernels/windows/window-rows.ts';
import { Arena } from '../runtime/arena.ts';
import { MAX_VECTOR_ROWS } from '../runtime/heap.ts';
import type { CompiledPipeline } from './job-issuer.ts';
import type { Resources } from './resources.ts';

/** What a query has built so far, by operator id. */
export interface QueryState {
  readonly stores: Map<number, Store>;
  /** The share of the hash range that each split join or aggregate is working on. */
  readonly shares: Map<number, { readonly index: number; readonly count: number }>;
}

/** With more columns than this, full vectors of them would not fit the cache. */
const WIDE_COLUMNS = 48;

/**
 * Generates a fragment's kernels. That happens just before it runs, when the hash maps that it probes are complete,
 * so the code is fitted to their true sizes, key ranges and duplicates.
 */
export class FragmentCompiler {
  private readonly dictionaries: Dictionaries;
  private readonly sourcesCounted = new Set<Source>();

  constructor(
    private readonly resources: Resources,
    private readonly state: QueryState,
  ) {
    this.dictionaries = new Dictionaries(new Arena(resources.heap));
  }

  /** `passes` is how many times the fragment's pipelines will be compiled and run for one filling of its sinks. */
  compile(fragment: Fragment, pipelines: readonly Pipeline[], passes: number): CompiledPipeline[] {
    const { outlets } = fragment;
    const built = pipelines.map((pipeline) => {
      const trunk = this.startPipeline(pipeline, outlets[0].sink, pipelines.length < fragment.pipelines.length);
      const ends = pipeline.feedsSinks ? outlets.map(({ steps }) => this.endOf(trunk, steps, outlets.length > 1)) : [];
      return { trunk, ends };
    });
    const feeding = built.filter(({ ends }) => ends.length > 0);
    const collectorOf = (end: PipelineBuilder, outlet: number): Collector[] => {
      const { sink } = outlets[outlet];
      if (sink.kind === 'result') {
        addResultWriter(end, sink.columns);
        return [];
      }
      const inputs = (): PipelineBuilder[] => feeding.map(({ ends }) => ends[outlet]);
      const store = this.state.stores.get(sink.id) ?? this.createStore(sink, inputs(), passes);
      this.state.stores.set(sink.id, store);
      return [store.attach(end)];
    };
    return built.map(({ trunk, ends }) => ({
      trunk,
      outlets: ends.length > 1 ? ends : [],
      collectors: ends.flatMap(collectorOf),
    }));
  }

  private startPipeline({ source, steps }: Pipeline, sink: Sink, hasLaterSiblings: boolean): PipelineBuilder {
    const { heap, disabled, vectorSize = MAX_VECTOR_ROWS } = this.resources;
    const program = new Program(heap);
    const columnCount = Math.max(...[source, sink].map((end) => ('columns' in end ? end.columns.length : 0)));
    const pipeline = new PipelineBuilder({
      program,
      columns: new Columns(!disabled.has('dictionary-memos')),
      vectorRows: Math.min(vectorSize, columnCount > WIDE_COLUMNS ? MAX_VECTOR_ROWS / 8 : MAX_VECTOR_ROWS),
      rowCountSlot: program.slot(4),
      disabled,
      hasLaterSiblings,
      allStages: [],
      counted: [],
    });
    this.open(pipeline, source);
    // Shared rows have several readers, and count once.
    if (source.kind !== 'materialize' || !this.sourcesCounted.has(source)) pipeline.countAs(source);
    this.sourcesCounted.add(source);
    for (const step of steps) this.addStep(pipeline, step);
    return pipeline;
  }

  private endOf(trunk: PipelineBuilder, steps: readonly Step[], forks: boolean): PipelineBuilder {
    const end = forks ? trunk.fork() : trunk;
    if (steps.some(({ kind }) => kind === 'filter')) {
      const into = end.newLanes();
      const copy: Parameters<PipelineBuilder['addStage']>[1] = (k, count) => {
        end.forEachRow(k, count, (row, index) => writeLanes(row, into, index));
        return count;
      };
      end.addStage('fork', copy, { into });
    }
    for (const step of steps) this.addStep(end, step);
    return end;
  }

  private open(pipeline: PipelineBuilder, source: Source): void {
    switch (source.kind) {
      case 'scan':
        pipeline.scan = new TableScan(
          pipeline,
          source,
          this.resources.table(source.table.versionId),
          this.dictionaries,
        );
        return;
      case 'values':
        RowBuffer.ofValues(pipeline.program.arena, source).open(pipeline);
        return;
      case 'workingTable':
        this.storeOf<RecursiveRows>(source.recursionId).openWorkingTable(pipeline, source);
        return;
      default:
        this.storeOf(source.id).open(pipeline);
    }
  }

  private addStep(pipeline: PipelineBuilder, step: Step): void {
    switch (step.kind) {
      case 'joinFilter':
        addJoinFilter(pipeline, step, this.mapOf(step.join));
        return;
      case 'hashJoin':
        addProbe(pipeline, step, this.mapOf(step));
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
        addShare(pipeline, step, required(this.state.shares.get(step.of), 'a share'));
        break;
    }
    pipeline.countAs(step);
  }

  private createStore(
    sink: Exclude<Sink, { kind: 'result' }>,
    inputs: readonly PipelineBuilder[],
    passes: number,
  ): Store {
    const { heap } = this.resources;
    const arena = heap.arena(heap.newArenaId());
    switch (sink.kind) {
      case 'hashJoin':
        return new HashMap(arena, sink, inputs);
      case 'aggregate':
        return createAggregation(arena, sink, inputs, passes);
      case 'sort':
        return new SortedRows(arena, sink, inputs);
      case 'window':
        return new WindowRows(arena, sink, inputs);
      case 'recursion':
        return new RecursiveRows(arena, sink);
      case 'limit':
      case 'materialize': {
        const shapes = sink.columns.map((column) => shapeAcross(inputs, column));
        return new RowBuffer(arena, sink.columns, shapes, {
          ordered: true,
          slice: 'slice' in sink ? sink.slice : undefined,
        });
      }
    }
  }

  private mapOf(join: HashJoin): HashMap {
    return this.storeOf<HashMap>(join.id);
  }

  private storeOf<Kind extends Store>(operatorId: number): Kind {
    return required(this.state.stores.get(operatorId), 'the store that a fragment reads') as Kind;
  }
}
