import { QuoinError } from '../../../planner/errors.ts';
import { BOOLEAN, INTEGER, JSONB, TEXT } from '../../../planner/types/sql-type.ts';
import { quoteText } from '../../../planner/types/value-errors.ts';
import { asForm, boolDatum, bytesDatum, intDatum } from '../../values/datum.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { i8x16 } from '../../wasm/simd.ts';
import {
  alias,
  always,
  bytesOf,
  guarded,
  HOSTED,
  hostOf,
  intOf,
  NEVER_FAILS,
  type Options,
  orHost,
  scalar,
} from '../define.ts';
import type { Argument, Emitter, Implementation, Inline, ScalarFunction } from '../definition.ts';
import { sameBytes } from '../search.ts';
import { type Bytes, codeOf, endOf } from '../text/utf8.ts';
import { asText, elementsOf, KINDS, kindOf, membersOf } from './document.ts';

// JSONB is stored as canonical text, so a kernel can find a part by scanning, and give it without a copy.

const is = (byte: I32, mark: string): I32 => byte.eq(codeOf(mark));

/** The address of the closing quote or first backslash, from inside a string. */
const findQuoteOrEscape = routine('findQuoteOrEscape', [I32], [I32], (f, from) => {
  const position = f.variable(from);
  f.loop((again) => {
    const [quotes, escapes] = ['"', '\\'].map((mark) => i8x16.eq(load.v128(position), i8x16.splat(i32(codeOf(mark)))));
    const found = f.let(i8x16.bitmask(quotes.or(escapes)));
    f.if(found, () => f.return(position.add(found.trailingZeros())));
    f.increment(position, 16);
    f.jump(again);
  });
});

/** The address of the comma or closing bracket that ends an element or a member. */
const endOfItem = routine('endOfJsonItem', [I32], [I32], (f, from) => {
  const [position, depth] = [f.variable(from), f.variable(i32(0))];
  f.loop((again) => {
    const byte = f.let(load.u8(position));
    f.if(is(byte, '"'), () =>
      f.loop((afterEscape) => {
        f.set(position, f.call(findQuoteOrEscape, position.add(1))[0]);
        const isEscape = f.let(is(load.u8(position), '\\'));
        f.increment(position, isEscape);
        f.jumpIf(isEscape, afterEscape);
      }),
    );
    // One bit tells square brackets from braces.
    const closes = f.let(is(byte.or(0x20), '}'));
    f.if(depth.isZero().and(closes.or(is(byte, ','))), () => f.return(position));
    f.increment(depth, is(byte.or(0x20), '{').sub(closes));
    f.increment(position);
    f.jump(again);
  });
});

/** The start and end of the value after `label`, which is `"key": `. Both are 0 if there is none. */
const findMember = routine('findJsonMember', [I32, I32, I32, I32], [I32, I32], (f, json, end, label, labelLength) => {
  const position = f.variable(json.add(1));
  f.while(is(load.u8(json), '{').and(position.add(labelLength).ltU(end)), () => {
    const value = f.let(position.add(labelLength));
    f.if(sameBytes(f, position, label, labelLength), () => f.return(value, f.call(endOfItem, value)[0]));
    f.set(position, f.call(endOfItem, position)[0].add(2));
  });
  f.return(i32(0), i32(0));
});

/** The same for an element, counted from the start. */
const findElement = routine('findJsonElement', [I32, I32, I32], [I32, I32], (f, json, end, index) => {
  const first = f.let(load.u8(json));
  f.if(is(first.or(0x20), '{').or(index).isZero(), () => f.return(json, end));
  const [position, left] = [f.variable(json.add(1)), f.variable(index)];
  f.while(is(first, '[').and(position.add(1).ltU(end)), () => {
    const [itemEnd] = f.call(endOfItem, position);
    f.if(left.isZero(), () => f.return(position, itemEnd));
    f.increment(left, -1);
    f.set(position, itemEnd.add(2));
  });
  f.return(i32(0), i32(0));
});

function part(
  wantsText: boolean,
  find: (emitter: Emitter, json: Bytes, args: readonly Argument[]) => [I32, I32],
): Inline {
  return guarded((emitter, args) => {
    const { f } = emitter;
    const [start, end] = find(emitter, bytesOf(args[0]), args);
    const [address, length] = [f.variable(start), f.variable(end.sub(start))];
    const isNull = f.variable(length.isZero());
    if (!wantsText) return { ...bytesDatum(address, length), isNull };
    f.set(isNull, isNull.or(is(load.u8(start), 'n')));
    f.if(isNull.isZero().and(is(load.u8(start), '"')), () => {
      f.increment(address);
      f.increment(length, -2);
      f.if(is(load.u8(f.call(findQuoteOrEscape, address)[0]), '\\'), () => {
        const unescaped = asForm('bytes', emitter.callHost(args));
        f.set(address, unescaped.address);
        f.set(length, unescaped.length);
      });
    });
    return { ...bytesDatum(address, length), isNull };
  });
}

const resultOf = (wantsText: boolean, json: string | undefined): string | null =>
  wantsText ? asText(json ?? null) : (json ?? null);

function memberOf(emitter: Emitter, start: I32, end: I32, key: string): [I32, I32] {
  const label = Buffer.from(`${JSON.stringify(key)}: `);
  return emitter.f.call(findMember, start, end, emitter.constantBytes(label), i32(label.length));
}

function member(wantsText: boolean): Implementation {
  return {
    specialize: ([, { constant }]) => {
      if (constant === undefined) return HOSTED;
      return part(wantsText, (emitter, json) => memberOf(emitter, json.address, endOf(json), String(constant)));
    },
    host: hostOf((json: string, key: string) => resultOf(wantsText, membersOf(json).get(key))),
  };
}

function element(wantsText: boolean): Implementation {
  return {
    specialize: ([, { range, constant }]) => {
      if ((typeof constant === 'bigint' ? constant : (range?.min ?? -1n)) < 0n) return HOSTED;
      return part(wantsText, ({ f }, json, [, index]) =>
        f.call(findElement, json.address, endOf(json), intOf(index).toI32()),
      );
    },
    host: hostOf((json: string, index: bigint) => resultOf(wantsText, elementsOf(json).at(Number(index)))),
  };
}

export const INDEX = /^\s*[+-]?\d+$/;

function follow(json: string, path: readonly string[]): string | undefined {
  let current: string | undefined = json;
  for (const key of path) {
    if (current === undefined) break;
    const isIndex: boolean = kindOf(current) === 'array' && INDEX.test(key);
    current = isIndex ? elementsOf(current).at(Number(key)) : membersOf(current).get(key);
  }
  return current;
}

/** Inline when `keysOf` knows the whole path, and no index in it counts from the end. */
function byPath(wantsText: boolean, keysOf: (...args: string[]) => string[]): Implementation {
  return {
    specialize: ([, ...others]) => {
      const constants = others.map(({ constant }) => constant);
      const path = constants.every((constant) => typeof constant === 'string')
        ? tryPath(() => keysOf(...constants))
        : undefined;
      if (!path || path.some((key) => INDEX.test(key) && !/^\d{1,9}$/.test(key))) return HOSTED;
      return part(wantsText, (emitter, json) => {
        const { f } = emitter;
        const [start, end] = [f.variable(json.address), f.variable(endOf(json))];
        const moveTo = ([nextStart, nextEnd]: readonly I32[]): void => {
          f.set(start, nextStart);
          f.set(end, nextEnd);
        };
        for (const key of path) {
          const toMember = (): void => moveTo(memberOf(emitter, start, end, key));
          const toElement = (): void => moveTo(f.call(findElement, start, end, i32(Number(key))));
          if (INDEX.test(key)) f.if(is(load.u8(start), '['), toElement, toMember);
          else toMember();
        }
        return [start, end];
      });
    },
    host: hostOf((json: string, ...args: string[]) => resultOf(wantsText, follow(json, keysOf(...args)))),
  };
}

/** Undefined if the path is at fault, which only a row that reaches it may report. */
function tryPath(read: () => string[]): string[] | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof QuoinError)) throw error;
  }
}

const PATH_KEY = /\s*(?:"((?:[^"\\]|\\.)*)"\s*|([^",{}]+))(?:,|\}$)/sy;

/** Reads a path that is written as an array literal: `{a,0,"b c"}`. */
export function pathOf(text: string): string[] {
  const written = text.trim();
  const keys: string[] = [];
  for (PATH_KEY.lastIndex = 1; written !== '{}' && (keys.length === 0 || PATH_KEY.lastIndex < written.length); ) {
    const match = written.startsWith('{') && written.endsWith('}') ? PATH_KEY.exec(written) : null;
    if (!match) throw new QuoinError('DATA', `${quoteText(text)} is not a path. Write it like '{items,0,price}'.`);
    keys.push(match[1]?.replace(/\\(.)/gs, '$1') ?? match[2].trim());
  }
  return keys;
}

const typeOf: Implementation = always(
  guarded((emitter, [json]) => {
    const { f } = emitter;
    const nameOf = (kind: string): I32 => emitter.constantBytes(Buffer.from(kind));
    const first = f.let(load.u8(bytesOf(json).address));
    const [address, length] = [f.variable(nameOf('number')), f.variable(i32('number'.length))];
    for (const [mark, kind] of Object.entries(KINDS)) {
      f.set(address, is(first, mark).select<I32>(nameOf(kind), address));
      f.set(length, is(first, mark).select<I32>(i32(kind.length), length));
    }
    return bytesDatum(address, length);
  }),
);

const arrayLength: Implementation = always(
  guarded((emitter, [argument]) => {
    const { f } = emitter;
    const json = bytesOf(argument);
    emitter.failIf(is(load.u8(json.address), '[').isZero(), 'A JSON value that is not an array has no array length.');
    const [position, count] = [f.variable(json.address.add(1)), f.variable(i32(0))];
    f.while(position.add(1).ltU(endOf(json)), () => {
      f.set(position, f.call(endOfItem, position)[0].add(2));
      f.increment(count);
    });
    return intDatum(count.toI64U());
  }),
);

/** Inline for a constant key of an object. */
const hasKey: Implementation = {
  specialize: ([, { constant }]) =>
    constant === undefined
      ? HOSTED
      : guarded((emitter, args) =>
          orHost(emitter, args, 'bool', (giveUp) => {
            const json = bytesOf(args[0]);
            emitter.f.jumpIf(is(load.u8(json.address), '{').isZero(), giveUp);
            return boolDatum(memberOf(emitter, json.address, endOf(json), String(constant))[1].ne(0));
          }),
        ),
  host: hostOf(
    (json: string, key: string) => membersOf(json).has(key) || elementsOf(json).includes(JSON.stringify(key)),
  ),
};

export const JSON_INSPECTION: readonly ScalarFunction[] = [
  scalar('?', ['jsonb', 'text'], BOOLEAN, hasKey, NEVER_FAILS),
  ...['jsonb', 'json'].flatMap((prefix) => [
    scalar(`${prefix}_typeof`, ['jsonb'], TEXT, typeOf, NEVER_FAILS),
    scalar(`${prefix}_array_length`, ['jsonb'], INTEGER, arrayLength),
  ]),
];

const MAY_MISS: Options = { makesNulls: true, canFail: false };

export const JSON_ACCESS: readonly ScalarFunction[] = [false, true].flatMap((wantsText) => {
  const [type, arrow, suffix] = wantsText ? [TEXT, '>>', '_text'] : [JSONB, '>', ''];
  const byLiteral = byPath(wantsText, pathOf);
  const byKeys = byPath(wantsText, (...keys) => keys);
  const extractPath = scalar(`jsonb_extract_path${suffix}`, ['jsonb', 'text'], type, byKeys, {
    ...MAY_MISS,
    variadic: true,
  });
  return [
    scalar(`-${arrow}`, ['jsonb', 'text'], type, member(wantsText), MAY_MISS),
    scalar(`-${arrow}`, ['jsonb', 'integer'], type, element(wantsText), MAY_MISS),
    scalar(`#${arrow}`, ['jsonb', 'text'], type, byLiteral, { makesNulls: true }),
    extractPath,
    alias(`json_extract_path${suffix}`, extractPath),
  ];
});
