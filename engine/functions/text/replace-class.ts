// Most calls of `regexp_replace` drop or squeeze one class of characters, as with `\D` or `\s+`. That needs no automaton.

import type { RE2JS } from 're2js';
import { load } from '../../../wasm/memory.ts';
import { i32 } from '../../../wasm/scalars.ts';
import { bytesDatum } from '../../values/datum.ts';
import { bytesOf, guarded, orHost } from '../define.ts';
import type { Inline } from '../definition.ts';
import { MAX_TEXT_BYTES } from './build.ts';
import { append, between, endOf } from './utf8.ts';

const ONE_CLASS = /^(?:\\[dsw]|\[\^?(?:\[:[a-z]+:\]|\\.|[^[\]\\])+\]|[^\\^$|()[\]{}*+?])\+?$/i;
const LONGEST_PATTERN = 200;
const LONGEST_REPLACEMENT = 8;

/** Replaces every match in ASCII text. Undefined for any other kind of pattern, or a replacement that is not plain. */
export function replaceClass(regex: RE2JS, pattern: string, replacement: string): Inline | undefined {
  const filler = Buffer.from(replacement);
  if (pattern.length > LONGEST_PATTERN || !ONE_CLASS.test(pattern)) return;
  if (filler.length > LONGEST_REPLACEMENT || replacement.includes('\\')) return;
  const takesRuns = pattern.endsWith('+');
  return guarded((emitter, args) =>
    orHost(emitter, args, 'bytes', (giveUp) => {
      const { f } = emitter;
      const text = bytesOf(args[0]);
      const members = emitter.constantBytes(
        Uint8Array.from({ length: 0x80 }, (_, code) => Number(regex.test(String.fromCharCode(code)))),
      );
      f.jumpIf(text.length.gtU(MAX_TEXT_BYTES / LONGEST_REPLACEMENT), giveUp);
      const address = f.let(emitter.allocate(text.length.mul(Math.max(filler.length, 1))));
      const [cursor, isInRun] = [f.variable(address), f.variable(i32(0))];
      const written = filler.length > 0 && bytesDatum(emitter.constantBytes(filler), i32(filler.length));
      f.forRange(text.address, endOf(text), (position) => {
        const byte = f.let(load.u8(position));
        f.jumpIf(byte.geU(0x80), giveUp);
        const isMember = f.let(load.u8(members.add(byte)));
        f.storeNarrow(1, cursor, byte);
        f.increment(cursor, isMember.isZero());
        if (written) f.if(isMember.gtU(isInRun), () => append(f, cursor, written));
        if (takesRuns) f.set(isInRun, isMember);
      });
      return between(address, cursor);
    }),
  );
}
