import { randomBytes } from 'node:crypto';
import { required } from '../../core/errors.ts';
import { type Contents, listTable, type Memory, memoryOf } from './contents.ts';
import { writeDataFile } from './data-files.ts';
import { allEnded, dataName, type FolderFiles, logName, MANIFEST, NEXT_MANIFEST } from './files.ts';
import { emptyLog } from './log.ts';
import { type Block, type DataFile, encodeManifest, type Manifest } from './manifest.ts';

/** A data file's blocks move to the next one once they fill less of it than this. */
const LEAST_USED_SHARE = 0.5;

interface StoredMemory {
  readonly block: Block;
  /** For a dictionary's slab, how many entries the block has. */
  readonly entries: number;
}

/** What a manifest says, as far as the next checkpoint needs it. It keeps no table alive. */
export interface Checkpoint extends Pick<Manifest, 'generation' | 'logMarker' | 'files'> {
  readonly manifestBytes: Buffer;
  readonly stored: WeakMap<Memory, StoredMemory>;
}

export interface CheckpointOptions {
  readonly generation: number;
  /** Its blocks are not written again. */
  readonly last?: Checkpoint;
  /** Whether to empty the data files that are mostly unused, which takes room before it gives any. */
  readonly compacts?: boolean;
  readonly pause?: () => Promise<void> | void;
}

export function namesUsedBy({ generation, files }: Checkpoint): string[] {
  return [logName(generation), ...files.map((file) => dataName(file.generation))];
}

/** The checkpoint that was read. `memories` has what each of its blocks was read into. */
export function checkpointOf(
  { generation, logMarker, files, blocks }: Manifest,
  manifestBytes: Buffer,
  { tables }: Contents,
  memories: readonly Memory[],
): Checkpoint {
  const used = memoryOf(tables);
  const stored = new WeakMap(
    memories.map((memory, place) => [memory, { block: blocks[place], entries: used.get(memory)?.size ?? 0 }]),
  );
  return { generation, logMarker, files, manifestBytes, stored };
}

/** Writes all of a checkpoint, with its manifest under another name. Nothing counts until `swapManifest`. */
export async function prepareCheckpoint(
  files: FolderFiles,
  contents: Contents,
  { generation, last, compacts = false, pause = (): void => {} }: CheckpointOptions,
): Promise<Checkpoint> {
  const used = memoryOf(contents.tables);
  const stored = new Map<Memory, StoredMemory>();
  for (const [memory, dictionary] of used) {
    const earlier = last?.stored.get(memory);
    if (earlier && earlier.entries >= (dictionary?.size ?? 0)) stored.set(memory, earlier);
  }
  const dataFiles = filesWorthKeeping(last?.files ?? [], stored, compacts ? LEAST_USED_SHARE : 0);
  const kept = new Set(dataFiles.map((file) => file.generation));
  for (const [memory, { block }] of stored) if (!kept.has(block.file)) stored.delete(memory);

  const unwritten = new Map([...used].filter(([memory]) => !stored.has(memory)));
  if (unwritten.size > 0) {
    let size = 0;
    for (const [memory, block] of await writeDataFile(files, generation, unwritten, pause)) {
      stored.set(memory, { block, entries: used.get(memory)?.size ?? 0 });
      size += block.length;
    }
    dataFiles.push({ generation, size });
  }

  const places = new Map([...stored.keys()].map((memory, place) => [memory, place]));
  const outline = { generation, logMarker: randomBytes(8).toString('hex'), files: dataFiles };
  const manifestBytes = encodeManifest({
    ...outline,
    blocks: [...stored.values()].map(({ block }) => block),
    tables: contents.tables.map((table) => listTable(table, (memory) => required(places.get(memory), 'a block'))),
    views: contents.views,
  });
  await allEnded([
    files.writeWhole(NEXT_MANIFEST, manifestBytes),
    files.writeWhole(logName(generation), emptyLog(outline.logMarker)),
  ]);
  // Otherwise a power cut could keep the swap, and lose the name of a file that the new manifest needs.
  await files.syncNames();
  return { ...outline, manifestBytes, stored: new WeakMap(stored) };
}

export async function swapManifest(files: FolderFiles): Promise<void> {
  await files.rename(NEXT_MANIFEST, MANIFEST);
  await files.syncNames();
}

function filesWorthKeeping(
  files: readonly DataFile[],
  stored: ReadonlyMap<Memory, StoredMemory>,
  leastShare: number,
): DataFile[] {
  const usedBytes = new Map<number, number>();
  for (const { block } of stored.values()) usedBytes.set(block.file, (usedBytes.get(block.file) ?? 0) + block.length);
  return files.filter(({ generation, size }) => (usedBytes.get(generation) ?? 0) > leastShare * size);
}
