import type { CsvOptions } from '../../formats/csv/options.ts';
import type { FormatName } from '../../formats/registry.ts';
import type { ShareSpec } from '../../formats/share.ts';
import type { SourceBatch } from '../../formats/source-batch.ts';

/** What a load does with a row whose primary key is taken. */
export type ConflictAction = 'update' | 'ignore';

/** What the calling thread tells the UM about a load. */
export interface LoadSpec {
  /** Absolute paths or globs. Without them, the source follows in parts. */
  readonly paths?: readonly string[];
  /** The source is all in memory already, so reading it early costs its owner nothing. */
  readonly isArray?: boolean;
  readonly format?: FormatName;
  /** Column names with the text of their types. */
  readonly schema: readonly (readonly [string, string])[];
  readonly columns?: readonly string[];
  readonly csv: CsvOptions;
  readonly onConflict?: ConflictAction;
  /** On a cluster's node: the part of the files to keep. */
  readonly share?: ShareSpec;
}

/** A piece of a source that lives on the calling thread. The parts of one load are all bytes or all rows. */
export type LoadPart =
  | { readonly kind: 'bytes'; readonly bytes: Uint8Array }
  /** `isSparse` rows name their own columns, so a column may be missing from all of them. */
  | { readonly kind: 'rows'; readonly batch: SourceBatch; readonly isSparse: boolean };

/** Work that a format sends to a PP. */
export interface LoadTask {
  readonly format: FormatName;
  /** Without work, the PP only imports the format. */
  readonly work?: unknown;
}
