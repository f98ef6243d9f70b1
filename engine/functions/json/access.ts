import { findElement, findMember, findStep } from '../../../core/json/find.ts';
import { parseArray } from '../../../core/types/parse-array.ts';
import { JSONB, TEXT } from '../../../core/types/sql-type.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { bytesDatum } from '../../values/datum.ts';
import {
  alias,
  always,
  bytesOf,
  guarded,
  HOSTED,
  hostOf,
  intOf,
  type Options,
  scalar,
  unlessInvalid,
} from '../define.ts';
import type { Argument, Emitter, Implementation, Inline, ScalarFunction } from '../definition.ts';
import type { Bytes } from '../text/utf8.ts';
import { asText, elementsOf, INDEX, kindOf, membersOf } from './document.ts';
import { documentAt, textAt } from './nodes.ts';

// The operators and functions that take a part out of a JSONB value.

/** Gives a node's address, or 0. */
type Finder = (emitter: Emitter, document: I32, others: readonly Argument[]) => I32;

function part(wantsText: boolean, find: Finder): Inline {
  return guarded((emitter, [document, ...others]) => {
    const node = find(emitter, bytesOf(document).address, others);
    return wantsText ? textAt(emitter, node) : documentAt(emitter.f, node);
  });
}

const member: Finder = ({ f }, document, [key]) =>
  f.call(findMember, document, bytesOf(key).address, bytesOf(key).length)[0];
const element: Finder = ({ f }, document, [index]) => f.call(findElement, document, intOf(index).toI32())[0];

function atPath(f: FunctionBuilder, document: I32, steps: readonly Bytes[]): I32 {
  const node = f.variable(document);
  for (const { address, length } of steps) f.if(node, () => f.set(node, f.call(findStep, node, address, length)[0]));
  return node;
}

function follow(json: string, path: readonly (string | null)[]): string | null {
  let current: string | undefined = json;
  for (const key of path) {
    if (current === undefined || key === null) return null;
    const isIndex: boolean = kindOf(current) === 'array' && INDEX.test(key);
    current = isIndex ? elementsOf(current).at(Number(key)) : membersOf(current).get(key);
  }
  return current ?? null;
}

/** Inline when the path is a constant. */
function byLiteral(wantsText: boolean): Implementation {
  return {
    specialize: ([, { constant }]) => {
      const path = typeof constant === 'string' ? unlessInvalid(() => parseArray(constant)) : undefined;
      if (!path?.every((key) => key !== null)) return HOSTED;
      return part(wantsText, ({ f, constantBytes }, document) => {
        const steps = path.map((key) => bytesDatum(constantBytes(Buffer.from(key)), i32(Buffer.byteLength(key))));
        return atPath(f, document, steps);
      });
    },
    host: hostOf((json: string, path: string) => {
      const found = follow(json, parseArray(path));
      return wantsText ? asText(found) : found;
    }),
  };
}

const MAY_MISS: Options = { makesNulls: true, canFail: false };

export const JSON_ACCESS: readonly ScalarFunction[] = [false, true].flatMap((wantsText) => {
  const [type, arrow, suffix] = wantsText ? [TEXT, '>>', '_text'] : [JSONB, '>', ''];
  const byKeys = always(part(wantsText, ({ f }, document, keys) => atPath(f, document, keys.map(bytesOf))));
  const extractPath = scalar(`jsonb_extract_path${suffix}`, ['jsonb', 'text'], type, byKeys, {
    ...MAY_MISS,
    variadic: true,
  });
  return [
    scalar(`-${arrow}`, ['jsonb', 'text'], type, always(part(wantsText, member)), MAY_MISS),
    scalar(`-${arrow}`, ['jsonb', 'integer'], type, always(part(wantsText, element)), MAY_MISS),
    scalar(`#${arrow}`, ['jsonb', 'text'], type, byLiteral(wantsText), { makesNulls: true }),
    extractPath,
    alias(`json_extract_path${suffix}`, extractPath),
  ];
});

/** What `->>` makes of the value that it finds. */
export const JSON_AS_TEXT: ScalarFunction = scalar(
  'jsonb_as_text',
  ['jsonb'],
  TEXT,
  always(part(true, (_, document) => document)),
  MAY_MISS,
);
