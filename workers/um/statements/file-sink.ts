import type { RowBatch } from '../../../core/vectors/vector.ts';
import { saveResult } from '../../load/save.ts';
import type { ResultColumn } from '../../protocol.ts';
import { Wakeup } from '../../wakeup.ts';
import type { Task } from '../task.ts';
import type { RowSink } from './sinks.ts';

/** Hands a query's rows, one batch at a time, to the writer of a file. */
export class FileSink implements RowSink {
  readonly isFinal = true;
  private readonly task: Task;
  private readonly path: string;
  private readonly escapeFormulas: boolean | undefined;
  private readonly changes = new Wakeup();
  private saving: Promise<{ rowCount: number }> | undefined;
  private offered: RowBatch | undefined;
  private hasWritten = false;
  private ended = false;
  private failure: { readonly error: unknown } | undefined;

  constructor(task: Task, path: string, escapeFormulas: boolean | undefined) {
    this.task = task;
    this.path = path;
    this.escapeFormulas = escapeFormulas;
  }

  open(columns: readonly ResultColumn[]): void {
    if (this.saving) return;
    this.saving = saveResult(this.path, columns, this.batches(), { escapeFormulas: this.escapeFormulas });
    this.saving.catch((error: unknown) => this.fail(error));
  }

  async write(batch: RowBatch): Promise<void> {
    this.hasWritten = true;
    this.offered = batch;
    this.changes.notify();
    while (this.offered && !this.failure) await this.changes.next();
    if (this.failure) throw this.failure.error;
  }

  rewind(): boolean {
    return !this.hasWritten;
  }

  /** Completes the file. Gives undefined if no statement had rows to save. */
  async finish(): Promise<{ rowCount: number } | undefined> {
    this.ended = true;
    this.changes.notify();
    return this.saving;
  }

  /** Resolves when the partial file is gone. */
  async abandon(error: unknown): Promise<void> {
    this.fail(error);
    await Promise.allSettled([this.saving]);
  }

  private fail(error: unknown): void {
    this.failure ??= { error };
    this.changes.notify();
  }

  private async *batches(): AsyncGenerator<RowBatch> {
    while (this.offered || !this.ended || this.failure) {
      if (this.failure) throw this.failure.error;
      const batch = this.offered;
      if (batch) {
        this.offered = undefined;
        this.changes.notify();
        yield batch;
        await this.task.checkpoint();
      } else {
        await this.changes.next();
      }
    }
    this.task.commit();
  }
}
