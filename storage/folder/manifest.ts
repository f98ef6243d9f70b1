// The manifest says what a database held at its last checkpoint, and where the bytes are.

import { crc32 } from 'node:zlib';
import { type LastingView, VIEW } from './definition-forms.ts';
import { type FolderFiles, MANIFEST } from './files.ts';
import { list, readForm, record, TEXT, tooNew, WHOLE, writeForm } from './forms.ts';
import { type ListedTable, TABLE } from './table-forms.ts';

/** What is written. Every earlier version is read. */
export const FORMAT_VERSION = 2;
const MAGIC = 'QUOIN-DB';
const AT = { version: 8, checksum: 12, json: 16 } as const;

/** A slab or a bitmap of live rows, in a data file. */
export interface Block {
  /** The generation that wrote the file. */
  readonly file: number;
  readonly offset: number;
  readonly length: number;
  readonly checksum: number;
}

export interface DataFile {
  readonly generation: number;
  readonly size: number;
}

export interface Manifest {
  readonly generation: number;
  /** Eight random bytes in hex, which tie the log to this manifest. */
  readonly logMarker: string;
  readonly files: readonly DataFile[];
  readonly blocks: readonly Block[];
  readonly tables: readonly ListedTable[];
  readonly views: readonly LastingView[];
}

const BLOCK = record<Block>({
  file: ['file', WHOLE],
  offset: ['offset', WHOLE],
  length: ['length', WHOLE],
  checksum: ['checksum', WHOLE],
});

const FORM = record<Manifest>({
  generation: ['generation', WHOLE],
  logMarker: ['log_marker', TEXT],
  files: ['files', list(record<DataFile>({ generation: ['generation', WHOLE], size: ['size', WHOLE] }))],
  blocks: ['blocks', list(BLOCK)],
  tables: ['tables', list(TABLE)],
  views: ['views', list(VIEW)],
});

export function encodeManifest(manifest: Manifest): Buffer {
  const json = writeForm(FORM, manifest);
  const header = Buffer.alloc(AT.json);
  header.write(MAGIC, 'latin1');
  header.writeUInt32LE(FORMAT_VERSION, AT.version);
  header.writeUInt32LE(crc32(json), AT.checksum);
  return Buffer.concat([header, json]);
}

export function formatVersionOf(manifest: Buffer): number {
  return manifest.readUInt32LE(AT.version);
}

export function decodeManifest(bytes: Buffer, files: FolderFiles): Manifest {
  if (bytes.length < AT.json || bytes.toString('latin1', 0, MAGIC.length) !== MAGIC) {
    throw files.damaged(MANIFEST, 'it does not begin as a manifest does');
  }
  const version = formatVersionOf(bytes);
  if (version < 1 || version > FORMAT_VERSION) throw tooNew(files, MANIFEST, `format version ${version}`);
  const json = bytes.subarray(AT.json);
  if (crc32(json) !== bytes.readUInt32LE(AT.checksum)) throw files.damaged(MANIFEST, 'its checksum is wrong');
  return readForm(FORM, json, files, MANIFEST);
}
