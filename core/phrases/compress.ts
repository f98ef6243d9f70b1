import type { FunctionBuilder, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { i8x16 } from '../../wasm/simd.ts';
import { itemAt } from '../vectors/routine-parts.ts';
import type { Workbench } from '../vectors/workbench.ts';
import { copyAllInto, copyInto, lengthOf } from '../vectors/workbench.ts';
import type { CompressedText } from './format.ts';
import {
  LENGTH_BITS,
  layoutOfParts,
  MAX_PHRASES,
  PAGE_SHIFT,
  PHRASE_BYTES,
  pagesBefore,
  TEXT_PAGE_BYTES,
} from './format.ts';

/** The first phrases each begin with one byte, so any text can be spelled. */
const SINGLE_BYTES = 256;
const HASH_BITS = 14;
const PAIRS = 2 ** 16;
/** A shorter repeat is likely to be chance, as among hexadecimal digits. */
const SHORTEST_PHRASE = 6;
/** A pair of bytes gets a phrase when it has been missed this often, as long as the table is no more than half full. */
const PAIR_MISSES = 2;
/** Phrases are learnt from stretches of this length, all over the text. */
const STRETCH_BYTES = 1024;
const SAMPLE_SHARE = 1 / 16;
const SAMPLE_BYTES = { least: 2 ** 15, most: 2 ** 19 };
/** Finding a token is a long chain of loads, so several parts of the text go side by side. */
const STREAMS = 4;

/** Less text does not repay its table, and more would take too much room to compress. */
export const TEXT_BYTES = { least: 2 ** 18, most: 2 ** 27 };
/** So much is tried first, so that little is spent on bytes that will not shrink. */
const TRIAL_BYTES = 2 ** 14;
/** With shorter tokens, reading would be slower by more than the memory is worth. */
const LARGEST_SHARE = 0.7;

/** The working tables, as offsets from one address. */
const TABLES = {
  phrases: 0,
  /** By the hash of four bytes, the offset of a phrase that may begin with them. */
  byHash: MAX_PHRASES * PHRASE_BYTES,
  /** By two bytes, a token for them both or else for the first. */
  byPair: MAX_PHRASES * PHRASE_BYTES + 2 * 2 ** HASH_BITS,
  /** By the hash of four bytes, where they last failed to find a phrase. */
  lastMiss: MAX_PHRASES * PHRASE_BYTES + 2 * 2 ** HASH_BITS + 2 * PAIRS,
  pairMisses: MAX_PHRASES * PHRASE_BYTES + 6 * 2 ** HASH_BITS + 2 * PAIRS,
  end: MAX_PHRASES * PHRASE_BYTES + 6 * 2 ** HASH_BITS + 3 * PAIRS,
} as const;

function hashAt(at: I32): I32 {
  return load
    .i32(at)
    .mul(0x9e3779b1)
    .shrU(32 - HASH_BITS);
}

/** How many of sixteen bytes are the same, from the first on. */
function sharedLength(a: I32, b: I32): I32 {
  return i8x16
    .bitmask(i8x16.eq(load.v128(a), load.v128(b)))
    .xor(-1)
    .trailingZeros();
}

const START_TABLES = routine('startTables', [I32], [], (f, tables) => {
  f.forRange(0, SINGLE_BYTES, (byte) => {
    f.storeNarrow(1, itemAt(tables, byte, PHRASE_BYTES), byte);
    f.storeNarrow(2, itemAt(tables, byte, 2), byte.mul(PHRASE_BYTES), TABLES.byPair);
  });
  const repeat = (at: I32): void => f.store(at, load.v128(at, TABLES.byPair), TABLES.byPair + 2 * SINGLE_BYTES);
  f.forRange(tables, tables.add(2 * (PAIRS - SINGLE_BYTES)), repeat, 16);
});

/** Reads a stretch as `SPELL` would, and adds a phrase for what it misses twice. Returns the table's new size in bytes. */
const LEARN = routine('learnPhrases', [I32, I32, I32, I32], [I32], (f, tables, sizeBefore, start, end) => {
  const [at, size] = [f.variable(start), f.variable(sizeBefore)];
  const addPhrase = (): void => {
    f.store(tables.add(size), load.v128(at));
    f.increment(size, PHRASE_BYTES);
  };
  f.while(at.ltU(end), () =>
    f.block((next) => {
      const hash = f.let(hashAt(at));
      const known = f.let(sharedLength(at, tables.add(load.u16(itemAt(tables, hash, 2), TABLES.byHash))));
      f.if(known.gt(2), () => {
        f.increment(at, known);
        f.jump(next);
      });
      const repeated = f.let(sharedLength(at, load.i32(itemAt(tables, hash, 4), TABLES.lastMiss)));
      const isFree = load.u16(itemAt(tables, hash, 2), TABLES.byHash).isZero();
      f.store(itemAt(tables, hash, 4), at, TABLES.lastMiss);
      f.if(
        repeated
          .ge(SHORTEST_PHRASE)
          .and(isFree)
          .and(size.lt(MAX_PHRASES * PHRASE_BYTES)),
        () => {
          f.storeNarrow(2, itemAt(tables, hash, 2), size, TABLES.byHash);
          addPhrase();
          f.increment(at, repeated);
          f.jump(next);
        },
      );
      const pair = f.let(load.u16(at));
      const misses = f.let(load.u8(tables.add(pair), TABLES.pairMisses));
      f.storeNarrow(1, tables.add(pair), misses.add(misses.lt(PAIR_MISSES)), TABLES.pairMisses);
      f.if(misses.eq(PAIR_MISSES - 1).and(size.lt((MAX_PHRASES * PHRASE_BYTES) / 2)), () => {
        f.storeNarrow(2, itemAt(tables, pair, 2), size.add(1), TABLES.byPair);
        addPhrase();
      });
      f.increment(
        at,
        load
          .u16(itemAt(tables, pair, 2), TABLES.byPair)
          .and(1)
          .add(1),
      );
    }),
  );
  f.return(size);
});

/** Writes the longest token for the bytes at `at` that stays in their page, and moves on. The text starts on a page. */
function spellOne(f: FunctionBuilder, tables: I32, at: Variable<I32>, out: Variable<I32>): void {
  const phrase = f.let(load.u16(itemAt(tables, hashAt(at), 2), TABLES.byHash));
  const length = f.let(sharedLength(at, tables.add(phrase)));
  const short = load.u16(itemAt(tables, load.u16(at), 2), TABLES.byPair);
  const token = f.let(length.gt(2).select(phrase.add(length).sub(1), short));
  const [wanted, room] = [f.let(token.and(LENGTH_BITS)), f.let(at.xor(-1).and(TEXT_PAGE_BYTES - 1))];
  const taken = f.let(wanted.minU(room));
  f.storeNarrow(2, out, token.xor(wanted).or(taken));
  f.increment(out, 2);
  f.increment(at, taken.add(1));
}

/** Spells `STREAMS` parts of equal length, each into room of twice that. Writes where each one's tokens end. */
const SPELL = routine('spellPhrases', [I32, I32, I32, I32, I32], [], (f, tables, text, partBytes, room, ends) => {
  const streams = Array.from({ length: STREAMS }, (_, part) => ({
    at: f.variable(text.add(partBytes.mul(part))),
    end: text.add(partBytes.mul(part + 1)),
    out: f.variable(room.add(partBytes.mul(2 * part))),
  }));
  // So many tokens cannot take any stream past its end.
  const safeRounds = (): I32 =>
    streams
      .map(({ at, end }) => f.let(end.sub(at)))
      .reduce((a, b) => f.let(a.minU(b)))
      .divU(PHRASE_BYTES);
  f.loop((again) => {
    const rounds = f.let(safeRounds());
    f.forRange(0, rounds, () => {
      for (const { at, out } of streams) spellOne(f, tables, at, out);
    });
    f.jumpIf(rounds, again);
  });
  for (const [part, { at, end, out }] of streams.entries()) {
    f.while(at.ltU(end), () => spellOne(f, tables, at, out));
    f.store(ends, out, 4 * part);
  }
});

/** Notes, for each page that some tokens begin, its first token's offset plus `origin`. It may write one page too many. */
const LIST_PAGES = routine('listPages', [I32, I32, I32, I32], [], (f, tokens, end, origin, pages) => {
  const place = f.variable(i32(TEXT_PAGE_BYTES - 1));
  const note = (token: I32): void => {
    // A token in the middle of a page writes the next page's entry, which that page's first token then puts right.
    f.store(itemAt(pages, place.shrU(PAGE_SHIFT), 4), token.sub(tokens).add(origin));
    f.increment(place, load.u16(token).and(LENGTH_BITS).add(1));
  };
  f.forRange(tokens, end, note, 2);
});

/** Compresses some texts as one, unless that does not pay. The result lies on the workbench. */
export function compressText(bench: Workbench, texts: readonly Uint8Array[]): CompressedText | undefined {
  const textBytes = lengthOf(texts);
  if (textBytes < TEXT_BYTES.least || textBytes > TEXT_BYTES.most) return undefined;
  const partBytes = Math.ceil(pagesBefore(textBytes) / STREAMS) * TEXT_PAGE_BYTES;
  const text = pagesBefore(bench.take(STREAMS * partBytes + TEXT_PAGE_BYTES)) * TEXT_PAGE_BYTES;
  const joined = bench.bytes(text, STREAMS * partBytes);
  copyAllInto(joined, 0, texts);
  joined.fill(0, textBytes);
  return bench.scoped(() => compressInPlace(bench, joined, textBytes));
}

/** `joined` starts on a page, and zeros make it as many pages long for each stream. */
function compressInPlace(bench: Workbench, joined: Buffer, textBytes: number): CompressedText | undefined {
  const [text, partBytes] = [joined.byteOffset, joined.length / STREAMS];
  const tables = bench.takeZeros(TABLES.end);
  const compression = { textBytes, phraseCount: learn(bench, tables, text, textBytes) / PHRASE_BYTES };
  const trial = spell(bench, tables, text + partBytes, TRIAL_BYTES / STREAMS);
  if (lengthOf(trial) > TRIAL_BYTES * (1 + LARGEST_SHARE) * 0.5) return undefined;
  const parts = spell(bench, tables, text, partBytes);
  const { pages, tokens } = layoutOfParts(compression);
  if (tokens + lengthOf(parts) > LARGEST_SHARE * textBytes) return undefined;
  // The text is not needed any more, so the result takes its place.
  copyInto(joined, 0, bench.bytes(tables, pages));
  const listOf = (part: number): number => pages + (4 * part * partBytes) / TEXT_PAGE_BYTES;
  for (const [part, { byteOffset, length }] of parts.entries()) {
    bench.run(LIST_PAGES, byteOffset, byteOffset + length, lengthOf(parts.slice(0, part)), text + listOf(part));
  }
  joined.writeUInt32LE(lengthOf(parts), listOf(STREAMS));
  copyAllInto(joined, tokens, parts);
  return { ...compression, bytes: joined.subarray(0, tokens + lengthOf(parts)) };
}

/** Gives the tokens of each stream. */
function spell(bench: Workbench, tables: number, text: number, partBytes: number): Uint8Array[] {
  const [room, ends] = [bench.take(2 * STREAMS * partBytes), bench.take(4 * STREAMS)];
  bench.run(SPELL, tables, text, partBytes, room, ends);
  return [...bench.words(ends, STREAMS)].map((end, part) => {
    const start = room + 2 * partBytes * part;
    return bench.bytes(start, end - start);
  });
}

/** Fills the tables, and returns the bytes that the phrases take. */
function learn(bench: Workbench, tables: number, text: number, textBytes: number): number {
  bench.run(START_TABLES, tables);
  const sampleBytes = Math.min(Math.max(SAMPLE_SHARE * textBytes, SAMPLE_BYTES.least), SAMPLE_BYTES.most);
  const stretches = Math.floor(sampleBytes / STRETCH_BYTES);
  let size = SINGLE_BYTES * PHRASE_BYTES;
  for (let stretch = 0; stretch < stretches; stretch++) {
    const start = text + Math.floor((stretch * (textBytes - PHRASE_BYTES)) / stretches);
    size = bench.run(LEARN, tables, size, start, start + STRETCH_BYTES);
  }
  return size;
}
