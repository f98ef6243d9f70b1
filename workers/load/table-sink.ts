import { QuoinError } from '../../core/errors.ts';
import { checkLimit, LIMITS } from '../../core/limits.ts';
import { foldCase, NameIndex, suggestName } from '../../core/names.ts';
import { isDocument, NULL, type SqlType, sameType, typeName } from '../../core/types/sql-type.ts';
import { typeKey } from '../../core/types/text-type.ts';
import type { Range } from '../../core/types/value.ts';
import { countNulls, forEachNull } from '../../core/vectors/bitmap.ts';
import { nullVector } from '../../core/vectors/build.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { inputError, type NamedType, type SourceBatch, type SourceColumn } from '../../formats/source-batch.ts';
import { ShreddingWriter } from '../../storage/shredding/shredding-writer.ts';
import type { StoredColumn } from '../../storage/table-version.ts';
import { uniformColumn, uniformVersion } from '../../storage/uniform.ts';
import { HeldBuffers } from '../held-buffers.ts';
import type { LoadHost } from '../load-host.ts';
import { type Destination, fitColumn, widenRows } from './column-fit.ts';
import { Defaults } from './defaults.ts';
import { inSourceOrder, keptColumnsOf, SHEDDING_ADVICE } from './kept-columns.ts';
import type { LoadedTable } from './load-table.ts';
import { checkColumnName, checkFieldSize, isSlipFor } from './source-checks.ts';

/** What the user's options say about columns. */
export interface ColumnChoices {
  readonly schema: readonly NamedType[];
  readonly columns?: readonly string[];
}

interface Target extends Destination {
  type: SqlType;
  typing: Destination['typing'];
  range?: Range;
  /** A later append may widen it. Undefined while the source has yet to give it a type. */
  isInferred?: boolean;
  readonly notNull: boolean;
  /** How many rows of the source had it. Undefined until a batch does. */
  suppliedRows?: number;
  /** Some row of the source has it, if only as NULL. */
  isGiven?: boolean;
  /** In how many of those the source declared it NOT NULL. Undefined until a batch does. */
  notNullRows?: number;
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
  private readonly replaced: NameIndex<StoredColumn>;
  private readonly targets: Target[];
  /** The columns that exist before any row does. If there are some, the source may bring no others. */
  private readonly fixed?: NameIndex<Target>;
  /** The same, or else the columns that a replaced table keeps. */
  private readonly known: NameIndex<Target>;
  private readonly defaults: Defaults;
  private readonly bySourceName = new Map<string, Target>();
  private readonly writer: ShreddingWriter;
  private readonly held = new HeldBuffers();

  constructor(choices: ColumnChoices, host: LoadHost) {
    const { base, budget } = host;
    for (const name of choices.columns ?? []) checkColumnName(name, 'The option `columns`');
    this.host = host;
    this.choices = choices;
    this.wanted = choices.columns && new Set(choices.columns.map(foldCase));
    this.schema = new NameIndex(choices.schema);
    this.replaced = new NameIndex(host.replaced?.columns ?? []);
    this.defaults = new Defaults(host);
    const kept = keptColumnsOf(host.rules);
    const staying = base?.columns ?? this.replaced.items.filter(({ name }) => kept.has(name));
    const old = new NameIndex(staying.map((column) => this.targetFor(column)));
    const chosen = base ? [] : (choices.columns ?? []).map((name) => find(old, name) ?? this.newTarget(name));
    this.targets = [...new Set([...chosen, ...old.items])];
    this.known = new NameIndex([...this.targets]);
    this.fixed = base || choices.columns ? this.known : undefined;
    const extended = host.onConflict ? undefined : base;
    const columns = extended?.columns ?? this.targets.map(({ name, type }) => ({ name, type, notNull: false }));
    const leastShreddedRows = host.onConflict ? Number.POSITIVE_INFINITY : host.leastShreddedRows;
    const checkpoint = (): Promise<void> => host.checkpoint();
    this.writer = new ShreddingWriter({ columns, budget, base: extended, checkpoint, leastShreddedRows });
  }

  wants(name: string): boolean {
    return this.wanted?.has(foldCase(name)) ?? true;
  }

  declaredType(name: string): SqlType | undefined {
    const target = find(this.known, name);
    if (!target || target.typing === 'open') return find(this.schema, name)?.type;
    // These two need no widening, and a value read as another type first could lose its spelling.
    const takesAnything = target.type.kind === 'text' || isDocument(target.type);
    return target.typing === 'declared' || takesAnything ? target.type : undefined;
  }

  inferredType(name: string): SqlType | undefined {
    const target = find(this.known, name);
    return target?.typing === 'inferred' ? target.type : undefined;
  }

  /** Takes over the batch's buffers. `placeOf` names a row of the batch in an error. */
  async add(batch: SourceBatch, placeOf: (row: number) => string): Promise<void> {
    const vectors = new Map<Target, Vector>();
    for (const column of batch.columns) {
      if (!this.wants(column.name) || this.isShadowed(column, batch)) continue;
      const target = this.bySourceName.get(column.name) ?? (await this.admit(column.name, `${placeOf(0)} and on`));
      if (vectors.has(target)) throw inputError(`Two columns of the source match the column "${target.name}".`);
      checkFieldSize(column, placeOf);
      const fitted = await this.fit(target, column, placeOf);
      vectors.set(target, await this.defaults.complete(target, fitted, column.given));
      target.isGiven ||= countNulls(column.given, batch.rowCount) < batch.rowCount;
      target.suppliedRows = (target.suppliedRows ?? 0) + batch.rowCount;
      if (column.notNull) target.notNullRows = (target.notNullRows ?? 0) + batch.rowCount;
      await this.host.checkpoint();
    }
    const { rowCount } = batch;
    for (const target of this.targets) {
      if (!vectors.has(target) && this.defaults.has(target.name))
        vectors.set(target, await this.defaults.make(target, rowCount));
    }
    const columns = this.targets.map((target) => vectors.get(target) ?? nullVector(rowCount, target.type));
    this.checkNotNull(columns, rowCount, placeOf);
    // A column that had to be converted is another vector, and has no survey.
    const surveys = new Map(batch.columns.map(({ vector, survey }) => [vector, survey]));
    await this.writer.append({ rowCount, columns, surveys: columns.map((vector) => surveys.get(vector)) });
    this.rowCount += rowCount;
    for (const note of batch.notes) this.notes.add(note);
    this.held.add({ rowCount, columns: [...surveys.keys()] }, this.writer.heldRows);
  }

  /** In a sparse source each record names its own columns, so one that the options name may never turn up. */
  async finish(isSparse: boolean, sourceName = 'The source'): Promise<LoadedTable> {
    const { schema, columns = [] } = this.choices;
    const { base, replaced, rules, isAppend, onConflict } = this.host;
    const supplied = [...this.bySourceName.keys()];
    const folded = new Set(supplied.map(foldCase));
    // With `columns`, a source that supplies nothing may yet have other columns.
    const isEmptyFile = supplied.length === 0 && columns.length === 0;
    for (const name of [...columns, ...schema.map((column) => column.name)]) {
      if (folded.has(foldCase(name)) || !this.wants(name)) continue;
      if (isSparse ? supplied.length > 0 && isSlipFor(name, supplied, schema) : !isEmptyFile) {
        throw inputError(`The options name a column "${name}", but the source has none.${suggestName(name, supplied)}`);
      }
      await this.admit(name, 'The option `schema`');
    }
    if (this.bySourceName.size === 0 && !(isAppend && (this.rowCount === 0 || rules.defaults.length > 0))) {
      throw inputError(`${sourceName} has no columns. To make an empty table, name its columns in \`schema\`.`);
    }
    for (const { name, suppliedRows = 0 } of this.targets) {
      if (suppliedRows === this.rowCount || (isSparse && suppliedRows > 0) || this.defaults.has(name)) continue;
      const where = onConflict === 'update' && suppliedRows === 0 ? 'in any new row' : 'there';
      this.notes.add(
        `Column "${name}" is missing from ${suppliedRows ? 'part of ' : ''}the source, and is NULL ${where}.`,
      );
    }
    this.checkOldNotNull();
    const version = await this.writer.finish(this.host.versionId);
    const described = this.targets.map(({ notNull, notNullRows, isInferred }, index) => {
      const column = version.columns[index];
      const wasSavedNotNull = !base && notNullRows === this.rowCount && column.nullCount === 0;
      return uniformColumn({ ...column, notNull: notNull || wasSavedNotNull, isInferred });
    });
    const made = uniformVersion({ ...version, columns: described });
    const isOrdered = !replaced || columns.length > 0 || this.known.items.length === 0;
    const order = [...this.bySourceName.values()].map(({ name }) => name);
    return {
      version: isOrdered ? made : inSourceOrder(made, order, replaced),
      notes: [...this.notes],
      givenColumns: new Set(this.targets.flatMap(({ name, isGiven }) => (isGiven ? name : []))),
      moveSequences: () => this.defaults.moveSequences(),
    };
  }

  abort(): void {
    this.writer.abort();
  }

  /** The writer checks this too, but cannot name the row. */
  private checkNotNull(vectors: readonly Vector[], rowCount: number, placeOf: (row: number) => string): void {
    this.targets.forEach(({ name, notNull, isGiven }, index) => {
      const mayKeepOldValue = this.host.onConflict === 'update' && !isGiven;
      forEachNull(notNull && !mayKeepOldValue ? vectors[index].validity : undefined, rowCount, (row) => {
        throw this.notNullError(`${placeOf(row)} has no value for column "${name}"`);
      });
    });
  }

  /** A NOT NULL column of the table being replaced must be in the source, from its first row on. */
  private checkOldNotNull(): void {
    const loaded = new NameIndex(this.targets);
    for (const { name, notNull } of this.host.replaced?.columns ?? []) {
      if (!notNull || this.defaults.has(name) || (find(loaded, name)?.suppliedRows ?? 0) === this.rowCount) continue;
      throw this.notNullError(`Some rows have no value for column "${name}"`);
    }
  }

  private notNullError(fault: string): QuoinError {
    const advice = this.host.replaced ? ` ${SHEDDING_ADVICE}` : '';
    return new QuoinError('not_null_violation', `${fault}, which is NOT NULL.${advice}`);
  }

  private newTarget(name: string): Target {
    const declared = find(this.schema, name);
    const notNull = find(this.replaced, name)?.notNull ?? false;
    return declared
      ? { name, type: declared.type, typing: 'declared', isInferred: false, notNull }
      : { name, type: NULL, typing: 'open', notNull };
  }

  private targetFor({ name, type, notNull, range, isInferred = false }: StoredColumn): Target {
    if (type.kind === 'null') return { name, type, typing: 'open', notNull };
    const declared = find(this.schema, name)?.type;
    if (declared && !sameType(declared, type)) {
      throw inputError(
        `The schema makes column "${name}" ${typeName(declared)}, but the table has it as ${typeName(type)}.`,
      );
    }
    const mayWiden = isInferred && !declared;
    return { name, type, typing: mayWiden ? 'inferred' : 'declared', isInferred: mayWiden, notNull, range };
  }

  /** Whether `columns` means another column of the batch, whose name differs from this one's only in case. */
  private isShadowed({ name }: SourceColumn, batch: SourceBatch): boolean {
    const { columns } = this.choices;
    if (!columns || columns.includes(name)) return false;
    return batch.columns.some((other) => foldCase(other.name) === foldCase(name) && columns.includes(other.name));
  }

  private async admit(name: string, place: string): Promise<Target> {
    let target = find(this.known, name);
    if (!target && this.fixed) {
      const near = suggestName(
        name,
        this.targets.map((known) => known.name),
      );
      throw inputError(`The table has no column "${name}".${near} To leave it out, name the others in \`columns\`.`);
    }
    if (!target) {
      checkLimit(this.targets.length + 1, LIMITS.columns, 'columns in a table');
      checkColumnName(name, place);
      target = this.newTarget(name);
      this.targets.push(target);
      await this.writer.addColumn({ name, type: target.type, notNull: false });
    }
    this.bySourceName.set(name, target);
    return target;
  }

  /** Converts a batch's column to the table's type, which it may first widen. */
  private async fit(target: Target, column: SourceColumn, placeOf: (row: number) => string): Promise<Vector> {
    const declared = target.typing === 'open' ? find(this.schema, target.name)?.type : undefined;
    if (declared) {
      await this.changeType(target, declared);
      target.typing = 'declared';
      target.isInferred = false;
    }
    const from = target.type;
    const { type, vector, note } = fitColumn(target, column, placeOf);
    if (note) this.notes.add(note);
    if (typeKey(from) !== typeKey(type)) await this.changeType(target, type);
    if (type.kind !== 'null') target.isInferred ??= column.isInferred ?? false;
    target.range = undefined;
    return vector;
  }

  private async changeType(target: Target, to: SqlType): Promise<void> {
    const { name, type: from } = target;
    await this.writer.changeType(this.targets.indexOf(target), to, (rows) => widenRows(name, from, to, rows));
    target.type = to;
  }
}

/** The one item with this name, or else the one whose name differs only in case. */
function find<T extends { readonly name: string }>(index: NameIndex<T> | undefined, text: string): T | undefined {
  const matches = index?.match({ text, quoted: false });
  return matches?.length === 1 ? matches[0] : undefined;
}
