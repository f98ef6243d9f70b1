// The log holds the commits since the last checkpoint. Those that share a sync are one *frame*, and a frame is written
// only when the one before it is synced. So only the last can be torn, and a bad frame before a good one is damage.

import { crc32 } from 'node:zlib';
import type { QuoinError } from '../../core/errors.ts';
import type { DiskFile } from './disk.ts';
import { type FolderFiles, logName } from './files.ts';
import type { Manifest } from './manifest.ts';

const MAGIC = 'QUOINLOG';
const HEADER_BYTES = 16;
/** A frame begins with the log's marker. Its checksum is of all that follows it. */
const AT = { checksum: 8, number: 12, length: 16, payload: 24 } as const;
/** Zeros are written ahead of small frames, since a sync is quicker when the file has not grown. */
const AHEAD_BYTES = 256 * 1024;

type LogIdentity = Pick<Manifest, 'generation' | 'logMarker'>;

/** Where a log's last whole frame ends, and how many it has. */
export interface LogEnd {
  readonly bytes: number;
  readonly frames: number;
}

export const EMPTY_LOG_END: LogEnd = { bytes: HEADER_BYTES, frames: 0 };

export function emptyLog(marker: string): Buffer {
  return Buffer.concat([Buffer.from(MAGIC, 'latin1'), Buffer.from(marker, 'hex')]);
}

/** The payloads of the whole frames. */
export async function readLog(
  files: FolderFiles,
  { generation, logMarker }: LogIdentity,
): Promise<{ payloads: Buffer[]; end: LogEnd }> {
  const name = logName(generation);
  const bytes = await files.readWhole(name);
  if (!bytes.subarray(0, HEADER_BYTES).equals(emptyLog(logMarker))) {
    throw files.damaged(name, "it does not begin as this manifest's log does");
  }
  const marker = Buffer.from(logMarker, 'hex');
  const payloads: Buffer[] = [];
  let end = HEADER_BYTES;
  for (;;) {
    const frame = frameAt(bytes, end, marker);
    if (frame?.number !== payloads.length) break;
    payloads.push(frame.payload);
    end += AT.payload + frame.payload.length;
  }
  for (let at = bytes.indexOf(marker, end); at >= 0; at = bytes.indexOf(marker, at + 1)) {
    if ((frameAt(bytes, at, marker)?.number ?? -1) < payloads.length) continue;
    throw files.damaged(name, `the commit at byte ${end} is unreadable, and is not the last`);
  }
  return { payloads, end: { bytes: end, frames: payloads.length } };
}

function frameAt(log: Buffer, at: number, marker: Buffer): { number: number; payload: Buffer } | undefined {
  const rest = log.subarray(at);
  if (rest.length < AT.payload || !rest.subarray(0, marker.length).equals(marker)) return undefined;
  const end = AT.payload + Number(rest.readBigUInt64LE(AT.length));
  if (end > rest.length || crc32(rest.subarray(AT.number, end)) !== rest.readUInt32LE(AT.checksum)) return undefined;
  return { number: rest.readUInt32LE(AT.number), payload: rest.subarray(AT.payload, end) };
}

export class LogWriter {
  /** How far the file has been written, with frames or zeros. */
  private size: number;

  private constructor(
    private readonly files: FolderFiles,
    private readonly file: DiskFile,
    private readonly marker: Buffer,
    public end: LogEnd,
  ) {
    this.size = end.bytes;
  }

  static async open(files: FolderFiles, { generation, logMarker }: LogIdentity, end: LogEnd): Promise<LogWriter> {
    return new LogWriter(files, await files.open(logName(generation), 'update'), Buffer.from(logMarker, 'hex'), end);
  }

  /** Adds a frame and syncs it. The parts together must be a multiple of 8 bytes long. */
  async append(parts: readonly Uint8Array[]): Promise<void> {
    const frame = Buffer.concat([Buffer.alloc(AT.payload), ...parts]);
    frame.set(this.marker);
    frame.writeUInt32LE(this.end.frames, AT.number);
    frame.writeBigUInt64LE(BigInt(frame.length - AT.payload), AT.length);
    frame.writeUInt32LE(crc32(frame.subarray(AT.number)), AT.checksum);
    const end = this.end.bytes + frame.length;
    try {
      await this.file.write(frame, this.end.bytes);
      if (end > this.size) await this.writeAhead(end, frame.length < AHEAD_BYTES / 8 ? AHEAD_BYTES : 0);
      await this.file.sync();
    } catch (error) {
      await this.dropTail().catch((failure: QuoinError) => {
        this.files.doubt ??= failure;
      });
      throw error;
    }
    this.end = { bytes: end, frames: this.end.frames + 1 };
  }

  /** Cuts off all that follows the last whole frame, and syncs the rest. */
  async dropTail(): Promise<void> {
    await this.file.truncate(this.end.bytes);
    this.size = this.end.bytes;
    await this.file.sync();
  }

  close(): Promise<void> {
    return this.file.close();
  }

  private async writeAhead(position: number, bytes: number): Promise<void> {
    this.size = position + bytes;
    // A disk that has room for the commit need not have room for these.
    if (bytes > 0) await this.file.write(new Uint8Array(bytes), position).catch(() => {});
  }
}
