import { freeBuffers } from '../../core/vectors/free-buffers.ts';
import { bufferOf } from '../../core/vectors/read.ts';
import { chunksOf } from '../../formats/chunks.ts';
import type { InputFile, ReadContext } from '../../formats/format.ts';
import { FORMATS, type FormatName, formatOfContents, formatOfPath } from '../../formats/registry.ts';
import { FileShare } from '../../formats/share.ts';
import { inputError } from '../../formats/source-batch.ts';
import type { LoadHost } from '../load-host.ts';
import { findFiles } from './find-files.ts';
import { type OpenFile, openFile, Spool } from './input-files.ts';
import type { LoadedTable } from './load-table.ts';
import { Partitions } from './partitions.ts';
import type { LoadPart, LoadSpec, LoadTask } from './protocol.ts';
import { type ColumnChoices, TableSink } from './table-sink.ts';

/** For files of this size, the PPs start and import their format while the UM does. */
const LARGE_LOAD_BYTES = 2 ** 23;

interface Source {
  readonly path?: string;
  readonly size?: number;
  open(): Promise<OpenFile>;
}

export async function loadPaths(
  patterns: readonly string[],
  spec: LoadSpec,
  choices: ColumnChoices,
  host: LoadHost,
): Promise<LoadedTable> {
  const sources = (await findFiles(patterns)).map((found) => ({ ...found, open: () => openFile(found) }));
  return loadSources(sources, spec, choices, host);
}

export async function loadStream(
  first: Uint8Array,
  rest: AsyncIterator<LoadPart>,
  spec: LoadSpec,
  choices: ColumnChoices,
  host: LoadHost,
): Promise<LoadedTable> {
  const waiting = [first];
  const next = async (): Promise<Uint8Array | undefined> => {
    if (waiting.length > 0) return waiting.pop();
    const { value: part } = (await rest.next()) as IteratorResult<LoadPart, undefined>;
    if (part?.kind === 'rows') throw inputError('The source gave rows after bytes.');
    return part?.bytes;
  };
  const spool = new Spool(next, host.budget);
  const view: OpenFile = {
    name: spool.name,
    read: (position, length) => spool.read(position, length),
    size: () => spool.size(),
    close: async () => {},
  };
  try {
    return await loadSources([{ open: async () => view }], spec, choices, host);
  } finally {
    await spool.close();
  }
}

async function formatOf(source: Source): Promise<FormatName> {
  const named = source.path === undefined ? undefined : formatOfPath(source.path);
  if (named) return named;
  const file = await source.open();
  try {
    for await (const chunk of chunksOf(file)) return formatOfContents(bufferOf(chunk).toString('latin1', 0, 1024));
    return formatOfContents('');
  } finally {
    await file.close();
  }
}

async function commonFormat(sources: readonly Source[]): Promise<FormatName> {
  const format = await formatOf(sources[0]);
  for (const source of sources.slice(1)) {
    const other = await formatOf(source);
    if (other === format) continue;
    throw inputError(`"${sources[0].path}" is ${format}, but "${source.path}" is ${other}. Append one to the other.`);
  }
  return format;
}

async function loadSources(
  sources: readonly Source[],
  spec: LoadSpec,
  choices: ColumnChoices,
  host: LoadHost,
): Promise<LoadedTable> {
  const formatName = spec.format ?? (await commonFormat(sources));
  const totalBytes = sources[0].size === undefined ? undefined : sources.reduce((sum, { size = 0 }) => sum + size, 0);
  if ((totalBytes ?? 0) >= LARGE_LOAD_BYTES) host.preparePPs({ format: formatName } satisfies LoadTask);
  const format = await FORMATS[formatName].load();
  let sink = new TableSink(choices, host);
  const partitions = new Partitions(sources.flatMap(({ path }) => path ?? []));
  // The rows must still be counted, which a format does only by reading some column.
  const wantsOnlyKeys = choices.columns?.every((name) => partitions.has(name)) ?? false;
  const tableNames = host.base?.columns.map(({ name }) => name);
  let current: { name: string; path?: string; firstRow: number } = { name: '', firstRow: 0 };
  const share = spec.share && new FileShare(spec.share, totalBytes ?? 0);
  let bytesRead = 0;
  let reported = { rows: 0, bytes: 0 };

  // A format may read some bytes twice, or start again, but progress never goes back.
  const report = (bytes: number): void => {
    reported = {
      rows: Math.max(reported.rows, sink.rowCount),
      bytes: Math.max(reported.bytes, Math.min(bytes, totalBytes ?? bytes)),
    };
    host.progress({ ...reported, totalBytes });
  };

  async function* files(): AsyncGenerator<InputFile> {
    bytesRead = 0;
    let bytesBefore = 0;
    for (const source of sources) {
      const file = await source.open();
      current = { name: file.name, path: source.path, firstRow: sink.rowCount };
      share?.openFile(bytesBefore, source.size ?? 0);
      bytesBefore += source.size ?? 0;
      const read = async (position: number, length: number): Promise<Uint8Array> => {
        const bytes = await file.read(position, length);
        bytesRead += bytes.length;
        await host.checkpoint();
        return bytes;
      };
      try {
        yield { name: file.name, size: () => file.size(), read };
      } finally {
        await file.close();
      }
    }
  }

  const context: ReadContext = {
    budget: host.budget,
    csv: spec.csv,
    threads: Math.max(1, host.threads),
    expectedNames: (tableNames ?? choices.schema.map(({ name }) => name)).filter((name) => !partitions.has(name)),
    files,
    wants: (name) => wantsOnlyKeys || sink.wants(name),
    wantsAll: choices.columns === undefined,
    declaredType: (name) => sink.declaredType(name),
    inferredType: (name) => sink.inferredType(name),
    run: <T>(work: unknown, transfer: readonly ArrayBuffer[]) =>
      host.runOnPP({ format: formatName, work } satisfies LoadTask, transfer) as Promise<T>,
    free: (bytes) => freeBuffers([bytes.buffer as ArrayBuffer]),
    share,
    async emit(rows, stretch) {
      const kept = share?.keep(rows, stretch);
      const batch = partitions.addTo(kept?.batch ?? rows, current.path, tableNames);
      const placeOf = (row: number): number => kept?.placeOf(row) ?? sink.rowCount - current.firstRow + row;
      await sink.add(batch, (row) => `${current.name}, row ${placeOf(row) + 1}`);
      report(bytesRead);
    },
    restart() {
      sink.abort();
      sink = new TableSink(choices, host);
    },
    note: (text) => sink.notes.add(text),
    checkpoint: () => host.checkpoint(),
  };
  try {
    await format.read(context);
    report(totalBytes ?? bytesRead);
    return { ...(await sink.finish(format.isSparse ?? false, current.name)), readings: share?.readings };
  } finally {
    sink.abort();
  }
}
