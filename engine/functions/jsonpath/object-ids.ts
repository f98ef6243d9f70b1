/*
 * `.keyvalue()` gives each pair the id of its object. PostgreSQL's id is the object's offset in its own binary form of the
 * document, so this measures that form: a container has a word, a word for each key and value, and then those in turn.
 * Containers and numbers start on a word.
 */

import { stringOf } from '../../../core/types/json-text.ts';
import { GROUP_DIGITS } from '../../../core/types/numeric.ts';
import { Container, isNumber, isString } from './items.ts';

const WORD = 4;
const IDS_PER_DOCUMENT = 10_000_000_000n;
/** Within these, a number's scale and exponent share two bytes. */
const SHORT_FORM = { scale: 63, leastExponent: -64, mostExponent: 63 };

interface Layout {
  readonly bytes: number;
  /** Of the containers directly inside. */
  readonly offsets: ReadonlyMap<Container, number>;
}

const layouts = new WeakMap<Container, Layout>();

export function idOf(container: Container): bigint {
  const { origin } = container;
  if (typeof origin === 'number') return BigInt(origin) * IDS_PER_DOCUMENT;
  return idOf(origin) + BigInt(layoutOf(origin).offsets.get(container) ?? 0);
}

function layoutOf(container: Container): Layout {
  const known = layouts.get(container);
  if (known) return known;
  const parts = [...container.keys, ...container.values];
  const offsets = new Map<Container, number>();
  let bytes = WORD * (1 + parts.length);
  for (const part of parts) {
    const aligned = Math.ceil(bytes / WORD) * WORD;
    if (part instanceof Container) {
      offsets.set(part, aligned);
      bytes = aligned + layoutOf(part).bytes;
    } else if (isNumber(part)) bytes = aligned + bytesOfNumber(part);
    else if (isString(part)) bytes += Buffer.byteLength(stringOf(part));
  }
  layouts.set(container, { bytes, offsets });
  return { bytes, offsets };
}

/** A word, a header, and two bytes for each group of digits from the first to the last that is not zero. */
function bytesOfNumber(json: string): number {
  const [whole, fraction = ''] = json.replace('-', '').split('.');
  const digits = whole + fraction;
  const groupOf = (place: number): number => Math.floor((whole.length - 1 - place) / GROUP_DIGITS);
  const first = digits.search(/[1-9]/);
  const last = Math.max(...[...'123456789'].map((digit) => digits.lastIndexOf(digit)));
  const [exponent, groups] = first < 0 ? [0, 0] : [groupOf(first), groupOf(first) - groupOf(last) + 1];
  const { scale, leastExponent, mostExponent } = SHORT_FORM;
  const isShort = fraction.length <= scale && exponent >= leastExponent && exponent <= mostExponent;
  return WORD + (isShort ? 2 : 4) + 2 * groups;
}
