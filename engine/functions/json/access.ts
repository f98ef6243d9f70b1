import { findElement, findMember, findStep } from '../../../core/json/find.ts';
import { JSONB, TEXT } from '../../../core/types/sql-type.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { ArrayReader } from '../../values/arrays.ts';
import { asForm } from '../../values/datum.ts';
import { alias, always, bytesOf, guarded, intOf, type Options, scalar } from '../define.ts';
import type { Argument, Emitter, Inline, ScalarFunction } from '../definition.ts';
import type { Bytes } from '../text/utf8.ts';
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

/** A NULL step finds nothing. */
const atSteps: Finder = ({ f }, document, [path]) => {
  const node = f.variable(document);
  const steps = new ArrayReader(f, bytesOf(path), TEXT);
  f.forRange(0, steps.count, (index, exit) => {
    const { datum, isNull } = steps.cellAt(index);
    const { address, length } = asForm('bytes', datum);
    f.if(isNull, () => f.set(node, i32(0)));
    f.jumpIf(node.isZero(), exit);
    f.set(node, f.call(findStep, node, address, length)[0]);
  });
  return node;
};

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
    scalar(`#${arrow}`, ['jsonb', 'text[]'], type, always(part(wantsText, atSteps)), MAY_MISS),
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
