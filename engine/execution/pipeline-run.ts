import { required } from '../../core/errors.ts';
import type { TableRows } from '../../storage/table-version.ts';
import { COUNTERS, type PipelineWork, type Stage, type ThreadOutput, VECTOR } from '../runtime/work.ts';
import type { Frame, KernelFunction } from './frame.ts';
import type { JobRun, ResultPiece } from './job.ts';
import { mustTake, takeBatch, takeBatchToStore } from './result-reader.ts';
import { PartitionsReader, RoundsReader, RowsReader, type SourceReader } from './source-readers.ts';
import { TableReader } from './table-reader.ts';

/** A join filter that lets more than this share through costs more than it saves. */
const USEFUL_PASS_RATE = 0.8;
/** Join filters are judged this often, and a skipped one is tried again on the vector before. */
const VECTORS_PER_REVIEW = 16;

interface RunningStage {
  readonly spec: Stage;
  readonly kernel: KernelFunction;
  skipped: boolean;
  /** Since the last review. */
  recentIn: number;
  recentOut: number;
  rowsOut: number;
  ms: number;
}

/** Rows that wait to go through a chain of stages, from `position` on. */
interface Pending {
  readonly chain: readonly RunningStage[];
  readonly position: number;
  readonly count: number;
  readonly resuming: 0 | 1;
  /** What waits behind it. */
  readonly next: Pending | undefined;
}

/** Claims morsels, and takes each vector through the stages. It can stop between any two trips through them. */
export class PipelineRun implements JobRun {
  pendingBytes = 0;
  private readonly reader: SourceReader;
  private readonly trunk: RunningStage[];
  /** The trunk's join filters, in its order. */
  private readonly filters: RunningStage[];
  private readonly outlets: readonly RunningStage[][];
  private pending: Pending | undefined = undefined;
  private readonly fillings: number[];
  private results: ResultPiece[] = [];
  private hasGivenRows = false;
  private morsel = -1;
  private morselIsOpen = false;
  private vectors = 0;
  private sourceRows = 0;
  private sunkRows = 0;
  private sunkRowsReported = 0;
  private copyMs = 0;

  constructor(
    private readonly work: PipelineWork,
    private readonly morselCount: number,
    private readonly frame: Frame,
    table: TableRows | undefined,
  ) {
    const { source, vectorRows } = work;
    if (source.kind === 'table') this.reader = new TableReader(source, required(table, 'a table'), frame, vectorRows);
    else if (source.kind !== 'rows') this.reader = new PartitionsReader(source, frame, vectorRows);
    else if (source.chainsBelow === undefined) this.reader = new RowsReader(source, frame, vectorRows);
    else this.reader = new RoundsReader(source, source.chainsBelow, work.frame.regions, frame, vectorRows);
    const start = (spec: Stage): RunningStage => {
      return { spec, kernel: frame.kernel(spec.kernel), skipped: false, recentIn: 0, recentOut: 0, rowsOut: 0, ms: 0 };
    };
    // Once optimized, `map` makes another kind of array, which would cost the loops below their own optimized code.
    this.trunk = Array.from(work.stages, start);
    this.filters = this.trunk.filter(({ spec }) => spec.optional);
    this.outlets = Array.from(work.outlets, (stages) => Array.from(stages, start));
    this.fillings = new Array<number>(this.trunk.length + 2).fill(0);
  }

  get lowestOpenMorsel(): number {
    return this.morsel >= this.morselCount
      ? Number.POSITIVE_INFINITY
      : this.morselIsOpen
        ? this.morsel
        : this.morsel + 1;
  }

  advance(shouldPause: () => boolean): boolean {
    return this.frame.run(() => {
      do {
        const first = this.pending ?? this.nextVector();
        if (!first) return true;
        this.pending = first.next;
        this.push(first);
      } while (!shouldPause());
      return false;
    });
  }

  takeResults(): ResultPiece[] {
    const { results } = this;
    this.results = [];
    this.pendingBytes = 0;
    return results;
  }

  output(): ThreadOutput {
    const all = this.work.timed ? [...this.trunk, ...this.outlets.flat()] : [];
    const stages = all.sort((a, b) => a.spec.index - b.spec.index);
    const { frame, sourceRows, copyMs } = this;
    const [rows, kernelMs] = [stages.map(({ rowsOut }) => rowsOut), stages.map(({ ms }) => ms)];
    return {
      frame: frame.address,
      segments: frame.segments(),
      sourceRows,
      sinkRows: Math.max(this.sunkRows, this.trunk.at(-1)?.recentIn ?? 0),
      rows,
      kernelMs,
      copyMs,
      busyMs: frame.busyMs,
    };
  }

  private nextVector(): Pending | undefined {
    const { work, reader } = this;
    for (;;) {
      if (this.morselIsOpen) {
        const count = this.sunkRows >= (work.enough ?? Number.POSITIVE_INFINITY) ? 0 : reader.nextVector();
        if (count > 0) {
          this.frame.setSlot(work.vectorSlot + VECTOR.rows, count);
          this.frame.setSlot(work.vectorSlot + VECTOR.masked, 0);
          this.sourceRows += count;
          this.reviewJoinFilters();
          return { chain: this.trunk, position: 0, count, resuming: 0, next: undefined };
        }
        this.closeMorsel();
      }
      this.morsel = this.claimMorsel();
      if (this.morsel >= this.morselCount) {
        this.flushResult(Number.POSITIVE_INFINITY);
        return undefined;
      }
      this.morselIsOpen = true;
      const start = work.timed ? performance.now() : 0;
      reader.open(this.morsel);
      if (work.timed) this.copyMs += performance.now() - start;
    }
  }

  /** Morsels are claimed in order, so once enough rows are in, the first of them all are among them. */
  private claimMorsel(): number {
    const { view, counters } = this.frame.heap;
    const { enough, counters: address } = this.work;
    if (enough !== undefined) {
      const more = Math.min(this.sunkRows - this.sunkRowsReported, 2 ** 24);
      this.sunkRowsReported = this.sunkRows;
      Atomics.add(counters, (address + COUNTERS.done) / 4, more);
      if (this.sunkRows >= enough || view.getUint32(address + COUNTERS.done, true) >= enough) return this.morselCount;
    }
    return Atomics.add(counters, (address + COUNTERS.claimed) / 4, 1);
  }

  private closeMorsel(): void {
    if (!this.work.result?.isExchanged) this.flushResult(Number.POSITIVE_INFINITY);
    this.frame.endMorsel(this.morsel);
    this.morselIsOpen = false;
  }

  private push({ chain, position: first, count: firstCount, resuming: firstResuming }: Pending): void {
    const { frame, work } = this;
    let count = firstCount;
    for (let position = first; position < chain.length && count > 0; position++) {
      const stage = chain[position];
      if (stage.skipped) continue;
      if (position === chain.length - 1) this.flushResult(count);
      const passed = this.call(stage, count, position === first ? firstResuming : 0);
      const { moreSlot, deepens, depth } = stage.spec;
      if (moreSlot !== 0 && frame.slot(moreSlot) !== 0) this.defer(chain, position, count, 1);
      if (deepens) this.fillings[depth + 1]++;
      stage.recentIn += count;
      stage.recentOut += passed;
      stage.rowsOut += passed;
      count = passed;
    }
    if (chain !== this.trunk || count === 0) return;
    for (const outlet of this.outlets) this.defer(outlet, 0, count, 0);
    this.sunkRows += count;
    if (work.enough !== undefined && this.sunkRows >= work.enough) this.pending = undefined;
  }

  private defer(chain: readonly RunningStage[], position: number, count: number, resuming: 0 | 1): void {
    this.pending = { chain, position, count, resuming, next: this.pending };
  }

  private call(stage: RunningStage, count: number, resuming: number): number {
    const { timed } = this.work;
    const start = timed ? performance.now() : 0;
    this.reader.fetch?.(stage.spec, count, this.fillings);
    const fetched = timed ? performance.now() : 0;
    const passed = stage.kernel(this.frame.address, count, resuming);
    if (timed) {
      this.copyMs += fetched - start;
      stage.ms += performance.now() - fetched;
    }
    return passed;
  }

  /** Hands over the rows written so far, unless there is room for `more`. */
  private flushResult(more: number): void {
    const { result } = this.work;
    if (!result || !mustTake(this.frame, result, more)) return;
    const { batch, bytes } = result.isStored
      ? takeBatchToStore(this.frame, result, !this.hasGivenRows)
      : takeBatch(this.frame, result);
    this.hasGivenRows = true;
    this.results.push({ morsel: this.morsel, batch });
    this.pendingBytes += bytes;
  }

  /** Puts the join filters that drop the most first, and skips those that drop too little. */
  private reviewJoinFilters(): void {
    const { filters } = this;
    const phase = this.vectors++ % VECTORS_PER_REVIEW;
    if (phase === 0) for (const filter of filters) filter.skipped = false;
    if (phase !== 1 || filters.length === 0) return;
    const first = this.trunk.indexOf(filters[0]);
    filters.sort((a, b) => passRate(a) - passRate(b));
    for (const [place, filter] of filters.entries()) {
      this.trunk[first + place] = filter;
      filter.skipped = passRate(filter) > USEFUL_PASS_RATE;
      filter.recentIn = filter.recentOut = 0;
    }
  }
}

function passRate({ recentIn, recentOut }: RunningStage): number {
  return recentIn > 0 ? recentOut / recentIn : 0.5;
}
