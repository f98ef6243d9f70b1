import { INTEGER } from '../../../core/types/sql-type.ts';
import { bytesOf, entryOf } from '../../../core/vectors/read.ts';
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

const ranks = new WeakMap<Dictionary, Uint8Array>();

/** A sort key of dictionary text, as the place of each string in the sorted dictionary: a few bits, and no bytes. */
export class RankedText {
  /** Holds the rank. No column of a plan has a negative id. */
  readonly column: Column;
  readonly shape: Shape;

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
    return dictionary && dictionary.size <= MAX_RANKED_ENTRIES ? new RankedText(column, shape, dictionary) : undefined;
  }

  provide(columns: Columns): void {
    columns.provide(this.column, {
      shape: this.shape,
      read: (row) => {
        const { datum, isNull } = evaluateAs(row, this.text, this.coded);
        const table = row.k.constantBytes((run) => ranksOf(run, this.dictionary));
        const rank = load.u16(table.add(asForm('int', datum).value.toI32().shl(1)));
        return { datum: intDatum(row.f.let(rank.toI64U())), isNull };
      },
    });
  }
}

function ranksOf(run: Run, dictionary: Dictionary): Uint8Array {
  const known = ranks.get(dictionary);
  if (known) return known;
  const strings = readDictionary(run.table(dictionary.versionId).slabs, dictionary);
  const entries = Array.from({ length: dictionary.size }, (_, code) => ({ code, bytes: entryOf(strings, code) }));
  const byCode = new Uint16Array(dictionary.size);
  for (const [rank, { code }] of entries.sort((a, b) => Buffer.compare(a.bytes, b.bytes)).entries())
    byCode[code] = rank;
  ranks.set(dictionary, bytesOf(byCode));
  return bytesOf(byCode);
}
