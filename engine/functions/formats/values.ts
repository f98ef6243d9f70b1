import { QuoinError } from '../../../core/errors.ts';
import { checkRoomForText } from '../../../core/js-heap.ts';
import { formatValue } from '../../../core/types/format-value.ts';
import { BIGINT, INTEGER, type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { hosted, hostedWithTypes, NEVER_FAILS, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { outputText } from '../text/build.ts';
import { repeat } from '../text/reshape.ts';

// Writes a value as a SQL literal, into the template of `format`, or in another base.

function quoteLiteral(text: string): string {
  return `${text.includes('\\') ? 'E' : ''}'${text.replace(/['\\]/g, '$&$&')}'`;
}

const quoteValue = hostedWithTypes(([value], [type]) =>
  value === null ? 'NULL' : quoteLiteral(formatValue(value, type)),
);

const FORMAT_FIELD = /%(?:%|(?:(\d+)\$)?(-?)(\d*)(.?))/gs;

function format([template, ...args]: readonly Value[], [, ...types]: readonly SqlType[]): Value {
  if (typeof template !== 'string') return null;
  let [next, length] = [0, template.length];
  return template.replace(
    FORMAT_FIELD,
    (field, position: string | undefined, flag: string, width: string, style: string) => {
      if (field === '%%') return '%';
      if (style === 'I' || style === '*') throw new QuoinError('UNSUPPORTED', `format does not support %${style}.`);
      if (style !== 's' && style !== 'L')
        throw new QuoinError('invalid_parameter_value', 'A % in format must start %s, %L or %%.');
      const index = position === undefined ? next : Number(position) - 1;
      if (args[index] === undefined)
        throw new QuoinError('invalid_parameter_value', `format has no argument number ${index + 1}.`);
      next = index + 1;
      const plain = args[index] === null ? undefined : outputText(args[index], types[index]);
      const text = style === 's' ? (plain ?? '') : plain === undefined ? 'NULL' : quoteLiteral(plain);
      const padding = repeat(' ', BigInt(width) - BigInt([...text].length));
      length += text.length + padding.length;
      checkRoomForText(length);
      return flag ? text + padding : padding + text;
    },
  );
}

function inBase(name: string, radix: number): ScalarFunction[] {
  return [INTEGER, BIGINT].map(({ kind }, index) => {
    const write = hosted((value: bigint) => BigInt.asUintN(32 << index, value).toString(radix));
    return scalar(name, [kind], TEXT, write, NEVER_FAILS);
  });
}

export const VALUE_FORMATS: readonly ScalarFunction[] = [
  scalar('quote_literal', ['any'], TEXT, quoteValue, NEVER_FAILS),
  scalar('quote_nullable', ['any'], TEXT, quoteValue, { ...NEVER_FAILS, strict: false }),
  scalar('format', ['text'], TEXT, hostedWithTypes(format)),
  scalar('format', ['text', 'any'], TEXT, hostedWithTypes(format), { strict: false, variadic: true, makesNulls: true }),
  ...inBase('to_hex', 16),
  ...inBase('to_oct', 8),
  ...inBase('to_bin', 2),
];
