import { execFileSync } from 'node:child_process';
import { createReadStream, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { Database, type LoadOptions, type LoadSource } from '../../dist/api/index.js';
import { failure, useLoader } from './support.ts';

const loader = useLoader({ workers: 2 });
const { load, file } = loader;
const many = <T>(length: number, make: (row: number) => T) => Array.from({ length }, (_, row) => make(row));

describe('objects', () => {
  test('take their types from their values', async () => {
    const row = {
      n: 1,
      big: 2n ** 60n,
      s: 'é',
      b: true,
      at: new Date(1),
      raw: Uint8Array.of(1),
      doc: { z: [1n], a: null },
    };
    expect(await load([row, {}])).toMatchObject({
      types: ['DOUBLE', 'BIGINT', 'TEXT', 'BOOLEAN', 'TIMESTAMPTZ', 'BYTEA', 'JSONB'],
      rows: [
        [
          1,
          2n ** 60n,
          'é',
          true,
          expect.stringMatching(/^1970-01-01 00:00:00\.001/),
          Uint8Array.of(1),
          '{"a": null, "z": [1]}',
        ],
        new Array(7).fill(null),
      ],
    });
  });

  test('may gain keys and types late, under any name', async () => {
    const last = JSON.parse('{"__proto__": "p", "empty": 5, "mixed": {"a": 1}}');
    const { names, rows } = await load([...many(70_000, () => ({ empty: null, mixed: 'x' })), last]);
    expect(names).toEqual(['empty', 'mixed', '__proto__']);
    expect([rows[0], rows[70_000]]).toEqual([
      [null, '"x"', null],
      [5, '{"a": 1}', 'p'],
    ]);
  });

  test('may break a long run of like ones in any way', async () => {
    const odd = [
      { b: 'y', a: 2 },
      { a: 3 },
      Object.assign(Object.create({ b: 'inherited' }), { a: 4 }),
      { a: 5, b: 'é', c: true },
    ];
    const { rows } = await load(odd.flatMap((row) => [...many(20, () => ({ a: 1, b: 'x' })), row]));
    expect(rows.filter(([a]) => a === 1)).toEqual(many(80, () => [1, 'x', null]));
    expect(rows.filter(([a]) => a !== 1)).toEqual([
      [2, 'y', null],
      [3, null, null],
      [4, null, null],
      [5, 'é', true],
    ]);
  });

  test('keep Dates from any age', async () => {
    const dates = [-2e14, -1, 0, 2 ** 32, 1.7e12 + 1, 8.64e15].map((millis) => [new Date(millis)]);
    await loader.db.load('t', { at: dates.flat() });
    expect((await loader.db.query('select * from t')).arrays()).toEqual(dates);
  });

  test('are converted by a schema without rounding', async () => {
    const schema = { price: 'decimal(9,2)', id: 'integer', day: 'date', note: 'text' };
    const source = [
      { price: 0.1, id: '7', day: new Date('2024-02-29') },
      { price: 19.99, id: 8, day: '2024-03-01' },
    ];
    expect((await load(source, { schema })).rows).toEqual([
      ['0.10', 7, '2024-02-29', null],
      ['19.99', 8, '2024-03-01', null],
    ]);
    await expect(load([{ price: 1 }, { price: 1.005 }], { schema })).rejects.toMatchObject(
      failure('INPUT', /Row 2, column "price".*1\.005/),
    );
  });

  test('come from an async iterable that reuses its object', async () => {
    async function* rows() {
      const row = { n: 0 };
      for (; row.n < 3; row.n++) yield row;
    }
    expect((await load(rows())).rows).toEqual([[0], [1], [2]]);
  });

  test('are appended by name', async () => {
    await loader.db.query('create table typed (a integer not null, b text)');
    const append = (rows: object[]) => loader.db.load('typed', rows, { mode: 'append' });
    await append([{ B: 'x', a: 1 }, { a: 2 }]);
    await expect(append([{ a: 3, c: 1 }])).rejects.toMatchObject(failure('INPUT', /no column "c"/));
    await expect(append([{ b: 'y' }])).rejects.toMatchObject(failure('DATA', /Row 1 .*NOT NULL/));
    expect((await loader.db.query('select * from typed')).arrays()).toEqual([
      [1, 'x'],
      [2, null],
    ]);
  });

  test('with a column of only NULLs can be queried, and typed by an append', async () => {
    expect((await load([{ a: null }])).types).toEqual(['NULL']);
    const sql = "select count(a), max(upper(a)), sum(a + 1) from t where a is null or a > 5 or a = 'x' group by a";
    expect((await loader.db.query(sql)).arrays()).toEqual([[0, null, null]]);
    expect(await load([{ a: 2 }], { mode: 'append' })).toMatchObject({ types: ['DOUBLE'], rows: [[null], [2]] });
  });
});

test('column arrays keep the types of typed arrays', async () => {
  const source = {
    a: Uint8Array.of(255),
    b: Uint32Array.of(2 ** 32 - 1),
    c: BigUint64Array.of(2n ** 64n - 1n),
    d: Float32Array.of(0.5),
    e: ['x'],
  };
  expect(await load(source)).toMatchObject({
    types: ['SMALLINT', 'BIGINT', 'DECIMAL(20,0)', 'REAL', 'TEXT'],
    rows: [[255, 2n ** 32n - 1n, 2n ** 64n - 1n, 0.5, 'x']],
  });
  expect(source.a.length).toBe(1);
});

test('a sliced Arrow table from another copy of the library loads', async () => {
  const arrow = createRequire(import.meta.url)('apache-arrow');
  const values = many(20, (row) => (row % 3 === 0 ? null : row));
  const strings = values.map((value) => value && `a string too long to be inline ${value % 2}`);
  const table = new arrow.Table({
    int: arrow.vectorFromArray(values, new arrow.Int16()),
    flag: arrow.vectorFromArray(
      values.map((value) => value && value % 2 === 0),
      new arrow.Bool(),
    ),
    coded: arrow.vectorFromArray(strings),
    large: arrow.vectorFromArray(strings, new arrow.LargeUtf8()),
    view: arrow.vectorFromArray(strings, new arrow.Utf8View()),
    list: arrow.vectorFromArray(
      values.map((value) => value && [value]),
      new arrow.List(new arrow.Field('i', new arrow.Int32())),
    ),
  });
  const expected = values.map((value, row) => [
    value,
    value && value % 2 === 0,
    ...many(3, () => strings[row]),
    value && `[${value}]`,
  ]);
  expect((await load(table.slice(11, 19))).rows).toEqual(expected.slice(11, 19));
});

test.each(['LZ4_FRAME', 'ZSTD'])('IPC that apache-arrow compressed with %s loads', async (name) => {
  const require = createRequire(import.meta.url);
  const arrow = require('apache-arrow');
  /** A frame of one block: a run if every byte is the same, or else the bytes as they are. */
  const zstd = (bytes: Uint8Array) => {
    const isRun = bytes.every((byte) => byte === bytes[0]);
    const header = Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0, 0x38, 0, 0, 0);
    header.writeUIntLE(bytes.length * 8 + (isRun ? 3 : 1), 6, 3);
    return Buffer.concat([header, isRun ? bytes.subarray(0, 1) : bytes]);
  };
  const type = arrow.CompressionType[name];
  arrow.compressionRegistry.set(type, { encode: name === 'ZSTD' ? zstd : (bytes) => require('lz4js').compress(bytes) });
  const table = arrow.tableFromArrays({
    same: new Int8Array(5000).fill(7),
    n: Int32Array.from(many(5000, (row) => row % 9)),
  });
  expect((await load(arrow.tableToIPC(table, 'stream', type))).rows).toEqual(many(5000, (row) => [7, row % 9]));
});

describe('JSON', () => {
  const records = [
    '{"id": 9007199254740993, "x": 1, "s": "\\u00e9\\n", "d": "2024-02-29"}',
    '{"x": 2.5, "doc": {"n": 12345678901234567890}, "s": "7"}',
  ];

  test.each([
    ['an array', `[${records.join(',')}]`],
    ['lines', `${records.join('\r\n')}\n\n`],
    ['gzipped lines', gzipSync(records.join('\n'))],
  ])('is recognised as %s, and keeps long integers', async (_, contents) => {
    expect(await load(Buffer.from(contents))).toMatchObject({
      types: ['BIGINT', 'DOUBLE', 'TEXT', 'DATE', 'JSONB'],
      rows: [
        [9007199254740993n, 1, 'é\n', '2024-02-29', null],
        [null, 2.5, '7', null, '{"n": 12345678901234567890}'],
      ],
    });
  });

  test.each([
    ['"x"', 'TEXT', '1.5'],
    ['[1]', 'JSONB', '1.5'],
    ['9007199254740993', 'DECIMAL(18,1)', '1.5'],
  ])('is judged on all rows, to a last %s', async (last, type, first) => {
    const row = `{"pad": "${'}\\"'.repeat(200)}", "v": 1.5},`;
    const { types, rows } = await load(Buffer.from(`[${row.repeat(4000)}{"v": ${last}}]`));
    expect([types[1], rows.length, rows[3999][1]]).toEqual([type, 4001, first]);
  });
});

test('streams of both kinds load, even past what is kept in memory', async () => {
  const line = `1,${'x'.repeat(1021)}\n`;
  const chunks = () => Readable.from(['n,s\n', ...many(34, () => line.repeat(1024)), 'late,y\n']);
  expect(await loader.db.load('t', chunks())).toMatchObject({
    rowCount: 34 * 1024 + 1,
    columns: [{ type: 'TEXT' }, { type: 'TEXT' }],
  });
  expect((await load(new Blob(['a\n1\n']).stream())).rows).toEqual([[1n]]);
});

describe('a load that fails', () => {
  const circular: Record<string, unknown> = {};
  circular.self = circular;
  async function* broken() {
    yield Buffer.from(`a\n${'1\n'.repeat(2e6)}`);
    throw new Error('connection reset');
  }

  test.each<[string, () => LoadSource, string, RegExp, LoadOptions?]>([
    ['a missing file', () => file('none.csv'), 'INPUT', /no such file/],
    ['a missing stream', () => createReadStream(file('none.csv')), 'INPUT', /ENOENT/],
    ['an empty glob', () => file('*.none'), 'INPUT', /No file matches/],
    ['a broken stream', broken, 'INPUT', /connection reset/],
    ['no rows', () => [], 'INPUT', /no columns/],
    ['mixed values', () => [{ a: 1 }, { a: 'x' }], 'INPUT', /"a".*row 2.*schema/],
    ['a row that is no object', () => [{ a: 1 }, 2], 'INPUT', /Row 2/],
    ['an invalid Date', () => [{ a: new Date(Number.NaN) }], 'INPUT', /Row 1, column "a"/],
    ['a circular value', () => [circular], 'INPUT', /contains itself/],
    ['uneven columns', () => ({ a: [1], b: [] }), 'INPUT', /"b" has 0/],
    ['bad JSON', () => Buffer.from('{"a": 1}\n{"a": 01}\n'), 'INPUT', /line 2/],
    ['deep JSON', () => Buffer.from(`{"a": ${'['.repeat(2000)}`), 'LIMIT', /nested/],
    ['false Parquet', () => file('false.parquet', 'a,b\n'), 'INPUT', /not a Parquet file/],
    ['a misspelt schema', () => [{ price: 1 }], 'INPUT', /Did you mean "price"/, { schema: { prise: 'real' } }],
    ['an unknown option', () => [{ a: 1 }], 'INPUT', /csv\.separator/, { csv: { separator: ';' } } as LoadOptions],
  ])('on %s leaves the table and the memory as they were', async (_, source, code, message, options) => {
    await load([{ kept: 1 }]);
    const { tableBytes } = await loader.db.stats();
    await expect(loader.db.load('t', source(), options)).rejects.toMatchObject(failure(code, message));
    expect((await loader.db.query('select * from t')).rows()).toEqual([{ kept: 1 }]);
    expect((await loader.db.stats()).tableBytes).toBe(tableBytes);
  });

  test('by cancelling stops reading its source', async () => {
    const controller = new AbortController();
    const endless = Readable.from(
      (function* () {
        for (;;) yield '1,2\n'.repeat(10_000);
      })(),
    );
    const closed = new Promise((resolve) => endless.on('close', resolve));
    const loading = loader.db.load('endless', endless, {
      signal: controller.signal,
      onProgress: () => controller.abort(),
    });
    await expect(loading).rejects.toMatchObject({ code: 'CANCELLED' });
    await closed;
  });

  test('as a small file unpacks past the memory limit', async () => {
    const lines = Buffer.from(many(70_000, (row) => `${'x'.repeat(100)}${row}\n`).join(''));
    const member = gzipSync(lines, { level: 1 });
    await using small = await Database.open({ workers: 0, memoryLimit: '24MB' });
    await expect(small.load('t', Buffer.concat(many(50, () => member)))).rejects.toMatchObject({
      code: 'OUT_OF_MEMORY',
    });
    expect((await small.stats()).tableBytes).toBe(0);
  });
});

describe('save', () => {
  test.runIf(process.platform !== 'win32')('reports a disk that takes no more, and leaves nothing', () => {
    mkdirSync(file('full'));
    const script = `import { Database } from './dist/api/index.js';
      const db = await Database.open({ workers: 0 });
      await db.save(process.argv[1], 'select * from generate_series(1, 50000)').catch((error) => console.log(error.code));`;
    const limited = [
      '-c',
      'ulimit -f 16 && exec "$@"',
      'sh',
      process.execPath,
      '--input-type=module',
      '-e',
      script,
      file('full/a.csv'),
    ];
    expect([execFileSync('sh', limited).toString(), readdirSync(file('full'))]).toEqual(['INPUT\n', []]);
  });

  test('escapes formulas in CSV, unless told not to', async () => {
    const sql = `select '=1+1' as "@a", -1 as n, '' as e, null as z`;
    await loader.db.save(file('safe.csv'), sql);
    await loader.db.save(file('raw.csv'), sql, [], { escapeFormulas: false });
    expect(['safe.csv', 'raw.csv'].map((name) => readFileSync(file(name), 'utf8'))).toEqual([
      `"'@a",n,e,z\n"'=1+1",-1,"",\n`,
      '@a,n,e,z\n=1+1,-1,"",\n',
    ]);
  });

  test('leaves the old file and no other when it fails', async () => {
    mkdirSync(file('out'));
    const path = file('out/kept.csv', 'old');
    await load({ n: Int32Array.from(many(200_000, (row) => 199_999 - row)) });
    await expect(loader.db.save(path, 'select 1 / n from t')).rejects.toMatchObject({ code: 'DATA' });
    await expect(loader.db.save(file('out/a.xlsx'), 'select 1')).rejects.toMatchObject(failure('INPUT', /\.parquet/));
    await expect(loader.db.save(file('out/a.arrow.gz'), 'select 1')).rejects.toMatchObject(failure('INPUT', /gzip/));
    await expect(loader.db.save(file('out/no/a.csv'), 'select 1')).rejects.toMatchObject(failure('INPUT', /no such/));
    await expect(loader.db.save(file('out/a.json'), 'select 1 a, 2 a')).rejects.toMatchObject({ code: 'NAME' });
    expect([readdirSync(file('out')), readFileSync(path, 'utf8')]).toEqual([['kept.csv'], 'old']);
  });
});
