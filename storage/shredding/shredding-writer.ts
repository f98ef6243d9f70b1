import type { ColumnDefinition } from '../../core/columns.ts';
import { required } from '../../core/errors.ts';
import { columnsAndShredsOf, isRest, type ShredPlace, samePlace } from '../../core/shreds.ts';
import { JSONB, type SqlType } from '../../core/types/sql-type.ts';
import { sliceVector } from '../../core/vectors/slice.ts';
import type { SurveyedBatch } from '../../core/vectors/survey.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { MAX_BATCH_ROWS, type TableVersion } from '../table-version.ts';
import { SAMPLE_CHURN, type TableWriterOptions } from '../table-writer.ts';
import { uniformVersion } from '../uniform.ts';
import { choosePaths } from './census.ts';
import { DerivingWriter } from './deriving-writer.ts';
import { extractPaths } from './extract.ts';

export interface ShreddingOptions extends TableWriterOptions {
  /** A smaller table gets no new shreds. */
  readonly leastShreddedRows?: number;
}

interface Shred extends ShredPlace {
  readonly type: SqlType;
}

const LEAST_SHREDDED_ROWS = 8192;
const SAMPLED_DOCUMENTS = 1024;
/** In the midst of a write, the paths are chosen again only once such a share of the rows is new. `finish` is stricter. */
const CENSUS_CHURN = 0.75;
const MOST_ROWS_AT_ONCE = 4 * MAX_BATCH_ROWS;
/** New shreds only make queries faster, so they wait for this much free memory for each of their values. */
const SPARE_BYTES_PER_VALUE = 32;

const definitionOf = ({ path, type }: Shred): ColumnDefinition => ({ name: path.join('.'), type, notNull: false });

/**
 * A table's writer that also keeps its shreds (`core/shreds.ts`). To the writer beneath they are columns like any other,
 * after those that the caller knows of, so deletes, merges, facts and samples need nothing more.
 */
export class ShreddingWriter extends DerivingWriter {
  private shreds: readonly Shred[];
  private readonly leastRows: number;
  private readonly earlierChurn: number;
  /** The rows that this write has added since it last chose paths. */
  private uncounted = 0;
  private hasCounted = false;

  constructor({ columns, base, leastShreddedRows = LEAST_SHREDDED_ROWS, ...options }: ShreddingOptions) {
    const shreds = base?.shreds ?? [];
    super({
      ...options,
      columns: shreds.length > 0 ? [...columns, ...shreds] : columns,
      base: base?.shreds ? { ...base, columns: columnsAndShredsOf(base) } : base,
    });
    this.shreds = shreds;
    this.leastRows = leastShreddedRows;
    this.earlierChurn = base?.churn.sinceSample ?? 0;
  }

  override async append(batch: SurveyedBatch): Promise<void> {
    const { rowCount, columns, surveys } = batch;
    if (this.shreds.length > 0 && rowCount > MOST_ROWS_AT_ONCE) {
      for (let start = 0; start < rowCount; start += MAX_BATCH_ROWS) {
        const count = Math.min(MAX_BATCH_ROWS, rowCount - start);
        await this.append({ rowCount: count, columns: columns.map((vector) => sliceVector(vector, start, count)) });
      }
      return;
    }
    if (this.shreds.length === 0) await super.append(batch);
    else await super.append({ rowCount, columns: [...columns, ...(await this.shredded(columns))], surveys });
    this.uncounted += rowCount;
    if (this.uncounted >= Math.max(CENSUS_CHURN * this.rowCount, LEAST_SHREDDED_ROWS)) await this.chooseShreds();
  }

  override async addColumn(definition: ColumnDefinition): Promise<void> {
    const { width } = this;
    await super.addColumn(definition);
    if (this.shreds.length === 0) return;
    const places = [...this.columns.keys()];
    this.keepColumns([...places.slice(0, width), places.length - 1, ...places.slice(width, -1)]);
  }

  override async changeType(index: number, type: SqlType, convert: (slice: Vector) => Vector): Promise<void> {
    if (type.kind !== 'jsonb') this.dropShreds(({ source }) => source === index);
    await super.changeType(index, type, convert);
  }

  /** Chooses the paths when the writer beneath draws its sample, unless this write has only just done so. */
  override async finish(versionId: number): Promise<TableVersion> {
    const removed = this.removal?.count ?? 0;
    const churn = (this.hasCounted ? 0 : this.earlierChurn + removed) + this.uncounted;
    if (churn >= SAMPLE_CHURN * (this.rowCount - removed) && churn > 0) await this.chooseShreds();
    const version = await super.finish(versionId);
    const { width } = this;
    if (this.shreds.length === 0) return version;
    const shreds = this.shreds.map(({ source, path }, place) => ({ ...version.columns[width + place], source, path }));
    return uniformVersion({ ...version, columns: version.columns.slice(0, width), shreds });
  }

  /** Looks at a sample of each JSONB column, and adds and drops shreds to suit it. */
  async chooseShreds(): Promise<void> {
    this.uncounted = 0;
    this.hasCounted = true;
    for (let source = 0; source < this.width; source++) {
      if (this.columns[source].definition.type.kind !== 'jsonb') continue;
      // Any change of shreds means a new sample, and a delete must work when memory is full.
      if (this.rowCount < this.leastRows || !this.hasRoomForSample(this.base?.columns ?? [])) return;
      const current = this.shreds.filter((shred) => shred.source === source && !isRest(shred));
      const documents = this.someStrings(source, SAMPLED_DOCUMENTS);
      const chosen = choosePaths(documents, current).map((typed) => ({ ...typed, source }));
      const isAmong = (shreds: readonly Shred[], wanted: Shred): boolean =>
        shreds.some((shred) => samePlace(shred, wanted) && shred.type.kind === wanted.type.kind);
      const dropped = current.filter((shred) => !isAmong(chosen, shred));
      this.dropShreds(
        (shred, place) =>
          dropped.some((other) => samePlace(shred, other)) || (isRest(shred) && this.columns[place].valueCount === 0),
      );
      const added = chosen.filter((shred) => !isAmong(current, shred));
      if (this.budget.available < SPARE_BYTES_PER_VALUE * added.length * this.rowCount) continue;
      await this.addShreds(added.flatMap((shred) => (shred.hasMisfits ? [shred, { ...shred, type: JSONB }] : [shred])));
    }
  }

  /** How many columns the caller knows of. */
  private get width(): number {
    return this.columns.length - this.shreds.length;
  }

  /** `isDropped` is also told a shred's place among all the columns. */
  private dropShreds(isDropped: (shred: Shred, place: number) => boolean): void {
    const { width, shreds } = this;
    const kept = [...shreds.keys()].filter((index) => !isDropped(shreds[index], width + index));
    if (kept.length === shreds.length) return;
    this.keepColumns([...new Array(width).keys(), ...kept.map((index) => width + index)]);
    this.shreds = kept.map((index) => shreds[index]);
  }

  /** Fills shreds of one column for the rows so far. A misfit that the sample missed takes a second pass. */
  private async addShreds(added: readonly Shred[]): Promise<void> {
    if (added.length === 0) return;
    const all = [...this.shreds, ...added];
    const lacking = new Set<Shred>();
    await this.deriveColumns(added.map(definitionOf), added[0].source, (documents) =>
      vectorsOf(added, all, () => documents, lacking),
    );
    this.shreds = all;
    await this.addShreds([...lacking].map((shred) => ({ ...shred, type: JSONB })));
  }

  /** The shreds of rows that are about to be added. A path's first misfit gives it a rest. */
  private async shredded(columns: readonly Vector[]): Promise<Vector[]> {
    const lacking = new Set<Shred>();
    const vectors = vectorsOf(this.shreds, this.shreds, (source) => columns[source], lacking);
    if (lacking.size === 0) return vectors;
    for (const { source, path } of lacking) {
      const rest = { source, path, type: JSONB };
      await super.addColumn(definitionOf(rest));
      this.shreds = [...this.shreds, rest];
    }
    return this.shredded(columns);
  }
}

/** The rows of the `wanted` shreds, which are among `all`. It notes the typed ones that have misfits and no rest. */
function vectorsOf(
  wanted: readonly Shred[],
  all: readonly Shred[],
  documentsOf: (source: number) => Vector,
  lacking: Set<Shred>,
): Vector[] {
  const vectors = new Map<Shred | undefined, Vector | undefined>();
  const restOf = (typed: Shred): Shred | undefined => all.find((shred) => isRest(shred) && samePlace(shred, typed));
  for (const source of new Set(wanted.map((shred) => shred.source))) {
    const typed = all.filter(
      (shred) => shred.source === source && !isRest(shred) && wanted.some((other) => samePlace(shred, other)),
    );
    const rests = typed.map(restOf);
    const paths = typed.map(({ path, type }, index) => ({ path, type, hasRest: rests[index] !== undefined }));
    for (const [index, extracted] of extractPaths(documentsOf(source), paths).entries()) {
      vectors.set(typed[index], extracted.typed).set(rests[index], extracted.rest);
      if (extracted.hasMisfits && !rests[index]) lacking.add(typed[index]);
    }
  }
  return wanted.map((shred) => required(vectors.get(shred), 'a shred'));
}
