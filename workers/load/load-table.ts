import { inputError, type NamedType } from '../../formats/source-batch.ts';
import { loadParser, parseTypeName } from '../../planner/parse/parse.ts';
import type { TableVersion } from '../../storage/table-version.ts';
import type { LoadHost } from '../load-host.ts';
import type { LoadPart, LoadSpec } from './protocol.ts';
import { type ColumnChoices, TableSink } from './table-sink.ts';

export interface LoadedTable {
  readonly version: TableVersion;
  readonly notes: string[];
  /** The columns that some row of the source has. */
  readonly givenColumns: ReadonlySet<string>;
  /** Of a share: text that is equal for two nodes only if they have read the files alike. */
  readonly readings?: string;
  /** For when the load has passed every check. */
  moveSequences(): void;
}

/** Makes a table version from a source, on the UM. If it fails, it has given back all the memory that it took. */
export async function loadTable(
  spec: LoadSpec,
  parts: AsyncIterable<LoadPart> | undefined,
  host: LoadHost,
): Promise<LoadedTable> {
  const choices = { schema: await readSchema(spec), columns: spec.columns };
  if (!parts) return (await import('./load-files.ts')).loadPaths(spec.paths ?? [], spec, choices, host);
  const rest = parts[Symbol.asyncIterator]();
  const { value: first } = (await rest.next()) as IteratorResult<LoadPart, undefined>;
  if (first?.kind !== 'bytes') return loadRows(first, rest, choices, host);
  return (await import('./load-files.ts')).loadStream(first.bytes, rest, spec, choices, host);
}

async function readSchema({ schema }: LoadSpec): Promise<NamedType[]> {
  if (schema.length > 0) await loadParser();
  return schema.map(([name, type]) => ({ name, type: parseTypeName(type) }));
}

async function loadRows(
  first: LoadPart | undefined,
  rest: AsyncIterator<LoadPart>,
  choices: ColumnChoices,
  host: LoadHost,
): Promise<LoadedTable> {
  const sink = new TableSink(choices, host);
  try {
    let isSparse = first === undefined;
    for (let part = first; part; part = (await rest.next()).value) {
      if (part.kind !== 'rows') throw inputError('The source gave bytes after rows.');
      isSparse ||= part.isSparse;
      await sink.add(part.batch, (row) => `Row ${sink.rowCount + row + 1}`);
      host.progress({ rows: sink.rowCount });
    }
    return await sink.finish(isSparse);
  } finally {
    sink.abort();
  }
}
