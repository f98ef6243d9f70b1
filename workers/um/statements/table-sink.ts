import type { ColumnDefinition } from '../../../core/columns.ts';
import { BOOLEAN } from '../../../core/types/sql-type.ts';
import { valueAt } from '../../../core/vectors/read.ts';
import type { SurveyedBatch } from '../../../core/vectors/survey.ts';
import type { ByteStrings, Vector } from '../../../core/vectors/vector.ts';
import { isSameAsBefore } from '../../../engine/execution/result-reader.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import { TableWriter } from '../../../storage/table-writer.ts';
import { HeldBuffers } from '../../held-buffers.ts';
import type { Services } from '../services.ts';
import type { Task } from '../task.ts';
import type { RowSink } from './sinks.ts';

/** Between the steps of a write, idle heaps give way to the table, and other work gets its turn. */
export function storingCheckpoint({ heaps }: Services, task: Task): () => Promise<void> {
  return () => {
    heaps.makeRoom();
    return task.checkpoint();
  };
}

/** Writes a query's rows as a new table version, after the rows of `base` if there is one. */
export class TableSink implements RowSink {
  readonly storesRows = true;
  rowCount = 0;
  /** The rows that are true in a column that follows the table's own. */
  markedRows = 0;
  private readonly width: number;
  private readonly services: Services;
  private readonly newWriter: () => TableWriter;
  private readonly dictionaries: ByteStrings[] = [];
  private writer: TableWriter;
  private held = new HeldBuffers();

  constructor(services: Services, task: Task, columns: readonly ColumnDefinition[], base?: TableVersion) {
    this.services = services;
    this.width = columns.length;
    const checkpoint = storingCheckpoint(services, task);
    this.newWriter = () => new TableWriter({ columns, budget: services.budget, base, checkpoint });
    this.writer = this.newWriter();
  }

  open(): void {}

  async write({ rowCount, columns: vectors, surveys }: SurveyedBatch): Promise<void> {
    this.rowCount += rowCount;
    const marks = vectors.at(this.width);
    for (let row = 0; marks && row < rowCount; row++) if (valueAt(marks, BOOLEAN, row)) this.markedRows++;
    const columns = vectors.slice(0, this.width).map((vector, index) => this.withDictionary(vector, index));
    await this.writer.append({ rowCount, columns, surveys });
    this.held.add({ rowCount, columns: vectors }, this.writer.heldRows);
  }

  /** Each thread sends a column's dictionary only once. Given the very same one, the writer looks no entry up again. */
  private withDictionary(vector: Vector, index: number): Vector {
    if (vector.layout !== 'dictionary') return vector;
    if (!isSameAsBefore(vector.dictionary)) this.dictionaries[index] = vector.dictionary;
    return { ...vector, dictionary: this.dictionaries[index] };
  }

  rewind(): boolean {
    this.abort();
    this.writer = this.newWriter();
    this.held = new HeldBuffers();
    this.rowCount = this.markedRows = 0;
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
    reclaimer.noteGarbage(Math.max(0, before - budget.used('tables')));
  }
}
