import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useLoader } from './support.ts';

const loader = useLoader({ workers: 0, memoryLimit: '200MB' });
const RUNS = Number(process.env.RUNS ?? 150);

const ROWS = `select i, i * 1.5 as price, case when i % 3 > 0 then 'a "é",' || chr(10) || i % 2 end as note, i > 3 as flag,
  date '2024-01-01' + i::integer as day, '{"k": [1, "x"]}'::jsonb as doc from generate_series(1, 12) as g(i)`;
const edit = fc.record({
  at: fc.nat(),
  removed: fc.constantFrom(0, 1, 1, 1, 7, 10_000),
  inserted: fc.array(fc.oneof(fc.constantFrom(...Buffer.from('",;\n\r\\{}[]:-.e0 \0')), fc.nat(255)), { maxLength: 2 }),
});

test.each([
  ['csv', /line \d|Column "|no columns/],
  ['json', /line \d|no columns|empty name/],
  ['jsonl', /line \d|no columns|empty name/],
  ['parquet', /./],
  ['arrow', /./],
] as const)('a damaged %s file gives a table or a clear error', async (format, place) => {
  const path = loader.file(`whole.${format}`);
  await loader.db.save(path, ROWS);
  const whole = [...readFileSync(path)];
  const isText = place.source !== '.';
  const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), async (edits) => {
    const bytes = [...whole];
    for (const { at, removed, inserted } of edits) {
      // Binary files are overwritten in place, or their footers would always be lost.
      bytes.splice(at % (bytes.length + 1), isText ? removed : inserted.length, ...inserted);
    }
    try {
      const { rowCount } = await loader.db.load('t', Uint8Array.from(bytes), { format });
      expect((await loader.db.query('select * from t')).rowCount).toBe(rowCount);
    } catch (error) {
      const code = expect.stringMatching(isText ? /^INPUT$/ : /^(INPUT|DATA|LIMIT|UNSUPPORTED|OUT_OF_MEMORY)$/);
      expect(error, String(error)).toMatchObject({ code, message: expect.stringMatching(place) });
    }
  });
  await fc.assert(property, { seed: 6, numRuns: RUNS, endOnFailure: true });
});
