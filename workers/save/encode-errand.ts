import { withDocumentsAsText } from '../../core/json/vector.ts';
import { freeBuffers } from '../../core/vectors/free-buffers.ts';
import { buffersOf } from '../../core/vectors/slice.ts';
import type { Shipment } from '../../formats/format.ts';
import { WRITERS } from '../../formats/registry.ts';
import type { RowBlock, SaveSettings } from '../../formats/writer.ts';

export interface EncodeWork {
  readonly block: RowBlock;
  readonly settings: SaveSettings;
}

export function buffersOfBlock({ batches }: RowBlock): ArrayBuffer[] {
  return buffersOf(batches.flatMap(({ columns }) => columns));
}

/** A PP's part in a save: it turns a block of rows into a piece of the file. */
export async function encodeBlock({ block, settings }: EncodeWork): Promise<Shipment> {
  const writer = await WRITERS[settings.format]();
  const written = { ...block, batches: block.batches.map((batch) => withDocumentsAsText(batch, block.columns)) };
  const piece = await writer.encode(written, settings);
  const kept = new Set(piece.transfer);
  freeBuffers(
    buffersOfBlock({ ...block, batches: [...block.batches, ...written.batches] }).filter((buffer) => !kept.has(buffer)),
  );
  return piece;
}
