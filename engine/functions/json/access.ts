import { QuoinError } from '../../../planner/errors.ts';
import { JSONB, TEXT } from '../../../planner/types/sql-type.ts';
import { quoteText } from '../../../planner/types/value-errors.ts';
import { asForm, bytesDatum } from '../../values/datum.ts';
import { load } from '../../wasm/memory.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';
import { alias, bytesOf, guarded, HOSTED, hostOf, intOf, type Options, scalar } from '../define.ts';
import type { Argument, Emitter, Implementation, Inline, ScalarFunction } from '../definition.ts';
import { type Bytes, endOf } from '../text/utf8.ts';
import { asText, elementsOf, kindOf, membersOf } from './document.ts';
import { findElement, findQuoteOrEscape, is, memberOf } from './scan.ts';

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
