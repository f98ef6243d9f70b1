// A data file is blocks end to end. It is written once, and the manifest has each block's place and checksum.

import { crc32 } from 'node:zlib';
import { QuoinError } from '../../core/errors.ts';
import { type MemoryBudget, megabytes } from '../../core/memory-budget.ts';
import { Slabs } from '../slabs.ts';
import type { StoredDictionary } from '../table-version.ts';
import { bytesToStore, type Memory } from './contents.ts';
import type { DiskFile } from './disk.ts';
import { allEnded, dataName, type FolderFiles } from './files.ts';
import type { Block, DataFile, Manifest } from './manifest.ts';

/** The checksum of so many bytes holds the thread for about a millisecond. */
const PIECE_BYTES = 2 * 2 ** 20;
/** As many as Node's thread pool runs at once. */
const READS_AT_ONCE = 4;

/** Writes and syncs a generation's data file. `pause` is awaited between pieces, and may throw to stop it. */
export function writeDataFile(
  files: FolderFiles,
  generation: number,
  memories: ReadonlyMap<Memory, StoredDictionary | undefined>,
  pause: () => Promise<void> | void,
): Promise<Map<Memory, Block>> {
  return files.using(dataName(generation), 'create', async (file) => {
    const blocks = new Map<Memory, Block>();
    let offset = 0;
    for (const [memory, dictionary] of memories) {
      const bytes = bytesToStore(memory, dictionary);
      let checksum = 0;
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
        const piece = bytes.subarray(at, at + PIECE_BYTES);
        const writing = file.write(piece, offset + at);
        checksum = crc32(piece, checksum);
        await writing;
        await pause();
      }
      blocks.set(memory, { file: generation, offset, length: bytes.length, checksum });
      offset += bytes.length;
    }
    await file.sync();
    return blocks;
  });
}

/** Reads each of a manifest's blocks into memory of its own. The slabs are the caller's to release from the budget. */
export async function readBlocks(files: FolderFiles, manifest: Manifest, budget: MemoryBudget): Promise<Memory[]> {
  const { blocks, tables } = manifest;
  const slabBlocks = new Set(tables.flatMap(({ slabs }) => slabs));
  const needed = blocks.reduce((sum, { length }, place) => sum + (slabBlocks.has(place) ? length : 0), 0);
  if (needed > budget.available) {
    throw new QuoinError(
      'OUT_OF_MEMORY',
      `The tables in "${files.path}" need ${megabytes(needed)} of memory, and more for their keys and for queries, ` +
        `but ${megabytes(budget.limit)} are allowed. Raise memoryLimit.`,
    );
  }
  const slabs = new Slabs(budget);
  const memories = blocks.map(({ length }, place) =>
    slabBlocks.has(place) ? slabs.buffers[slabs.create(length)] : new Uint8Array(length),
  );
  const reads = new Map(manifest.files.map(({ generation }) => [generation, [] as BlockRead[]]));
  for (const [place, block] of blocks.entries()) reads.get(block.file)?.push({ block, memory: memories[place] });
  await inParallel(manifest.files, (file) => readDataFile(files, file, reads.get(file.generation) ?? []));
  slabs.handOver();
  return memories;
}

interface BlockRead {
  readonly block: Block;
  readonly memory: Memory;
}

function readDataFile(files: FolderFiles, { generation, size }: DataFile, reads: readonly BlockRead[]): Promise<void> {
  const name = dataName(generation);
  return files.using(name, 'read', async (file) => {
    const found = await file.size();
    if (found !== size) throw files.damaged(name, `it has ${found} bytes instead of ${size}`);
    await inParallel(reads, async (read) => {
      if (await readsIntact(file, read)) return;
      throw files.damaged(name, `the checksum of the block at byte ${read.block.offset} is wrong`);
    });
  });
}

async function readsIntact(file: DiskFile, { block, memory }: BlockRead): Promise<boolean> {
  const bytes = memory instanceof Uint8Array ? memory : new Uint8Array(memory);
  let checksum = 0;
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
    const piece = bytes.subarray(at, at + PIECE_BYTES);
    await file.read(piece, block.offset + at);
    checksum = crc32(piece, checksum);
  }
  return checksum === block.checksum;
}

function inParallel<T>(items: readonly T[], work: (item: T) => Promise<void>): Promise<void> {
  const queue = items.values();
  const takeTurns = async (): Promise<void> => {
    for (const item of queue) await work(item);
  };
  return allEnded(Array.from({ length: READS_AT_ONCE }, takeTurns));
}
