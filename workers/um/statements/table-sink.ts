import { BOOLEAN } from '../../../core/types/sql-type.ts';
import { valueAt } from '../../../core/vectors/read.ts';
import type { RowBatch } from '../../../core/vectors/vector.ts';
import type { ColumnDefinition } from '../../../planner/statement.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import { TableWriter } from '../../../storage/table-writer.ts';
import type { Services } from '../services.ts';
import type { Task } from '../task.ts';
import type { RowSink } from './sinks.ts';

/** Writes a query's rows as a new table version, after the rows of `base` if there is one. */
export class TableSink implements RowSink {
  rowCount = 0;
  /** The rows that are true in a column that follows the table's own. */
  markedRows = 0;
  private readonly width: number;
  private readonly services: Services;
  private readonly newWriter: () => TableWriter;
  private writer: TableWriter;

  constructor(services: Services, task: Task, columns: readonly ColumnDefinition[], base?: TableVersion) {
    this.services = services;
    this.width = columns.length;
    const checkpoint = (): Promise<void> => {
      services.heaps.makeRoom();
      return task.checkpoint();
    };
    this.newWriter = () => new TableWriter({ columns, budget: services.budget, base, checkpoint });
    this.writer = this.newWriter();
  }

  open(): void {}

  async write({ rowCount, columns }: RowBatch): Promise<void> {
    this.rowCount += rowCount;
    const marks = columns.at(this.width);
    for (let row = 0; marks && row < rowCount; row++) if (valueAt(marks, BOOLEAN, row)) this.markedRows++;
    await this.writer.append({ rowCount, columns: columns.slice(0, this.width) });
  }

  rewind(): boolean {
    this.abort();
    this.writer = this.newWriter();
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
