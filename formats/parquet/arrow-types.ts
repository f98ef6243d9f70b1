import { FlatTable } from '../arrow/flatbuffer.ts';
import { readSchema } from '../arrow/ipc-schema.ts';
import { type ArrowField, EXTENSION_KEY, TYPE_ID } from '../arrow/shape.ts';
import { inputError } from '../source-batch.ts';

/*
 * Parquet has no durations, and older files have no other way to tell JSON from text or an instant from a local time.
 * So writers that start from Arrow (pandas, pyarrow, Polars, DataFusion) put its schema in the file's metadata.
 */

export const ARROW_SCHEMA_KEY = 'ARROW:schema';

/** What Arrow's schema says of a column that has no children. */
export interface ArrowLeaf {
  readonly typeId: number;
  readonly unit: number;
  readonly isZoned: boolean;
  readonly extension?: string;
}

const CONTINUATION = -1;

/** The leaves under each column, in the order that Parquet also has them. The schema is an IPC message, in Base64. */
export function arrowLeavesByColumn(encoded: string): Map<string, ArrowLeaf[]> {
  try {
    const bytes = Buffer.from(encoded, 'base64');
    const message = new FlatTable(bytes.subarray(bytes.readInt32LE(0) === CONTINUATION ? 8 : 4));
    const schema = message.table(2);
    return new Map((schema ? readSchema(schema).fields : []).map((field) => [field.name, leavesOf(field)]));
  } catch (error) {
    throw inputError(`its ${ARROW_SCHEMA_KEY} entry is damaged`, error);
  }
}

function leavesOf({ type: declared, metadata }: ArrowField): ArrowLeaf[] {
  const { typeId, unit, timezone, children } = declared.typeId === TYPE_ID.dictionary ? declared.dictionary : declared;
  if (typeId === TYPE_ID.runEndEncoded) return leavesOf(children[1]);
  if (children.length > 0) return children.flatMap(leavesOf);
  return [{ typeId, unit, isZoned: Boolean(timezone), extension: metadata?.get(EXTENSION_KEY) }];
}
