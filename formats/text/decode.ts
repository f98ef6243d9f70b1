import { isUtf8 } from 'node:buffer';
import { bufferOf } from '../../core/vectors/read.ts';
import { concatBytes } from '../../core/vectors/slice.ts';
import { chunksOf } from '../chunks.ts';
import type { InputFile } from '../format.ts';
import { CR, LF, TextFault } from './cells.ts';

const BYTE_ORDER_MARKS: Readonly<Record<string, string>> = {
  'utf-8': '\xef\xbb\xbf',
  'utf-16le': '\xff\xfe',
  'utf-16be': '\xfe\xff',
};
const ENCODING_ADVICE =
  'Set csv.encoding to the one that the file has. For Excel\'s plain "CSV" that is "windows-1252" in Western Europe and ' +
  'the Americas, and elsewhere one such as "windows-1250", "windows-1251", "gbk", "shift_jis" or "euc-kr"';

/** Bytes that are not valid in the encoding. Its position is that of their chunk in the file, before decoding. */
class EncodingFault extends TextFault {}

/** Turns the next bytes into UTF-8, or throws. It is called without bytes at the end. */
type Transcode = (bytes?: Uint8Array) => Uint8Array;

/** The encoding that the user names, or else the one that the first bytes mark, or else UTF-8. */
function encodingOf(head: Uint8Array, label: string | undefined): string {
  const start = bufferOf(head).toString('latin1', 0, 3);
  const marked = Object.keys(BYTE_ORDER_MARKS).find((encoding) => start.startsWith(BYTE_ORDER_MARKS[encoding]));
  // "utf-16" leaves the order of bytes to the mark.
  const isOpen = label === undefined || (label.toLowerCase() === 'utf-16' && marked === 'utf-16be');
  return new TextDecoder(isOpen ? marked : label).encoding;
}

function transcoderFrom(encoding: string): Transcode {
  if (encoding === 'utf-8') return utf8Checker();
  const decoder = new TextDecoder(encoding, { fatal: true });
  return (bytes) => Buffer.from(decoder.decode(bytes, { stream: bytes !== undefined }));
}

/** UTF-8 needs no decoding, and checking it is many times faster. */
function utf8Checker(): Transcode {
  let carried: Uint8Array | undefined;
  return (chunk) => {
    const joined = carried?.length ? concatBytes(chunk ? [carried, chunk] : [carried]) : (chunk ?? new Uint8Array(0));
    const bytes = joined.subarray(0, chunk ? wholeCharacters(joined) : joined.length);
    if (!isUtf8(bytes)) throw new RangeError('not UTF-8');
    const hasMark = !carried && bufferOf(bytes).toString('latin1', 0, 3) === BYTE_ORDER_MARKS['utf-8'];
    carried = new Uint8Array(joined.subarray(bytes.length));
    return hasMark ? bytes.subarray(3) : bytes;
  };
}

/** How much of the bytes is left without the character that their end may cut in two. */
function wholeCharacters(bytes: Uint8Array): number {
  for (let at = bytes.length - 1; at >= Math.max(0, bytes.length - 3) && bytes[at] >= 0x80; at--) {
    if (bytes[at] >= 0xc0) return at;
  }
  return bytes.length;
}

/** Cuts after each line end, with the zero that completes it in UTF-16. */
function* linesIn(chunk: Uint8Array): Generator<Uint8Array> {
  let start = 0;
  for (let at = 0; at < chunk.length; at++) {
    if (chunk[at] !== LF && chunk[at] !== CR) continue;
    const end = at + (chunk[at + 1] === 0 ? 2 : 1);
    yield chunk.subarray(start, end);
    start = end;
  }
  yield chunk.subarray(start);
}

/**
 * A file's text as UTF-8, without a byte order mark. From the position `byLineFrom` in the file on, it comes a line at
 * a time, so that all the lines before a fault are given.
 */
export async function* utf8ChunksOf(
  file: InputFile,
  label: string | undefined,
  byLineFrom = Number.POSITIVE_INFINITY,
): AsyncGenerator<Uint8Array> {
  let encoding = 'utf-8';
  let transcode: Transcode | undefined;
  let position = 0;
  const checked = (bytes?: Uint8Array): Uint8Array => {
    try {
      return transcode?.(bytes) ?? new Uint8Array(0);
    } catch {
      const fault = bytes ? 'the text is not valid' : 'the file is cut off in the middle of a character, or is not';
      throw new EncodingFault(position, `${fault} ${encoding.toUpperCase()}. ${ENCODING_ADVICE}`);
    }
  };
  for await (const chunk of chunksOf(file)) {
    if (!transcode) {
      encoding = encodingOf(chunk, label);
      transcode = transcoderFrom(encoding);
    }
    const { length } = chunk;
    for (const piece of position + length > byLineFrom ? linesIn(chunk) : [chunk]) yield checked(piece);
    position += length;
  }
  yield checked();
}

/** The line that a fault is on. Lines are counted only to report an error, by reading the file again. */
export async function lineOf(fault: TextFault, file: InputFile, label: string | undefined): Promise<number> {
  const isInBytes = fault instanceof EncodingFault;
  let line = 1;
  let left = isInBytes ? Number.POSITIVE_INFINITY : fault.position;
  let previous = 0;
  try {
    for await (const chunk of utf8ChunksOf(file, label, isInBytes ? fault.position : undefined)) {
      for (let at = 0; at < chunk.length && at < left; at++) {
        if (chunk[at] === CR || (chunk[at] === LF && previous !== CR)) line++;
        previous = chunk[at];
      }
      left -= chunk.length;
      if (left <= 0) break;
    }
  } catch (error) {
    if (!(error instanceof EncodingFault)) throw error;
  }
  return line;
}
