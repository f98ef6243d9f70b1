import type { ColumnDefinition } from '../../core/columns.ts';
import { bufferOf, codesOf, entryOf, isValid, type VectorOf } from '../../core/vectors/read.ts';
import { rowCountOf, takeRows } from '../../core/vectors/slice.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { ColumnWriter } from '../column-writer.ts';
import { footprintOfAll } from '../new-chunk.ts';
import { liveCountOf } from '../row-ids.ts';
import { placesByBatch } from '../sample.ts';
import type { StoredColumn } from '../table-version.ts';
import { TableWriter } from '../table-writer.ts';
import { withChunks } from '../uniform.ts';

/** A table's writer that can compute columns from the rows that it has, and drop them again. */
export class DerivingWriter extends TableWriter {
  private isRearranged = false;

  /** Adds columns, whose rows so far `derive` makes from those of another, a slice at a time. */
  protected async deriveColumns(
    definitions: readonly ColumnDefinition[],
    source: number,
    derive: (rows: Vector) => readonly Vector[],
  ): Promise<void> {
    const { slabs, batches } = this;
    const added = definitions.map((definition) => new ColumnWriter(slabs, definition));
    for (const [place, batch] of batches.entries()) {
      const vectors = derive(this.columns[source].read(batch.chunks[source], batch.rowCount));
      await this.checkpoint();
      const fresh = added.map((column, index) => column.newChunk([column.add(vectors[index])]));
      slabs.makeRoom(footprintOfAll(fresh));
      batches[place] = withChunks(batch, [...batch.chunks, ...fresh.map((chunk) => chunk.writeTo(slabs))]);
      await this.checkpoint();
    }
    const held = this.pending[source].map(({ vector }) => derive(vector));
    this.pending.push(...added.map((column, index) => held.map((vectors) => column.add(vectors[index]))));
    this.columns.push(...added);
  }

  /** Keeps only the columns at these places, in this order. */
  protected keepColumns(places: readonly number[]): void {
    const kept = <T>(items: readonly T[]): T[] => places.map((place) => items[place]);
    this.columns.splice(0, this.columns.length, ...kept(this.columns));
    this.pending.splice(0, this.pending.length, ...kept(this.pending));
    for (const [place, batch] of this.batches.entries()) this.batches[place] = withChunks(batch, kept(batch.chunks));
    this.isRearranged = true;
  }

  /** The values that are not NULL in about `count` rows, spread over those that will remain. */
  protected someStrings(index: number, count: number): Buffer[] {
    const batches = this.batches.map((batch, place) => ({
      ...batch,
      live: this.removal?.remaining.get(place) ?? batch.live,
    }));
    const held = this.pending[index].map(({ vector }) => ({ vector, rowCount: rowCountOf(vector) }));
    const parts = [...batches, ...held];
    const rowCount = parts.reduce((sum, part) => sum + liveCountOf(part), 0);
    return placesByBatch(parts, rowCount, Math.min(count, rowCount)).flatMap(({ batch, places }) =>
      stringsIn(
        'vector' in batch
          ? takeRows(batch.vector, places)
          : this.columns[index].read(batch.chunks[index], batch.rowCount, places),
      ),
    );
  }

  protected override canKeepSample(columns: readonly StoredColumn[]): boolean {
    return !this.isRearranged && super.canKeepSample(columns);
  }
}

function stringsIn(rows: Vector): Buffer[] {
  const vector = rows as VectorOf<'bytes' | 'dictionary'>;
  const [entries, codes] = vector.layout === 'bytes' ? [vector] : [vector.dictionary, codesOf(vector)];
  const valid = [...new Array(rowCountOf(vector)).keys()].filter((row) => isValid(vector.validity, row));
  return valid.map((row) => bufferOf(entryOf(entries, codes?.[row] ?? row)));
}
