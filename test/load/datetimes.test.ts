import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Duck, quoteText } from '../support/duckdb.ts';
import { failure, useLoader } from './support.ts';

const loader = useLoader();
const { load, file } = loader;

const fractions = fc.oneof(
  fc.constantFrom('', '.0000017', '.0000005', '.0000015', '.9999999'),
  fc.stringMatching(/^\.\d{1,9}$/),
);
const zones = fc.constantFrom('', '', 'Z', '+00', '+02', '-08:00', '+0530', ' UTC', ' MSK', ' Europe/Paris');
const instants = fc.date({ min: new Date('1850-01-01'), max: new Date('2150-01-01'), noInvalidDate: true });
const timestamps = fc.oneof(
  {
    arbitrary: fc.constantFrom('infinity', '-infinity', 'epoch', '2024-02-29 24:00:00', '2016-12-31 23:59:60'),
    weight: 1,
  },
  {
    arbitrary: fc
      .tuple(instants, fc.constantFrom(' ', 'T'), fractions, zones)
      .map(([date, mark, fraction, zone]) => date.toISOString().slice(0, 19).replace('T', mark) + fraction + zone),
    weight: 9,
  },
);

const SPELLINGS = {
  TIMESTAMP: timestamps,
  TIMESTAMPTZ: timestamps,
  TIME: fc.tuple(instants, fractions, zones).map(([date, ...rest]) => date.toISOString().slice(11, 19) + rest.join('')),
  DATE: fc
    .tuple(instants, fc.constantFrom('', '', ' 00:00', 'T00:00:00+02', ' BC'))
    .map(([date, rest]) => date.toISOString().slice(0, 10).replace('02-29', '02-28') + rest),
};

test.each(Object.keys(SPELLINGS))('a text is the same %s wherever it is read', async (type) => {
  const texts = fc.sample(SPELLINGS[type], { seed: 1, numRuns: 300 });
  const query = async (sql: string, parameters?: unknown[]) =>
    (await loader.db.query(sql, parameters)).arrays({ exact: true });
  const literals = await query(`values ${texts.map((text) => `(${type} '${text}')`)}`);
  expect(await query(`values ${texts.map((_, index) => `($${index + 1}::${type})`)}`, texts)).toEqual(literals);
  const objects = texts.map((at) => ({ at }));
  await load(objects);
  expect(await query(`select at::${type} from t`)).toEqual(literals);
  const csv = file('at.csv', `at\n${texts.join('\n')}\n`);
  for (const source of [objects, csv, file('at.json', JSON.stringify(objects))]) {
    expect((await load(source, { schema: { at: type } })).rows).toEqual(literals);
  }
});

test('a file cannot say "today"', async () => {
  const path = file('today.csv', 'at\n2024-01-01\ntoday\n');
  expect((await load(path)).types).toEqual(['TEXT']);
  await expect(load(path, { schema: { at: 'DATE' } })).rejects.toMatchObject(failure('INPUT', /depends on the clock/));
});

test('a load does not round for a column of a lower precision', async () => {
  const schema = { at: 'timestamp(3)' };
  const ats = ['1901-01-01 00:00:00.001', '2024-01-01 10:00:00.999', 'infinity', null];
  expect(
    (
      await load(
        ats.map((at) => ({ at })),
        { schema },
      )
    ).rows.flat(),
  ).toEqual(ats);
  await expect(load([{ at: '2024-01-01 10:00:00.0005' }], { schema })).rejects.toThrow(/finer than its type allows/);
});

describe('infinity', () => {
  const ENDS = [['infinity'], ['-infinity']];

  test.each([
    ['DATE', '2024-02-29'],
    ['TIMESTAMP', '2024-02-29 13:05:00'],
  ])('is inferred as a %s beside finite ones', async (type, finite) => {
    const rows = [...ENDS, [finite]];
    const json = JSON.stringify(rows.map(([at]) => ({ at })));
    for (const path of [file('ends.csv', `at\n${rows.join('\n')}\n`), file('ends.json', json)]) {
      expect(await load(path)).toMatchObject({ types: [type], rows });
    }
  });

  test('is a date even if the first finite one comes late', async () => {
    const path = file('late.jsonl', `${'{"at":"infinity"}\n'.repeat(150_000)}{"at":"2024-02-29"}\n`);
    expect((await loader.db.load('t', path)).columns).toMatchObject([{ type: 'DATE' }]);
  });

  test('alone in JSON stays a word', async () => {
    expect(await load(file('word.json', '[{"at":"infinity"}]'))).toMatchObject({ types: ['TEXT'], notes: '' });
  });

  test('loads back from rows()', async () => {
    const result = await loader.db.query("values (timestamptz 'infinity'), ('-infinity'), ('2024-02-29'), (null)");
    expect(await load(result.rows())).toMatchObject({ types: ['TIMESTAMPTZ'], rows: result.arrays({ exact: true }) });
  });

  describe('in Parquet', () => {
    let duck: Duck;
    beforeAll(async () => {
      duck = await Duck.open();
    });
    afterAll(() => duck.close());

    test.each(['date', 'timestamp', 'timestamptz'])("is DuckDB's %s both ways", async (type) => {
      const [theirs, ours] = [file('theirs.parquet'), file('ours.parquet')];
      await duck.run(`copy (values ('infinity'::${type}), ('-infinity'::${type})) to ${quoteText(theirs)}`);
      expect((await load(theirs)).rows).toEqual(ENDS);
      await loader.db.save(ours, 'select * from t');
      expect(await duck.arrays(`select col0::text from ${quoteText(ours)}`)).toEqual(ENDS);
    });

    test('is not confused with a finite date that is too late', async () => {
      const path = file('late.parquet');
      await duck.run(
        `copy (values (date 'infinity'), (date '2024-01-01'), (date '500000-01-01')) to ${quoteText(path)}`,
      );
      await expect(load(path)).rejects.toThrow(/out of range for DATE/);
    });
  });
});
