// What all the parts of one write share, and how they run SQL that Quoin writes for itself.

import type { ColumnDefinition } from '../../../core/columns.ts';
import { placesOf } from '../../../core/columns.ts';
import { quoteName } from '../../../core/names.ts';
import { formatValue } from '../../../core/types/format-value.ts';
import type { SqlType } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { valueAt } from '../../../core/vectors/read.ts';
import type { RowBatch } from '../../../core/vectors/vector.ts';
import type { RelationKey } from '../../../planner/catalog.ts';
import { GivenRows } from '../../../storage/given-rows.ts';
import { excerptOf } from '../../../storage/read-rows.ts';
import type { StoredBatch, TableVersion } from '../../../storage/table-version.ts';
import type { Draft } from '../catalog/draft.ts';
import type { Services } from '../services.ts';
import type { RowSink } from '../statements/sinks.ts';
import { BufferSink } from '../statements/sinks.ts';
import type { StatementRun } from '../statements/statement-run.ts';

export interface Writing {
  readonly run: StatementRun;
  readonly draft: Draft;
}

export function tableSql({ name, temporary }: RelationKey): string {
  return `${temporary ? 'pg_temp' : 'public'}.${quoteName(name)}`;
}

/** Runs a query on the draft as it is now. It takes over `rows`, which the query reads as `pg_given.rows`. */
export async function queryOwn(
  { run, draft }: Writing,
  sql: string,
  rows: TableVersion | undefined,
  sink: RowSink,
): Promise<void> {
  await run.nested(draft.snapshot, rows, (own) =>
    own.executeText(sql, () => run.services.prepared.parse(sql)[0], sink, {}),
  );
}

/** The first row of such a query, written as `(1, 'a')`. Undefined if it has none. */
export async function firstRowOf(writing: Writing, sql: string, rows?: TableVersion): Promise<string | undefined> {
  const sink = new BufferSink();
  await queryOwn(writing, `${sql} limit 1`, rows, sink);
  const [batch] = sink.batches;
  const types = sink.columns.map(({ type }) => type);
  return (
    batch &&
    rowText(
      batch.columns.map((vector, index) => valueAt(vector, types[index], 0)),
      types,
    )
  );
}

const LONGEST_SHOWN = 80;

/** For a message. Text is quoted, so that none of its control characters reaches a terminal. */
export function rowText(values: readonly Value[], types: readonly SqlType[]): string {
  const texts = values.map((value, index) => {
    if (value === null) return 'NULL';
    const text = formatValue(value, types[index]);
    const shown = text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text;
    return types[index].kind === 'text' ? JSON.stringify(shown) : shown;
  });
  return `(${texts.join(', ')})`;
}

/** Some batches of a version as rows to give, with all their columns unless some are named. */
export function excerpt(
  { run }: Writing,
  version: TableVersion,
  batches: readonly StoredBatch[],
  names?: readonly string[],
): TableVersion {
  const places = names ? placesOf(version.columns, names) : [...version.columns.keys()];
  return excerptOf(version, batches, places, run.services.versions.newId());
}

/** Collects rows as a given table. */
export class GivenSink implements RowSink {
  private rows: GivenRows;

  private constructor(
    private readonly services: Services,
    private readonly columns: readonly Pick<ColumnDefinition, 'name' | 'type'>[],
  ) {
    this.rows = new GivenRows(columns, services.budget);
  }

  /** Gives what `fill` has written, for the caller to take over. */
  static async collect(
    services: Services,
    columns: readonly Pick<ColumnDefinition, 'name' | 'type'>[],
    fill: (sink: GivenSink) => Promise<unknown>,
  ): Promise<TableVersion> {
    const sink = new GivenSink(services, columns);
    try {
      await fill(sink);
      return sink.rows.finish(services.versions.newId());
    } finally {
      sink.rows.abort();
    }
  }

  open(): void {}

  write(batch: RowBatch): void {
    this.services.heaps.makeRoom();
    this.rows.add(batch);
  }

  rewind(): boolean {
    this.rows.abort();
    this.rows = new GivenRows(this.columns, this.services.budget);
    return true;
  }
}
