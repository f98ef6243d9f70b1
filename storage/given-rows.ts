import type { ColumnDefinition } from '../core/columns.ts';
import { unknownColumn } from '../core/columns.ts';
import type { MemoryBudget } from '../core/memory-budget.ts';
import type { SqlType } from '../core/types/sql-type.ts';
import { isBytes, isFloat } from '../core/types/sql-type.ts';
import { rangeOfType } from '../core/types/value.ts';
import { widthOf } from '../core/vectors/build.ts';
import { rangeOfIntegers, resizeIntegers } from '../core/vectors/integers.ts';
import { longestStringOf } from '../core/vectors/longest-string.ts';
import { bytesOf, floatsOf } from '../core/vectors/read.ts';
import { sliceVector } from '../core/vectors/slice.ts';
import { surveyVector } from '../core/vectors/survey.ts';
import type { RowBatch, Vector } from '../core/vectors/vector.ts';
import { LOOSE_BYTES } from '../core/vectors/vector.ts';
import { footprintOfAll, NewChunk } from './new-chunk.ts';
import { standingAlone } from './read-rows.ts';
import { Slabs } from './slabs.ts';
import type { Encoding, StoredBatch, TableVersion } from './table-version.ts';
import { MAX_BATCH_ROWS, newBatchId } from './table-version.ts';
import { uniformBatch } from './uniform.ts';

/**
 * Holds rows that last for one statement, such as those that it returns. They are stored at their types' full widths,
 * with no fact but those that the types imply, so that the code which scans them serves every run.
 */
export class GivenRows {
  rowCount = 0;
  private readonly slabs: Slabs;
  private readonly batches: StoredBatch[] = [];
  private readonly longestBytes: number[];

  constructor(
    private readonly columns: readonly Pick<ColumnDefinition, 'name' | 'type'>[],
    budget: MemoryBudget,
  ) {
    this.slabs = new Slabs(budget);
    this.longestBytes = columns.map(() => 0);
  }

  /** Copies the rows. */
  add({ rowCount, columns }: RowBatch): void {
    for (let start = 0; start < rowCount; start += MAX_BATCH_ROWS) {
      const count = Math.min(MAX_BATCH_ROWS, rowCount - start);
      const vectors = this.columns.map(({ type }, index) => widened(sliceVector(columns[index], start, count), type));
      const fresh = vectors.map((vector, index) => {
        if (vector.layout === 'bytes') {
          this.longestBytes[index] = Math.max(this.longestBytes[index], longestStringOf(vector));
        }
        return new NewChunk([vector], vector.layout === 'integer' ? rangeOfIntegers(vector) : undefined);
      });
      if (fresh.length > 0) this.slabs.makeRoom(footprintOfAll(fresh));
      const chunks = fresh.map((chunk) => chunk.writeTo(this.slabs));
      this.batches.push(uniformBatch(newBatchId(), count, chunks));
      this.rowCount += count;
    }
  }

  /** From then on the slabs are the caller's to release from the budget. */
  finish(versionId: number): TableVersion {
    const { rowCount, batches } = this;
    const columns = this.columns.map(({ name, type }, index) => ({
      ...unknownColumn(name, type, rowCount),
      longestBytes: this.longestBytes[index],
      range: rangeOfType(type),
      encoding: widestEncoding(type),
    }));
    const churn = { sinceSample: 0, sinceCount: 0 };
    return { versionId, rowCount, deadRows: 0, churn, columns, slabs: this.slabs.handOver(), batches, sample: [] };
  }

  /** Gives back what it took. It does nothing after `finish`. */
  abort(): void {
    this.slabs.abandon();
  }
}

function widestEncoding(type: SqlType): Encoding {
  if (isBytes(type)) return { layout: 'bytes' };
  if (isFloat(type)) return { layout: 'float', width: 8 };
  if (type.kind === 'numeric') return { layout: 'numeric', width: LOOSE_BYTES };
  return type.kind === 'interval' ? { layout: 'interval' } : { layout: 'integer', width: widthOf(rangeOfType(type)) };
}

function widened(slice: Vector, type: SqlType): Vector {
  // A survey clears what NULL rows hold.
  const vector = standingAlone(slice.validity ? surveyVector(slice).vector : slice);
  if (vector.layout === 'integer') return resizeIntegers(vector, widthOf(rangeOfType(type)));
  if (vector.layout !== 'float' || vector.width === 8) return vector;
  return { ...vector, width: 8, values: bytesOf(new Float64Array(floatsOf(vector))) };
}
