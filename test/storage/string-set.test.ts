import { expect, test } from 'vitest';
import { byteStringsOf } from '../../core/vectors/build.ts';
import { listValidRows, StringSet } from '../../core/vectors/string-set.ts';
import { withWorkbench } from '../../core/vectors/workbench.ts';

function codesIn(set: StringSet, texts: string[]): number[] | undefined {
  return withWorkbench((bench) => {
    const codes = bench.words(bench.take(4 * texts.length), texts.length);
    return set.addAll(bench, byteStringsOf(texts), listValidRows(bench, texts.length), codes) ? [...codes] : undefined;
  });
}

test('a string has one code, whether it comes among few or many', () => {
  const limits = { size: 65_536, bytes: 2 ** 24 };
  let set = new StringSet(limits);
  const model = new Map<string, number>();
  let row = 0;
  for (const count of [1, 3000, 2, 1, 9000, 5, 1, 700, 3, 9000, 4]) {
    const texts = Array.from({ length: count }, () => {
      const number = (row++ * 7919) % 8009;
      return number % 1000 === 0 ? '' : `${'é'.repeat(number % 11)}${number}`;
    });
    for (const text of texts) if (!model.has(text)) model.set(text, model.size);
    expect(codesIn(set, texts)).toEqual(texts.map((text) => model.get(text)));
    if (count === 700) set = new StringSet(limits, set.strings);
  }
  expect(set.strings).toEqual(byteStringsOf([...model.keys()]));
});

test('a set takes strings up to its limits', () => {
  const numbers = Array.from({ length: 513 }, (_, number) => String(number));
  const set = new StringSet({ size: 512, bytes: 4096 });
  expect(codesIn(set, numbers.slice(0, 512))).toHaveLength(512);
  expect(codesIn(set, numbers)).toBeUndefined();
  expect(codesIn(new StringSet({ size: 512, bytes: 4096 }), ['a'.repeat(4096), 'b'])).toBeUndefined();
});
