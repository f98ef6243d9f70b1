import { parseArray } from '../../../core/types/parse-array.ts';
import { JSONB, TEXT } from '../../../core/types/sql-type.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { asForm, bytesDatum } from '../../values/datum.ts';
import { alias, bytesOf, guarded, HOSTED, hostOf, intOf, type Options, scalar, unlessInvalid } from '../define.ts';
import type { Argument, Emitter, Implementation, Inline, ScalarFunction } from '../definition.ts';
import { type Bytes, endOf } from '../text/utf8.ts';
import { asText, elementsOf, kindOf, membersOf } from './document.ts';
import { findElement, findQuoteOrEscape, is, memberOf } from './scan.ts';

// The operators and functions that take a part out of a JSONB value.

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

function follow(json: string, path: readonly (string | null)[]): string | undefined {
  let current: string | undefined = json;
  for (const key of path) {
    if (current === undefined || key === null) return undefined;
    const isIndex: boolean = kindOf(current) === 'array' && INDEX.test(key);
    current = isIndex ? elementsOf(current).at(Number(key)) : membersOf(current).get(key);
  }
  return current;
}

/** A key, or an index that counts from the start. */
const isPlainStep = (key: string | null): key is string => key !== null && (!INDEX.test(key) || /^\d{1,9}$/.test(key));

/** Inline when `keysOf` knows the whole path, and each step is plain. */
function byPath(wantsText: boolean, keysOf: (...args: string[]) => (string | null)[]): Implementation {
  return {
    specialize: ([, ...others]) => {
      const constants = others.map(({ constant }) => constant);
      const path = constants.every((constant) => typeof constant === 'string')
        ? unlessInvalid(() => keysOf(...constants))
        : undefined;
      if (!path?.every(isPlainStep)) return HOSTED;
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

const MAY_MISS: Options = { makesNulls: true, canFail: false };

export const JSON_ACCESS: readonly ScalarFunction[] = [false, true].flatMap((wantsText) => {
  const [type, arrow, suffix] = wantsText ? [TEXT, '>>', '_text'] : [JSONB, '>', ''];
  const byLiteral = byPath(wantsText, parseArray);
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
