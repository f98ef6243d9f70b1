import { collatorOf } from '../../core/types/collation.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { compareByLocale } from '../runtime/host-services.ts';
import { compareBytes } from './byte-strings.ts';
import { bytesDatum, type DatumOf } from './datum.ts';

// A collated value is a text made ready to be ordered by a locale:
//
//     rough key, 0, locale, 0, text, the key's length in one byte
//
// Of two different rough keys, the lesser belongs to the earlier text. They settle most comparisons and are what a radix
// sort reads. Only texts with equal keys are compared by ICU, in JavaScript.

export function collatedValue(key: readonly number[], locale: string, text: string): Uint8Array {
  const value = Buffer.from(`${' '.repeat(key.length)}\0${locale}\0${text}${String.fromCharCode(key.length)}`);
  value.set(key);
  return value;
}

/** Where the locale and the text start in the value that ends at `end`. */
function placesIn(bytes: Uint8Array, start: number, end: number): [locale: number, text: number] {
  const locale = start + bytes[end - 1] + 1;
  let text = locale;
  while (bytes[text++] !== 0);
  return [locale, text];
}

export function textOfCollated(value: Uint8Array): string {
  const [, text] = placesIn(value, 0, value.length);
  return Buffer.from(value.buffer, value.byteOffset, value.length).toString('utf8', text, value.length - 1);
}

const comparers = new Map<string, (a: string, b: string) => number>();

/** The host's part in `compareCollated`. As in PostgreSQL, texts that the locale finds equal go by their bytes. */
export function compareInHeap(heap: Buffer, a: number, aEnd: number, b: number, bEnd: number): number {
  const [localeStart, aText] = placesIn(heap, a, aEnd);
  const bText = b + (aText - a);
  const locale = heap.toString('latin1', localeStart, aText - 1);
  const compare = comparers.get(locale) ?? collatorOf(locale).compare;
  comparers.set(locale, compare);
  return (
    compare(heap.toString('utf8', aText, aEnd - 1), heap.toString('utf8', bText, bEnd - 1)) ||
    Buffer.compare(heap.subarray(aText, aEnd - 1), heap.subarray(bText, bEnd - 1))
  );
}

/** What lies under a NULL may be empty. */
export function roughKeyOf(f: FunctionBuilder, { address, length }: DatumOf<'bytes'>): DatumOf<'bytes'> {
  const keyLength = f.variable(i32(0));
  f.if(length, () => f.set(keyLength, load.u8(address.add(length).sub(1)).minU(length)));
  return bytesDatum(address, keyLength);
}

/** Negative, zero or positive, as the first value sorts before, with or after the second. */
export const compareCollated = routine('compareCollated', [I32, I32, I32, I32], [I32], (f, a, aLength, b, bLength) => {
  const [aKey, bKey] = [roughKeyOf(f, bytesDatum(a, aLength)), roughKeyOf(f, bytesDatum(b, bLength))];
  const [byKey] = f.call(compareBytes, a, aKey.length, b, bKey.length);
  f.if(byKey, () => f.return(byKey));
  const [byBytes] = f.call(compareBytes, a, aLength, b, bLength);
  f.if(byBytes.isZero().or(aLength.isZero()).or(bLength.isZero()), () => f.return(byBytes));
  f.return(f.call(compareByLocale, a, a.add(aLength), b, b.add(bLength))[0]);
});
