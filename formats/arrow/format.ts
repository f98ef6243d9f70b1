import type { Format, InputFile, ReadContext } from '../format.ts';
import { WHOLE_FILE } from '../share.ts';
import { locatedError, type SourceBatch } from '../source-batch.ts';
import { ArrowBatchReader } from './batch-reader.ts';
import { runUnpackTask } from './compression.ts';
import { IpcReader } from './ipc-reader.ts';

// Loads Arrow's IPC files and streams.

async function* batchesOf(file: InputFile, context: ReadContext): AsyncGenerator<SourceBatch> {
  const reader = new ArrowBatchReader(
    (name) => context.wants(name),
    (name) => context.declaredType(name),
  );
  try {
    for await (const table of new IpcReader(file, context).tables()) yield* reader.read(table);
  } catch (error) {
    throw locatedError(file.name, error);
  }
}

export const ARROW: Format = {
  async read(context) {
    for await (const file of context.files()) {
      for await (const batch of batchesOf(file, context)) {
        await context.emit(batch);
        if (context.share?.skips(WHOLE_FILE)) break;
      }
    }
  },
  runTask: runUnpackTask,
};
