import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { MemoryBudget } from '../../core/memory-budget.ts';
import { concatBytes } from '../../core/vectors/slice.ts';
import { fileError } from '../../formats/file-error.ts';
import { checkRoom, type InputFile } from '../../formats/format.ts';

export interface OpenFile extends InputFile {
  close(): Promise<void>;
}

export interface FoundFile {
  readonly path: string;
  readonly size: number;
}

const SPOOL_MEMORY_BYTES = 32 * 2 ** 20;

async function readAt(handle: FileHandle, position: number, length: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(Buffer.allocUnsafeSlow(length).buffer, 0, length);
  let filled = 0;
  while (filled < length) {
    const { bytesRead } = await handle.read(bytes, filled, Math.min(length - filled, 2 ** 30), position + filled);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return bytes.subarray(0, filled);
}

export async function openFile({ path, size }: FoundFile): Promise<OpenFile> {
  const refuse = (error: unknown): never => {
    throw fileError(`read "${path}"`, error);
  };
  const handle = await open(path).catch(refuse);
  return {
    name: `"${path}"`,
    read: (position, length) => readAt(handle, position, Math.max(0, Math.min(length, size - position))).catch(refuse),
    size: async () => size,
    close: () => handle.close(),
  };
}

/**
 * Makes a stream readable more than once, as a late change of type or a Parquet footer requires. It pulls bytes only
 * when they are asked for, keeps the first 32 MiB in memory, and the rest in a temporary file that has no name.
 */
export class Spool implements OpenFile {
  readonly name = 'The source';
  private readonly next: () => Promise<Uint8Array | undefined>;
  private readonly budget: MemoryBudget;
  private readonly kept: Uint8Array[] = [];
  private keptBytes = 0;
  private overflow?: FileHandle;
  private length = 0;
  private ended = false;

  constructor(next: () => Promise<Uint8Array | undefined>, budget: MemoryBudget) {
    this.next = next;
    this.budget = budget;
  }

  async read(position: number, length: number): Promise<Uint8Array> {
    while (!this.ended && this.length < position + length) await this.pull();
    const end = Math.min(position + length, this.length);
    const parts: Uint8Array[] = [];
    let start = 0;
    for (const chunk of this.kept) {
      if (start < end && start + chunk.length > position) {
        parts.push(chunk.subarray(Math.max(0, position - start), end - start));
      }
      start += chunk.length;
    }
    const from = Math.max(position, this.keptBytes);
    if (this.overflow && from < end) parts.push(await readAt(this.overflow, from - this.keptBytes, end - from));
    return concatBytes(parts);
  }

  async size(): Promise<number> {
    while (!this.ended) {
      await this.pull();
      if (this.length > 4 * this.budget.limit) checkRoom(this.budget, this.length);
    }
    return this.length;
  }

  async close(): Promise<void> {
    this.ended = true;
    await this.overflow?.close();
  }

  private async pull(): Promise<void> {
    const chunk = await this.next();
    this.ended ||= chunk === undefined;
    if (this.ended || !chunk) return;
    if (this.keptBytes < SPOOL_MEMORY_BYTES) {
      this.kept.push(chunk);
      this.keptBytes += chunk.length;
    } else await this.spill(chunk);
    this.length += chunk.length;
  }

  private async spill(chunk: Uint8Array): Promise<void> {
    try {
      if (!this.overflow) {
        const path = join(tmpdir(), `quoin-${randomUUID()}`);
        this.overflow = await open(path, 'ax+', 0o600);
        await unlink(path);
      }
      await this.overflow.appendFile(chunk);
    } catch (error) {
      throw fileError(`keep a long stream in "${tmpdir()}"`, error);
    }
  }
}
