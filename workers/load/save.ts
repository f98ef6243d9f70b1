import { randomUUID } from 'node:crypto';
import { open, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { RowBatch } from '../../core/vectors/vector.ts';
import { extensionOf, FORMAT_NAMES, FORMATS, formatOfPath, mayBeGzipped } from '../../formats/registry.ts';
import { inputError, type NamedType } from '../../formats/source-batch.ts';
import { fileError } from './input-files.ts';

/**
 * Writes rows in the format that the path's extension names. They go to a temporary file beside it, which takes
 * the path's place only once it is whole and on the disk.
 */
export async function saveResult(
  path: string,
  columns: readonly NamedType[],
  batches: AsyncIterable<RowBatch>,
  { escapeFormulas = true }: { readonly escapeFormulas?: boolean },
): Promise<{ rowCount: number }> {
  const formatName = formatOfPath(path);
  const isGzipped = /\.gz$/i.test(path);
  if (!formatName) {
    const extensions = FORMAT_NAMES.map((name) => FORMATS[name].extensions[0]).join(', ');
    throw inputError(`Cannot tell a format from the name "${path}". End it with one of ${extensions}.`);
  }
  if (isGzipped && !mayBeGzipped(formatName)) {
    throw inputError(`Cannot write "${path}": only text formats can be gzipped. Leave out the .gz.`);
  }
  const format = await FORMATS[formatName].load();
  const encoder = await format.createEncoder(columns, { extension: extensionOf(path), escapeFormulas });
  const refuse = (error: unknown): never => {
    throw fileError(`write "${path}"`, error);
  };

  // A link is followed, and a file that is replaced hands on its permissions.
  const target = await realpath(path).catch(() => path);
  const replaced = await stat(target).catch(() => undefined);
  if (replaced && !replaced.isFile()) throw inputError(`Cannot write "${path}": it is a folder or a device.`);
  const temporary = join(dirname(target), `.quoin-${randomUUID()}.tmp`);
  const file = await open(temporary, 'ax', replaced?.mode).catch(refuse);
  const write = async (pieces: Iterable<Uint8Array>): Promise<void> => {
    for (const piece of pieces) {
      if (piece.length > 0) await file.appendFile(isGzipped ? await promisify(gzip)(piece) : piece).catch(refuse);
      else await setImmediate();
    }
  };
  try {
    let rowCount = 0;
    for await (const batch of batches) {
      await write(encoder.write(batch));
      rowCount += batch.rowCount;
    }
    await write(encoder.end());
    await file.sync().catch(refuse);
    await file.close().catch(refuse);
    await rename(temporary, target).catch(refuse);
    return { rowCount };
  } catch (error) {
    await Promise.allSettled([file.close(), rm(temporary, { force: true })]);
    throw error;
  }
}
