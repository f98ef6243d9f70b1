import { bufferOf } from '../../core/vectors/read.ts';
import type { InputFile } from '../format.ts';
import type { FileShare, Stretch } from '../share.ts';
import { WHOLE_FILE } from '../share.ts';
import type { TextBlock } from './blocks.ts';

export interface SharedBlock<Layout> extends TextBlock<Layout> {
  readonly stretch?: Stretch;
}

/** The first bytes of gzip and of UTF-16, whose text is far longer or shorter than its file. */
const RECODED_STARTS = ['1f8b', 'fffe', 'feff'];

/**
 * The blocks that a share has rows in, and the first, from which every node takes the same guess. The blocks before
 * a share are still cut, since only that tells a line break in quotes from the end of a record.
 */
export async function* blocksInShare<Layout>(
  blocks: AsyncIterable<TextBlock<Layout>>,
  file: InputFile,
  share: FileShare,
): AsyncGenerator<SharedBlock<Layout>> {
  const isRecoded = RECODED_STARTS.includes(bufferOf(await file.read(0, 2)).toString('hex'));
  const size = await file.size();
  for await (const block of blocks) {
    const { position, bytes, layout, isFirst } = block;
    const stretch = isRecoded ? undefined : { from: position / size, to: (position + bytes.length) / size };
    if (isFirst) share.noteReading(`file ${file.name}`, JSON.stringify(layout));
    if (isFirst || !share.skips(stretch ?? WHOLE_FILE)) yield { ...block, stretch };
    if (share.skips({ from: stretch?.to ?? 0, to: Number.POSITIVE_INFINITY })) return;
  }
}
