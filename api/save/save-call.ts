import { resolve } from 'node:path';
import { inputError } from '../../formats/source-batch.ts';
import type { Answers, SqlText } from '../../workers/protocol.ts';
import { describe } from '../options.ts';
import type { SessionLink } from '../session-link.ts';
import { type SaveOptions, saveSettingsOf } from './options.ts';
import { withTemporaryFile } from './temporary-file.ts';
import { isSaveStream, type SaveStream, saveToStream } from './to-stream.ts';

/**
 * Where `save` writes: the path of a file, or a Node or web writable stream.
 *
 * @example
 * await db.save(response, 'select * from orders', [], { format: 'csv' });
 */
export type SaveTarget = string | SaveStream;

export function checkSaveTarget(target: unknown): void {
  if (typeof target === 'string' ? target !== '' && !target.includes('\0') : isSaveStream(target)) return;
  throw inputError(`save takes the path of a file or a writable stream first, not ${describe(target)}.`);
}

export async function runSave(
  link: SessionLink,
  target: SaveTarget,
  sql: SqlText,
  options: SaveOptions,
): Promise<Answers['save']> {
  if (typeof target !== 'string') {
    return saveToStream(link, target, { kind: 'save', sql, settings: saveSettingsOf(options, undefined) }, options);
  }
  const path = resolve(target);
  const settings = saveSettingsOf(options, path);
  return withTemporaryFile(path, (file) => link.ask({ kind: 'save', sql, settings, file }, options));
}
