import { required } from '../../core/errors.ts';
import type { Decisions } from '../../core/variants.ts';
import type { FastPath } from '../../planner/physical/fast-paths.ts';
import type { Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import type { Operand } from '../../wasm/operand.ts';
import { type I32, type I64, i32 } from '../../wasm/scalars.ts';
import { IDENTITY } from '../runtime/heap.ts';
import { type ResultWork, type Segment, type SourceWork, type Stage, VECTOR } from '../runtime/work.ts';
import type { Field } from '../values/row-layout.ts';
import type { CompiledCode } from './compiled-code.ts';
import type { Columns } from './expressions/columns.ts';
import { newRow } from './expressions/compute.ts';
import type { Lane, Row } from './expressions/row.ts';
import type { Kernel } from './kernel.ts';
import { forEachStep, prefetch, prefetchFields, STEP_ROWS } from './prefetch.ts';
import type { Program } from './program.ts';
import type { Input, Late, Run } from './run.ts';
import { countRows, cutSegments } from './segments.ts';
import type { TableScan } from './table-scan.ts';

/** A row's place in the source's vector. */
export const ROW_LANE: Lane = { width: 2 };

/** The buffer of each lane. */
export type LaneBuffers = ReadonlyMap<Lane, number>;

/** No query gets through this many rows. */
export const MAX_ROWS = 2 ** 52;

/** With more code for each row than this, a processor does not get as far as the next row's cache misses by itself. */
const LONG_BODY_BYTES = 400;

/** A pipeline's rows in one run. */
export interface SourceRows {
  readonly count: number;
  readonly versionId?: number;
  cut(morselRows: number): { work: SourceWork; morselCount: number };
}

/** What all the stages of one pipeline share, across its outlets. */
export interface PipelineContext {
  readonly program: Program;
  readonly code: CompiledCode;
  readonly decisions: Decisions<Run>;
  readonly columns: Columns;
  readonly vectorRows: number;
  readonly vectorSlot: number;
  readonly disabled: ReadonlySet<string>;
  readonly allStages: Stage[];
  /** How rows find their entries in hash maps that are too large for the cache, and what the loop at hand reads of them. */
  readonly farEntries: Map<(row: Row) => I32, Field[]>;
  /** Which stage's rows are an operator's; -1 is the source. */
  readonly counted: { readonly operatorId: number; readonly stage: number }[];
}

/** What a row will read in a table too large for the cache: an address, and the links on from there. */
export interface Lookahead {
  addressOf(row: Row): I32;
  readonly links?: readonly number[];
}

type StageOptions = Partial<Pick<Stage, 'moreSlot' | 'optional'>> & { readonly into?: LaneBuffers };

/** Generates a pipeline stage by stage, and keeps track of what is known of the rows that have come so far. */
export class PipelineBuilder {
  readonly program: Program;
  readonly columns: Columns;
  readonly vectorRows: number;
  readonly stages: Stage[] = [];
  /** A bit for each row of the vector, as the last filter that worked by blocks left them. */
  readonly rowMask: number;
  source: Late<SourceRows> | undefined = undefined;
  /** Present while the rows are still a table's own, in its order. */
  scan: TableScan | undefined = undefined;
  /** Exact: no more rows than this come through. */
  rowsBound = 0;
  /** Estimates of the share of rows that each join filter lets through. */
  filterShares: Late<number>[] = [];
  /** Estimates of how many times each step multiplies the work that a source row causes. */
  readonly fanOuts: Input<number>[] = [];
  enough: number | undefined = undefined;
  result: Late<ResultWork> | undefined = undefined;
  private lanes: Map<Lane, number>;
  private depth = 0;
  /** What the row lane holds. When all the filters so far are optional, each may have been skipped. */
  private selection: 'nothing' | 'maybe rows' | 'rows' = 'nothing';
  private lastCounted = -1;

  constructor(readonly context: PipelineContext) {
    this.program = context.program;
    this.columns = context.columns;
    this.vectorRows = context.vectorRows;
    this.rowMask = this.program.buffer(Math.ceil(this.vectorRows / 8));
    this.lanes = new Map([[ROW_LANE, this.vectorBuffer(ROW_LANE.width)]]);
  }

  uses(path: FastPath): boolean {
    return !this.context.disabled.has(path);
  }

  decide<Answer>(ask: Late<Answer>): Answer {
    return this.context.decisions.decide(ask);
  }

  /** Rounded to a power of eight, so that it seldom changes from run to run. */
  roughFilterShare(): number {
    return this.decide((run) => {
      const share = this.filterShares.reduce((product, own) => product * own(run), 1);
      return 8 ** Math.round(Math.log2(Math.max(share, 1e-3)) / 3);
    });
  }

  /** Whether every row of the source's vector is still there, in its place. */
  get isWhole(): boolean {
    return this.selection === 'nothing';
  }

  /** Whether it may be so, because every filter so far is optional. */
  get mayBeWhole(): boolean {
    return this.selection !== 'rows';
  }

  get hasOnlyRowLane(): boolean {
    return this.lanes.size === 1;
  }

  get rowLane(): number {
    return required(this.lanes.get(ROW_LANE), 'the row lane');
  }

  vectorBuffer(bytesPerRow: number): number {
    return this.program.buffer(bytesPerRow * this.vectorRows);
  }

  readFrom(source: Late<SourceRows>, rowsBound: number): void {
    this.source = source;
    this.rowsBound = rowsBound;
  }

  /** Makes rows in the heap the source. The function that it returns gives a row's address. */
  readSegments(segmentsOf: Late<readonly Segment[]>, stride: number, rowsBound: number): (row: Row) => I32 {
    const baseSlot = this.program.slot(4);
    const source = (run: Run): SourceRows => {
      const segments = segmentsOf(run);
      return {
        count: countRows(segments),
        cut: (morselRows) => {
          const morsels = cutSegments(segments, stride, morselRows);
          return { work: { kind: 'rows', morsels, stride, baseSlot }, morselCount: morsels.length };
        },
      };
    };
    this.readFrom(source, rowsBound);
    return (row) => row.once(source, () => row.f.let(row.k.initial(baseSlot).add(row.lane(ROW_LANE).mul(stride))));
  }

  /** Reports the rows that come this far as an operator's. */
  countAs(operator: { readonly id: number }): void {
    this.context.counted.push({ operatorId: operator.id, stage: this.lastCounted });
  }

  /** Continues with the same rows towards another sink. To drop any, it needs lanes of its own. */
  fork(ownLanes: boolean): PipelineBuilder {
    const { lanes, depth, selection, lastCounted, rowsBound, filterShares } = this;
    const state = { lanes, depth, selection, lastCounted, rowsBound, filterShares };
    const fork: PipelineBuilder = Object.assign(new PipelineBuilder(this.context), state);
    if (!ownLanes) return fork;
    const into = fork.newLanes();
    const copy = (k: Kernel, count: I32): I32 => {
      fork.forEachRow(k, count, (row, index) => writeLanes(row, into, index));
      return count;
    };
    fork.addStage('fork', copy, { into });
    return fork;
  }

  /** Adds a stage whose kernel returns the number of rows that it passes on: in place, or in the lanes `into`. */
  addStage(label: string, generate: (k: Kernel, count: I32, resuming: I32) => I32, options: StageOptions = {}): void {
    const { into, moreSlot = 0, optional = false } = options;
    let scanBuffers: number[] = [];
    const kernel = this.program.kernel(label, 2, (k, count, resuming) => {
      const passed = generate(k, count, resuming);
      scanBuffers = [...k.scanBuffers];
      return passed;
    });
    const { depth, rowLane } = this;
    const stage = {
      index: this.context.allStages.length,
      kernel,
      scanBuffers,
      depth,
      rowLane,
      moreSlot,
      optional,
      deepens: !!into,
    };
    this.context.allStages.push(stage);
    this.stages.push(stage);
    if (!stage.optional) this.lastCounted = stage.index;
    if (!into) return;
    this.lanes = new Map(into);
    this.depth++;
    this.selection = 'rows';
  }

  /** Adds a stage that drops rows from the lanes. */
  addSelection(label: string, generate: (k: Kernel, count: I32, resuming: I32) => I32, options?: StageOptions): void {
    // Optional filters change places as they run, so even the first may be given another's selection.
    if (options?.optional && this.isWhole) this.selection = 'maybe rows';
    this.addStage(label, generate, options);
    this.selection = options?.optional && this.selection !== 'rows' ? 'maybe rows' : 'rows';
  }

  /** Adds a stage that keeps the rows for which the test gives 1, and does not branch on it. */
  addFilter(label: string, test: (row: Row) => I32, options?: StageOptions): void {
    this.addSelection(label, (k, count) => this.keepRows(k, count, test), options);
  }

  /** Adds a stage that passes on every row. */
  addVisit(label: string, visit: (row: Row, index: I32) => void): void {
    this.addStage(label, (k, count) => {
      this.forEachRow(k, count, visit);
      return count;
    });
  }

  /** Compacts the lanes to the rows that pass, and gives their number. `added` is a lane that the test sets. */
  keepRows(
    k: Kernel,
    count: I32,
    test: (row: Row, index: I32) => I32,
    added: LaneBuffers = new Map(),
    ahead?: Lookahead,
  ): I32 {
    const kept = k.f.variable(i32(0));
    const keep = (row: Row, index: I32): void => {
      const passes = k.f.let(test(row, index));
      writeLanes(row, this.lanes, kept);
      writeLanes(row, added, kept);
      k.f.increment(kept, passes);
    };
    this.forEachRow(k, count, keep, ahead);
    return kept;
  }

  forEachRow(k: Kernel, count: I32, body: (row: Row, index: I32) => void, ahead?: Lookahead): void {
    const rowAt = this.rowReader(k, count);
    const visit = (index: I32): void => {
      body(rowAt(index), index);
      k.endRow();
    };
    if (!ahead && this.context.farEntries.size === 0) {
      k.f.forRange(0, count, visit);
      return;
    }
    this.forEachStep(k, count, rowAt, (first, end) => {
      if (ahead) prefetch(k, first, end, (index) => ahead.addressOf(rowAt(index)), ahead.links);
      k.f.forRange(first, end, visit);
    });
  }

  /** Goes over the rows in steps, and reads ahead in the large hash maps whose entries the body reads. */
  forEachStep(k: Kernel, count: I32, rowAt: (index: I32) => Row, body: (first: I32, end: I32) => void): void {
    const { farEntries } = this.context;
    forEachStep(k, count, (first, end) => {
      for (const entryOf of farEntries.keys()) farEntries.set(entryOf, []);
      const start = k.f.codeBytes;
      body(first, end);
      // Only now is it known what the body reads, so the entries that are touched are those of the next step.
      if (k.f.codeBytes - start < LONG_BODY_BYTES) return;
      for (const [entryOf, fields] of farEntries) {
        if (fields.length === 0) continue;
        prefetchFields(k, end, k.f.let(end.add(STEP_ROWS).minU(count)), (index) => entryOf(rowAt(index)), fields);
      }
    });
  }

  /** Wraps the way to a row's entry in a large hash map, so that the loops that take it can read ahead. */
  readsFar(entryOf: (row: Row) => I32): (row: Row, field: Field) => I32 {
    const { farEntries } = this.context;
    farEntries.set(entryOf, []);
    return (row, field) => {
      farEntries.get(entryOf)?.push(field);
      return entryOf(row);
    };
  }

  /** Gives access to any of the `count` rows that a stage takes in. */
  rowReader(k: Kernel, count: I32): (index: I32) => Row {
    const { lanes, isWhole } = this;
    const selection: Variable<I32> | undefined =
      this.selection === 'maybe rows'
        ? k.f.hoist(
            count.eq(k.initial(this.context.vectorSlot + VECTOR.rows)).select(i32(IDENTITY), k.frame.add(this.rowLane)),
          )
        : undefined;
    return (index) =>
      newRow(k, this.columns, (lane) => {
        if (lane === ROW_LANE && isWhole) return index;
        if (lane === ROW_LANE && selection) return load.u16(selection.add(index.shl(1)));
        return readLane(k, lane, required(lanes.get(lane), 'a lane'), index);
      });
  }

  /** The row at a fixed distance from a place in a whole vector. */
  rowAfter(k: Kernel, place: I32, distance: number): Row {
    return newRow(k, this.columns, () => place.add(distance), { place, distance });
  }

  /** Buffers for a stage that writes its rows elsewhere, with more lanes. */
  newLanes(...added: Lane[]): LaneBuffers {
    return new Map([...this.lanes.keys(), ...added].map((lane) => [lane, this.vectorBuffer(lane.width)]));
  }

  /** From the next stage on, rows have this lane too. */
  addLane(lane: Lane, buffer: number): void {
    this.lanes = new Map([...this.lanes, [lane, buffer]]);
  }
}

function readLane(k: Kernel, { width }: Lane, buffer: number, index: I32): Operand {
  const address = k.frame.add(index.mul(width));
  return width === 2 ? load.u16(address, buffer) : width === 4 ? load.i32(address, buffer) : load.i64(address, buffer);
}

export function writeLanes(row: Row, lanes: LaneBuffers, index: I32): void {
  for (const [lane, buffer] of lanes) {
    row.f.storeNarrow(lane.width, row.k.frame.add(index.mul(lane.width)), row.lane<I32 | I64>(lane), buffer);
  }
}
