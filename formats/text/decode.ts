import { isAscii, isUtf8 } from 'node:buffer';
import { bufferOf } from '../../core/vectors/read.ts';
import { concatBytes } from '../../core/vectors/slice.ts';
import { chunksOf } from '../chunks.ts';
import type { InputFile } from '../format.ts';
import { CR, LF, TextFault } from './cells.ts';

export interface Decoding {
  readonly encoding?: string;
  /** Text that is not UTF-8 may be taken for Windows-1252. */
  readonly mayGuess: boolean;
  note(text: string): void;
}

const UTF8_BOM = '\xef\xbb\xbf';

/** UTF-16 shows by its byte order mark, or by the zero in every other byte of ASCII text. */
function utf16Of(head: Uint8Array): string | undefined {
  const text = bufferOf(head).toString('latin1', 0, 8);
  if (/^\xff\xfe|^(?:[^\0]\0){3}/.test(text)) return 'utf-16le';
  return /^\xfe\xff|^(?:\0[^\0]){3}/.test(text) ? 'utf-16be' : undefined;
}

/** How much of the bytes is left without the character that their end may cut in two. */
function wholeCharacters(bytes: Uint8Array): number {
  for (let at = bytes.length - 1; at >= Math.max(0, bytes.length - 3) && bytes[at] >= 0x80; at--) {
    if (bytes[at] >= 0xc0) return at;
  }
  return bytes.length;
}

/** The place of the first byte that is not UTF-8, and whether a longer character comes anywhere in the bytes. */
function inspect(bytes: Uint8Array): { position: number; hasUtf8: boolean } {
  const text = bufferOf(bytes).toString();
  const bad = text.indexOf('\ufffd');
  const good = text.match(/[^\0-\x7f\ufffd]/gu)?.length ?? 0;
  // Two Windows-1252 letters can be a UTF-8 character by chance, but that is rare beside those that are not.
  return { position: Buffer.byteLength(text.slice(0, bad)), hasUtf8: good * 4 >= (text.match(/\ufffd/g)?.length ?? 0) };
}

/** Turns the chunks of a file into UTF-8. */
class Transcoder {
  private readonly decoding: Decoding;
  private decoder?: TextDecoder;
  private isSurelyUtf8: boolean;
  private carried?: Uint8Array;

  constructor(decoding: Decoding) {
    this.decoding = decoding;
    this.isSurelyUtf8 = decoding.encoding !== undefined || !decoding.mayGuess;
  }

  /** Gives the text up to any fault before it throws, so that the fault is at the end of what has been given. */
  *convert(chunk: Uint8Array, isLast: boolean): Generator<Uint8Array> {
    const { carried } = this;
    const joined = !carried ? this.begin(chunk) : carried.length > 0 ? concatBytes([carried, chunk]) : chunk;
    const bytes = joined.subarray(0, this.decoder || isLast ? joined.length : wholeCharacters(joined));
    this.carried = new Uint8Array(joined.subarray(bytes.length));
    if (!this.decoder && !isUtf8(bytes)) {
      const { position, hasUtf8 } = inspect(bytes);
      if (this.isSurelyUtf8 || hasUtf8) {
        yield bytes.subarray(0, position);
        const advice = this.decoding.mayGuess ? '. If it has another encoding, set csv.encoding' : '';
        throw new TextFault(Number.POSITIVE_INFINITY, `the text is not valid UTF-8${advice}`);
      }
      this.decoding.note('is not UTF-8, and was read as Windows-1252. Set csv.encoding if that is wrong.');
      this.decoder = new TextDecoder('windows-1252');
    }
    this.isSurelyUtf8 ||= !this.decoder && !isAscii(bytes);
    yield this.decoder ? decode(this.decoder, bytes, isLast) : bytes;
  }

  /** Chooses a decoder by the first chunk, and drops a UTF-8 byte order mark from it. */
  private begin(chunk: Uint8Array): Uint8Array {
    if (bufferOf(chunk).toString('latin1', 0, UTF8_BOM.length) === UTF8_BOM) {
      this.isSurelyUtf8 = true;
      return chunk.subarray(UTF8_BOM.length);
    }
    const { encoding, note } = this.decoding;
    const decoder = new TextDecoder(encoding ?? utf16Of(chunk), { fatal: true });
    if (decoder.encoding !== 'utf-8') this.decoder = decoder;
    if (this.decoder && !encoding) note(`was read as ${decoder.encoding.toUpperCase()}.`);
    return chunk;
  }
}

function decode(decoder: TextDecoder, bytes: Uint8Array, isLast: boolean): Uint8Array {
  try {
    // Without `stream`, Node 20 reads Windows-1252 as Latin-1.
    return Buffer.from(decoder.decode(bytes, { stream: true }) + (isLast ? decoder.decode() : ''));
  } catch {
    throw new TextFault(Number.POSITIVE_INFINITY, `the text from here on is not valid ${decoder.encoding}`);
  }
}

/** A file's text as UTF-8, without a byte order mark. */
export async function* utf8ChunksOf(file: InputFile, decoding: Decoding): AsyncGenerator<Uint8Array> {
  const transcoder = new Transcoder(decoding);
  for await (const chunk of chunksOf(file)) yield* transcoder.convert(chunk, false);
  yield* transcoder.convert(new Uint8Array(0), true);
}

/** The line that holds a position, or that of the first undecodable byte. Lines are counted only to report an error. */
export async function lineAt(chunks: AsyncIterable<Uint8Array>, position: number): Promise<number> {
  let line = 1;
  let left = position;
  let previous = 0;
  try {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length && at < left; at++) {
        if (chunk[at] === CR || (chunk[at] === LF && previous !== CR)) line++;
        previous = chunk[at];
      }
      left -= chunk.length;
      if (left <= 0) break;
    }
  } catch (error) {
    if (!(error instanceof TextFault)) throw error;
  }
  return line;
}
