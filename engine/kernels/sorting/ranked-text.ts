import { isCollated } from '../../../core/types/collation.ts';
import { INTEGER } from '../../../core/types/sql-type.ts';
import { bytesOf, entryOf } from '../../../core/vectors/read.ts';
import type { ByteStrings } from '../../../core/vectors/vector.ts';
import type { Column } from '../../../planner/logical/expr.ts';
import { readDictionary } from '../../../storage/dictionary.ts';
import { load } from '../../../wasm/memory.ts';
import { asForm, intDatum } from '../../values/datum.ts';
import { type Dictionary, type Shape, storedRange } from '../../values/shape.ts';
import type { Columns } from '../expressions/columns.ts';
import { evaluateAs } from '../expressions/evaluate.ts';
import type { Run } from '../run.ts';

/** Sorting a larger dictionary would hold up the coordinator. */
const MAX_RANKED_ENTRIES = 4096;
const MAX_COPIED_BYTES = 256 * 1024;

/** A sort key of dictionary text, as the place of each string in the sorted dictionary: a few bits, and no bytes. */
export class RankedText {
  /** Holds the rank. No column of a plan has a negative id. */
  readonly column: Column;
  readonly shape: Shape;
  private readonly order = new DictionaryOrder();

  private constructor(
    readonly text: Column,
    private readonly coded: Shape,
    private readonly dictionary: Dictionary,
  ) {
    this.column = { ...text, id: ~text.id, type: INTEGER };
    this.shape = { type: INTEGER, range: storedRange(coded), nullable: coded.nullable };
  }

  static of(column: Column, shape: Shape): RankedText | undefined {
    const { dictionary } = shape;
    // Ranks follow the bytes. A collated value has a dictionary when it comes from an earlier stage of a cluster.
    return dictionary && dictionary.capacity <= MAX_RANKED_ENTRIES && !isCollated(column.type)
      ? new RankedText(column, shape, dictionary)
      : undefined;
  }

  provide(columns: Columns): void {
    columns.provide(this.column, {
      shape: this.shape,
      read: (row) => {
        const { datum, isNull } = evaluateAs(row, this.text, this.coded);
        const table = row.k.constantBytes((run) => this.ranksIn(run));
        const rank = load.u16(table.add(asForm('int', datum).value.toI32().shl(1)));
        return { datum: intDatum(row.f.let(rank.toI64U())), isNull };
      },
    });
  }

  private ranksIn(run: Run): Uint8Array {
    const { versionId, slabs } = run.table(this.dictionary.table);
    return this.order.ranksOf(versionId, () => readDictionary(slabs, run.entriesOf(this.dictionary)));
  }
}

/** The order of a dictionary's entries. An append only adds entries, which are then placed among the sorted ones. */
class DictionaryOrder {
  private versionId: number | undefined;
  private ranks: Uint8Array = new Uint8Array(0);
  private sortedCodes: number[] = [];
  /** A copy of the entries that are sorted, if they are few bytes. The originals would keep their table alive. */
  private known: ByteStrings | undefined;

  ranksOf(versionId: number, read: () => ByteStrings): Uint8Array {
    if (versionId === this.versionId) return this.ranks;
    const strings = read();
    const size = strings.offsets.length - 1;
    const sorted = this.known && startsWith(strings, this.known) ? this.sortedCodes : [];
    for (let code = sorted.length; code < size; code++) sorted.splice(placeOf(strings, sorted, code), 0, code);
    const byCode = new Uint16Array(size);
    for (let rank = 0; rank < size; rank++) byCode[sorted[rank]] = rank;
    const { offsets, values } = strings;
    this.known = values.length <= MAX_COPIED_BYTES ? { offsets: offsets.slice(), values: values.slice() } : undefined;
    this.versionId = versionId;
    this.sortedCodes = sorted;
    this.ranks = bytesOf(byCode);
    return this.ranks;
  }
}

function startsWith(strings: ByteStrings, first: ByteStrings): boolean {
  const begins = (whole: Uint8Array, part: Uint8Array): boolean =>
    Buffer.compare(whole.subarray(0, part.length), part) === 0;
  return begins(bytesOf(strings.offsets), bytesOf(first.offsets)) && begins(strings.values, first.values);
}

function placeOf(strings: ByteStrings, sorted: readonly number[], code: number): number {
  const entry = entryOf(strings, code);
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (Buffer.compare(entryOf(strings, sorted[middle]), entry) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
