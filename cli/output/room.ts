import { QuoinError } from '../../api/index.ts';
import type { TextRow } from './values.ts';

const BYTES_PER_CELL = 64;
/** A value is copied a few times on its way out. */
const BYTES_PER_CHARACTER = 4;
/** Replacing a character leaves a few small objects behind, until the whole value is done. */
const BYTES_PER_ESCAPE = 64;
const LONG_VALUE = 65_536;
const USABLE_SHARE = 0.6;
/** Every JS heap has this much. */
const NEGLIGIBLE_BYTES = 8_000_000;

/**
 * Refuses rows whose printing would overfill the JS heap, which would end the process. `keptBytes` are those of earlier
 * rows that wait to be printed. Gives the bytes of all.
 */
export function checkRoomToPrint(rows: readonly TextRow[], keptBytes: number): number {
  let bytes = keptBytes;
  for (const row of rows) for (const text of row) bytes += bytesToPrint(text ?? '');
  if (bytes < NEGLIGIBLE_BYTES) return bytes;
  if (bytes <= process.getBuiltinModule('node:v8').getHeapStatistics().heap_size_limit * USABLE_SHARE) return bytes;
  throw new QuoinError(
    'OUT_OF_MEMORY',
    'Out of memory: the result is too large to print. Write it to a file with --output.',
  );
}

function bytesToPrint(text: string): number {
  let escapes = 0;
  if (text.length > LONG_VALUE) for (const mark = /[\p{C}"\\|`*[\]<>&~_]/gu; mark.test(text); ) escapes++;
  return BYTES_PER_CELL + BYTES_PER_CHARACTER * text.length + BYTES_PER_ESCAPE * escapes;
}
