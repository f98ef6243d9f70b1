import { QuoinError } from '../../../core/errors.ts';
import { BOOLEAN } from '../../../core/types/sql-type.ts';
import { numbersFromIntegers } from '../../../core/vectors/integers.ts';
import type { VectorOf } from '../../../core/vectors/read.ts';
import { isValid, valueAt } from '../../../core/vectors/read.ts';
import { sliceVector, takeRows } from '../../../core/vectors/slice.ts';
import type { SurveyedBatch } from '../../../core/vectors/survey.ts';
import type { RowBatch } from '../../../core/vectors/vector.ts';
import type { ChangeStep } from '../../../planner/write-plan.ts';
import { Removal } from '../../../storage/removal.ts';
import { NO_ROW } from '../../../storage/row-ids.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import type { RowSink } from '../statements/sinks.ts';
import type { StatementRun } from '../statements/statement-run.ts';
import type { TableEdit } from './table-edit.ts';
import { TableSink } from './table-sink.ts';

/** Takes the rows of a change step's source, and makes the table's next version of them. */
export class ChangeSink {
  /** The rows that had an effect. */
  affectedRows = 0;
  private removal: Removal | undefined;
  private deletion: Removal | undefined;
  private replaced: Float64Array[] = [];
  private table: TableSink;

  /** `isReferred` says that a foreign key refers to the table. */
  constructor(
    private readonly run: StatementRun,
    private readonly step: ChangeStep,
    private readonly base: TableVersion,
    private readonly options: {
      readonly isReferred: boolean;
      readonly keepsRowIds: boolean;
      readonly returned?: RowSink;
    },
  ) {
    this.table = this.start();
  }

  async write(batch: SurveyedBatch): Promise<void> {
    const { step, base } = this;
    const { effective, stored } = this.removeOldRows(batch);
    this.affectedRows += effective?.length ?? batch.rowCount;
    if (step.returned) await this.options.returned?.write(pick(batch, step.returned.places, effective));
    if (step.hasValues && stored?.length !== 0) await this.table.write(pick(batch, [...base.columns.keys()], stored));
  }

  rewind(): boolean {
    this.abort();
    this.options.returned?.rewind();
    this.table = this.start();
    return true;
  }

  /** Undefined if nothing has changed. */
  async finish(): Promise<TableEdit | undefined> {
    if (this.affectedRows === 0) return undefined;
    const { removal, deletion, replaced, step, table } = this;
    const { inserts, assigned } = step;
    return { version: await table.finish(), removal, addedRows: table.rowCount, inserts, assigned, deletion, replaced };
  }

  /** Frees whatever was written, unless it was finished. */
  abort(): void {
    this.table.abort();
  }

  private start(): TableSink {
    const { base, run } = this;
    const { isReferred, keepsRowIds } = this.options;
    this.removal = this.step.rowId === undefined ? undefined : new Removal(base);
    this.deletion = this.removal && isReferred ? new Removal(base) : undefined;
    this.replaced = [];
    this.affectedRows = 0;
    return new TableSink(run.services, run.task, { columns: base.columns, base, removal: this.removal, keepsRowIds });
  }

  /** Gives the rows that have an effect, and those whose values are to be stored. Undefined means all. */
  private removeOldRows({ rowCount, columns }: RowBatch): { effective?: number[]; stored?: number[] } {
    const { removal, deletion, step } = this;
    if (!removal || step.rowId === undefined) return {};
    const rowIds = columns[step.rowId] as VectorOf<'integer'>;
    const ids = numbersFromIntegers(sliceVector(rowIds, 0, rowCount) as VectorOf<'integer'>);
    const [effective, stored]: number[][] = [[], []];
    for (let row = 0; row < rowCount; row++) {
      if (!isValid(rowIds.validity, row)) ids[row] = NO_ROW;
      else if (!removal.add(ids[row])) {
        if (step.refusesRepeats) throw repeatedChange(step.refusesRepeats);
        continue;
      }
      effective.push(row);
      const isDeleted =
        !step.hasValues || (step.isDeleted !== undefined && valueAt(columns[step.isDeleted], BOOLEAN, row));
      if (isDeleted) deletion?.add(ids[row]);
      else stored.push(row);
    }
    if (deletion && stored.length > 0) this.replaced.push(Float64Array.from(stored, (row) => ids[row]));
    return { effective, stored };
  }
}

export function repeatedChange(command: NonNullable<ChangeStep['refusesRepeats']>): QuoinError {
  const advice =
    command === 'MERGE' ? 'No two rows of its source may match one row.' : 'No two of its new rows may have one key.';
  return new QuoinError('cardinality_violation', `${command} cannot change a row twice. ${advice}`);
}

/** Some columns of some rows. */
function pick(batch: SurveyedBatch, places: readonly number[], rows: readonly number[] | undefined): SurveyedBatch {
  const { rowCount, columns, surveys } = batch;
  if (!rows || rows.length === rowCount) {
    return {
      rowCount,
      columns: places.map((place) => columns[place]),
      surveys: surveys && places.map((place) => surveys[place]),
    };
  }
  const taken = Int32Array.from(rows);
  return { rowCount: rows.length, columns: places.map((place) => takeRows(columns[place], taken)) };
}
