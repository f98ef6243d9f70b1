import { defaultRuleOf, drawFrom, type Sequence } from '../../core/table-rules.ts';
import { BIGINT } from '../../core/types/sql-type.ts';
import { forEachNull } from '../../core/vectors/bitmap.ts';
import { vectorOf } from '../../core/vectors/build.ts';
import { rangeOfIntegers } from '../../core/vectors/integers.ts';
import { overlay } from '../../core/vectors/overlay.ts';
import { rowCountOf } from '../../core/vectors/slice.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { convertVector } from '../../formats/convert.ts';
import type { NamedType } from '../../formats/source-batch.ts';
import type { LoadHost } from '../load-host.ts';

/** Gives the rows of one load what their source leaves out. */
export class Defaults {
  /** It draws from copies of the table's sequences, so that a load which fails or starts again has not moved them. */
  private readonly copies = new Map<Sequence, Sequence>();

  constructor(private readonly host: Pick<LoadHost, 'rules' | 'computeDefault'>) {}

  has(name: string): boolean {
    return defaultRuleOf(this.host.rules, name) !== undefined;
  }

  /** The default of a column that has one, for so many rows. */
  async make(column: NamedType, rowCount: number): Promise<Vector> {
    const { name, type } = column;
    const sequence = this.sequenceOf(name);
    if (!sequence) return this.host.computeDefault(column, rowCount);
    const vector = vectorOf(
      Array.from({ length: rowCount }, () => drawFrom(sequence, name)),
      BIGINT,
    );
    const placeOf = (): string => `The sequence of the column "${name}"`;
    return convertVector({ type: BIGINT, vector }, type, { placeOf, isInferred: false });
  }

  /** The source's own values, with the default in the rows that are not `given`. A sequence first moves past them. */
  async complete(column: NamedType, vector: Vector, given: Uint8Array | undefined): Promise<Vector> {
    if (!this.has(column.name)) return vector;
    const sequence = this.sequenceOf(column.name);
    const range = sequence && vector.layout === 'integer' ? rangeOfIntegers(vector) : undefined;
    if (sequence && range) {
      const { step, next } = sequence;
      if (step > 0n ? range.max >= next : range.min <= next) sequence.next = (step > 0n ? range.max : range.min) + step;
    }
    const rows: number[] = [];
    forEachNull(given, rowCountOf(vector), (row) => rows.push(row));
    return rows.length === 0 ? vector : overlay(vector, rows, await this.make(column, rows.length));
  }

  moveSequences(): void {
    for (const [sequence, { next }] of this.copies) sequence.next = next;
  }

  private sequenceOf(name: string): Sequence | undefined {
    const rule = defaultRuleOf(this.host.rules, name);
    if (!rule || !('sequence' in rule)) return undefined;
    if (!this.copies.has(rule.sequence)) this.copies.set(rule.sequence, { ...rule.sequence });
    return this.copies.get(rule.sequence);
  }
}
