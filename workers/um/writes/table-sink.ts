import type { SurveyedBatch } from '../../../core/vectors/survey.ts';
import { SIZE_THRESHOLDS } from '../../../planner/physical/fast-paths.ts';
import { ShreddingWriter } from '../../../storage/shredding/shredding-writer.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import type { TableWriterOptions } from '../../../storage/table-writer.ts';
import { HeldBuffers } from '../../held-buffers.ts';
import type { Services } from '../services.ts';
import type { RowSink } from '../statements/sinks.ts';
import type { Task } from '../task.ts';

/** Between the steps of a write, idle heaps give way to the table, and other work gets its turn. */
export function storingCheckpoint({ heaps }: Services, task: Task): () => Promise<void> {
  return () => {
    heaps.makeRoom();
    return task.checkpoint();
  };
}

type WrittenTable = Omit<TableWriterOptions, 'budget' | 'checkpoint'>;

/** Undefined unless tests have switched shredding off, or forced it on. */
export function leastShreddedRowsOf({ disabled }: Services): number | undefined {
  if (disabled.has('shredding')) return Number.POSITIVE_INFINITY;
  return disabled.has(SIZE_THRESHOLDS) ? 1 : undefined;
}

export function newTableWriter(services: Services, task: Task, table: WrittenTable): ShreddingWriter {
  return new ShreddingWriter({
    ...table,
    budget: services.budget,
    checkpoint: storingCheckpoint(services, task),
    leastShreddedRows: leastShreddedRowsOf(services),
  });
}

/** Writes rows as a new table version. A query's rows must come through a `CompletingSink`. */
export class TableSink implements RowSink {
  readonly storesRows = true;
  rowCount = 0;
  private writer: ShreddingWriter;
  private held = new HeldBuffers();

  constructor(
    private readonly services: Services,
    private readonly task: Task,
    private readonly options: WrittenTable,
  ) {
    this.writer = this.newWriter();
  }

  open(): void {}

  async write(batch: SurveyedBatch): Promise<void> {
    this.rowCount += batch.rowCount;
    await this.writer.append(batch);
    this.held.add(batch, this.writer.heldRows);
  }

  rewind(): boolean {
    this.abort();
    this.writer = this.newWriter();
    this.held = new HeldBuffers();
    this.rowCount = 0;
    return true;
  }

  finish(): Promise<TableVersion> {
    return this.writer.finish(this.services.versions.newId());
  }

  /** Frees whatever was written, unless it was finished. */
  abort(): void {
    const { budget, reclaimer } = this.services;
    const before = budget.used('tables');
    this.writer.abort();
    reclaimer.noteGarbage('table', Math.max(0, before - budget.used('tables')));
  }

  private newWriter(): ShreddingWriter {
    return newTableWriter(this.services, this.task, this.options);
  }
}
