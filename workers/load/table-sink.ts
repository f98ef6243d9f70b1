import { QuoinError } from '../../core/errors.ts';
import { checkLimit, LIMITS } from '../../core/limits.ts';
import { foldCase, NameIndex, nearestName, suggestName } from '../../core/names.ts';
import { NULL, type SqlType, sameType, typeName } from '../../core/types/sql-type.ts';
import { forEachNull } from '../../core/vectors/bitmap.ts';
import { nullVector } from '../../core/vectors/build.ts';
import { buffersOf } from '../../core/vectors/slice.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { convertVector, widerType } from '../../formats/convert.ts';
import {
  inputError,
  LOAD_LIMITS,
  type NamedType,
  type SourceBatch,
  type SourceColumn,
} from '../../formats/source-batch.ts';
import type { TableVersion } from '../../storage/table-version.ts';
import { TableWriter } from '../../storage/table-writer.ts';
import type { LoadHost } from '../load-host.ts';
import { freeBuffers } from './free-buffers.ts';

/** What the user's options say about columns. */
export interface ColumnChoices {
  readonly schema: readonly NamedType[];
  readonly columns?: readonly string[];
}

interface Target {
  readonly name: string;
  type: SqlType;
  /** Its type comes from `schema` or the table appended to, and not from the data. */
  readonly isDeclared: boolean;
  /** How many rows of the source had it. Undefined until a batch does. */
  suppliedRows?: number;
}

/** Lines up a source's batches with a table's columns by name, settles their types, and writes them. */
export class TableSink {
  rowCount = 0;
  readonly notes = new Set<string>();
  private readonly host: LoadHost;
  private readonly choices: ColumnChoices;
  /** The names in `columns`, with their case folded. */
  private readonly wanted?: ReadonlySet<string>;
  private readonly schema: NameIndex<NamedType>;
  private readonly targets: Target[];
  /** The columns that exist before any row does. If there are some, the source may bring no others. */
  private readonly fixed?: NameIndex<Target>;
  private readonly bySourceName = new Map<string, Target>();
  private readonly writer: TableWriter;
  /** The buffers of the batches that the writer has yet to store. */
  private readonly held: { readonly endRow: number; readonly buffers: ArrayBuffer[] }[] = [];

  constructor(choices: ColumnChoices, host: LoadHost) {
    const { base, budget } = host;
    this.host = host;
    this.choices = choices;
    this.wanted = choices.columns && new Set(choices.columns.map(foldCase));
    this.schema = new NameIndex(choices.schema);
    this.targets = base
      ? base.columns.map(({ name, type }) => ({ name, type, isDeclared: type.kind !== 'null' }))
      : (choices.columns ?? []).map((name) => this.newTarget(name));
    this.fixed = base || choices.columns ? new NameIndex(this.targets) : undefined;
    const columns = base?.columns ?? this.targets.map(({ name, type }) => ({ name, type, notNull: false }));
    this.writer = new TableWriter({ columns, budget, base, checkpoint: () => host.checkpoint() });
    for (const { name, type } of base ? choices.schema : []) {
      const target = find(this.fixed, name);
      if (!target?.isDeclared || sameType(target.type, type)) continue;
      throw inputError(
        `The schema makes "${name}" ${typeName(type)}, but the table has it as ${typeName(target.type)}.`,
      );
    }
  }

  wants(name: string): boolean {
    return this.wanted?.has(foldCase(name)) ?? true;
  }

  declaredType(name: string): SqlType | undefined {
    const target = find(this.fixed, name);
    return target?.isDeclared ? target.type : find(this.schema, name)?.type;
  }

  /** Takes over the batch's buffers. `placeOf` names a row of the batch in an error. */
  async add(batch: SourceBatch, placeOf: (row: number) => string): Promise<void> {
    const vectors = new Map<Target, Vector>();
    for (const column of batch.columns) {
      if (!this.wants(column.name) || this.isShadowed(column, batch)) continue;
      const target = this.bySourceName.get(column.name) ?? (await this.admit(column.name));
      if (vectors.has(target)) throw inputError(`Two columns of the source match the column "${target.name}".`);
      await this.settleType(target, column, placeOf);
      checkFieldSize(column, placeOf);
      const inColumn = (row: number): string => `${placeOf(row)}, column "${column.name}"`;
      vectors.set(target, convertVector(column, target.type, { placeOf: inColumn, quotesText: !target.isDeclared }));
      target.suppliedRows = (target.suppliedRows ?? 0) + batch.rowCount;
      await this.host.checkpoint();
    }
    const { rowCount } = batch;
    const columns = this.targets.map((target) => vectors.get(target) ?? nullVector(rowCount, target.type));
    this.checkNotNull(columns, rowCount, placeOf);
    await this.writer.append({ rowCount, columns });
    this.rowCount += rowCount;
    for (const note of batch.notes) this.notes.add(note);
    this.held.push({ endRow: this.rowCount, buffers: buffersOf(batch.columns.map(({ vector }) => vector)) });
    const storedRows = this.rowCount - this.writer.heldRows;
    while (this.held[0]?.endRow <= storedRows) freeBuffers(this.held.shift()?.buffers ?? []);
  }

  /** In a sparse source each record names its own columns, so one that the options name may never turn up. */
  async finish(isSparse: boolean): Promise<TableVersion> {
    const { schema, columns = [] } = this.choices;
    const supplied = [...this.bySourceName.keys()];
    const folded = new Set(supplied.map(foldCase));
    // With `columns`, a source that supplies nothing may yet have other columns.
    const isEmptyFile = supplied.length === 0 && columns.length === 0;
    for (const name of [...columns, ...schema.map((column) => column.name)]) {
      if (folded.has(foldCase(name)) || !this.wants(name)) continue;
      if (isSparse ? supplied.length > 0 && isSlipFor(name, supplied, schema) : !isEmptyFile) {
        throw inputError(`The options name a column "${name}", but the source has none.${suggestName(name, supplied)}`);
      }
      await this.admit(name);
    }
    if (this.bySourceName.size === 0) {
      throw inputError('The source has no columns. To make an empty table, name its columns in `schema`.');
    }
    for (const { name, suppliedRows = 0 } of this.targets) {
      if (suppliedRows === this.rowCount || (isSparse && suppliedRows > 0)) continue;
      this.notes.add(
        `Column "${name}" is missing from ${suppliedRows ? 'part of ' : ''}the source, and is NULL there.`,
      );
    }
    return this.writer.finish(this.host.versionId);
  }

  abort(): void {
    this.writer.abort();
  }

  /** The writer checks this too, but cannot name the row. */
  private checkNotNull(vectors: readonly Vector[], rowCount: number, placeOf: (row: number) => string): void {
    this.host.base?.columns.forEach(({ name, notNull }, index) => {
      forEachNull(notNull ? vectors[index].validity : undefined, rowCount, (row) => {
        throw new QuoinError('DATA', `${placeOf(row)} has no value for column "${name}", which is NOT NULL.`);
      });
    });
  }

  private newTarget(name: string): Target {
    const declared = find(this.schema, name);
    return { name, type: declared?.type ?? NULL, isDeclared: declared !== undefined };
  }

  /** Whether `columns` means another column of the batch, whose name differs from this one's only in case. */
  private isShadowed({ name }: SourceColumn, batch: SourceBatch): boolean {
    const { columns } = this.choices;
    if (!columns || columns.includes(name)) return false;
    return batch.columns.some((other) => foldCase(other.name) === foldCase(name) && columns.includes(other.name));
  }

  private async admit(name: string): Promise<Target> {
    let target = find(this.fixed, name);
    if (!target && this.fixed) {
      const near = suggestName(
        name,
        this.targets.map((known) => known.name),
      );
      throw inputError(`The table has no column "${name}".${near} To leave it out, name the others in \`columns\`.`);
    }
    if (!target) {
      checkLimit(this.targets.length + 1, LIMITS.columns, 'columns in a table');
      if (name === '') throw inputError('A column has an empty name.');
      target = this.newTarget(name);
      this.targets.push(target);
      await this.writer.addColumn({ name, type: target.type, notNull: false });
    }
    this.bySourceName.set(name, target);
    return target;
  }

  private async settleType(target: Target, column: SourceColumn, placeOf: (row: number) => string): Promise<void> {
    if (target.isDeclared) return;
    const advice = 'Give it a type in `schema`, such as TEXT.';
    if (column.needsType) {
      throw new QuoinError(column.needsType.code, `Column "${column.name}" ${column.needsType.reason}. ${advice}`);
    }
    const from = target.type;
    const to = find(this.schema, target.name)?.type ?? widerType(from, column.type);
    if (!to) {
      const types = `${typeName(column.type)}, but earlier rows have ${typeName(from)}`;
      throw inputError(`${placeOf(0)} and on: column "${column.name}" has ${types}. ${advice}`);
    }
    if (sameType(from, to)) return;
    const conversion = { placeOf: (): string => `Column "${column.name}"`, quotesText: true };
    const index = this.targets.indexOf(target);
    await this.writer.changeType(index, to, (vector) => convertVector({ type: from, vector }, to, conversion));
    target.type = to;
  }
}

/** The one item with this name, or else the one whose name differs only in case. */
function find<T extends { readonly name: string }>(index: NameIndex<T> | undefined, text: string): T | undefined {
  const matches = index?.match({ text, quoted: false });
  return matches?.length === 1 ? matches[0] : undefined;
}

/** Whether a name looks like a misspelling of a supplied column that the schema does not already cover. */
function isSlipFor(name: string, supplied: readonly string[], schema: readonly NamedType[]): boolean {
  const near = nearestName(
    name,
    supplied.filter((other) => !schema.some((column) => column.name === other)),
  );
  return near !== undefined && name.length > 3 && Math.abs(near.length - name.length) <= 1;
}

function checkFieldSize({ name, vector }: SourceColumn, placeOf: (row: number) => string): void {
  const limit = LOAD_LIMITS.fieldBytes;
  const strings = vector.layout === 'dictionary' ? vector.dictionary : vector.layout === 'bytes' ? vector : undefined;
  if (!strings || strings.values.length <= limit) return;
  const entry = strings.offsets.findIndex((start, index, offsets) => offsets[index + 1] - start > limit);
  if (entry < 0) return;
  const place = placeOf(vector.layout === 'bytes' ? entry : 0);
  throw new QuoinError('LIMIT', `${place}, column "${name}": a value may take at most ${limit / 2 ** 20} MiB.`);
}
