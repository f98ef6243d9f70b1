import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ENDLESS, folderWith, MAIN, outcomeOf, runQuoin } from './command.ts';

const folder = folderWith({
  'sales.csv': 'region,amount\nnorth,10.50\n東京,200.00\nnorth,\n',
  'sales.jsonl': '{"n":1}\n',
  'q1 2024.csv': 'day;zip\n01/02/2024;1234\n',
  'order.csv': 'id,group\n1,a\n',
  'log-1.csv': 'n\n1\n',
  'log-2.csv': 'n\n2\n',
});
const quoin = (...args: string[]) => runQuoin(folder, ['--workers', '0', ...args]);

describe.concurrent('the command in a pipe', () => {
  it('refuses to print what would not fit its JS heap', async () => {
    const args = ['--max-old-space-size=128', MAIN, '-c', `select repeat('"', 10000000)`];
    expect(await outcomeOf(spawn(process.execPath, args))).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/--output/),
    });
  });

  it.each([
    ['csv', 'region,amount\nnorth,10.50\n東京,200.00\nnorth,\n'],
    ['table', 'region │ amount\n───────┼───────\nnorth  │  10.50\n東京   │ 200.00\nnorth  │   NULL\n'],
    ['markdown', '| region | amount |\n| --- | --: |\n| north | 10.50 |\n| 東京 | 200.00 |\n| north | *NULL* |\n'],
  ])('prints %s', async (format, stdout) => {
    expect(await quoin('sales.csv', '-c', 'select * from sales', '--format', format)).toMatchObject({
      stdout,
      status: 0,
    });
  });

  it('prints JSON with every digit', async () => {
    const sql = `select 9007199254740993 as big, 1.10 as price, 0.1::real as r, 'NaN'::float8 as nan, null as none,
      '{"a": [1]}'::jsonb as doc, timestamptz '2024-02-29 13:05:00.000001+00' as at, 'ab'::bytea as "__proto__"`;
    expect((await quoin('-c', sql, '--format', 'json')).stdout).toBe(
      '[\n{"big":9007199254740993,"price":1.10,"r":0.1,"nan":"NaN","none":null,"doc":{"a": [1]},' +
        '"at":"2024-02-29T13:05:00.000001Z","__proto__":"\\\\x6162"}\n]\n',
    );
  });

  it('streams many batches as one JSON array', async () => {
    const { stdout } = await quoin('-c', 'select n from generate_series(1, 100000) as t(n)', '--format', 'json');
    expect(JSON.parse(stdout)).toEqual(Array.from({ length: 100_000 }, (_, index) => ({ n: index + 1 })));
  });

  it('keeps text as text in CSV, and NULL apart from the empty string', async () => {
    const { stdout } = await quoin(
      '-c',
      `select '=1+1' as a, -1 as b, '' as c, null as d, e'x,"y"\\n' as e, ' @a;b' as f`,
    );
    expect(stdout).toBe(`a,b,c,d,e,f\n"'=1+1",-1,"",,"x,""y""\n","' @a;b"\n`);
  });

  it('reads SQL from standard input, and prints the last result', async () => {
    const script = 'create table t (n int); insert into t values (1), (2);\nselect sum(n) as total from t;';
    expect(await runQuoin(folder, [], script)).toEqual({ stdout: 'total\n3\n', stderr: '', status: 0 });
  });

  it('names tables after files, globs and standard input', async () => {
    const sql = 'select (select sum(n) from log) as a, (select sum(n) from two) as b, (select n from piped) as c';
    const args = ['log-*.csv', 'two=log-1.csv', 'two=log-2.csv', 'piped=-', '-c', sql, '--format', 'jsonl'];
    expect((await runQuoin(folder, args, 'n\n7\n')).stdout).toBe('{"a":3,"b":3,"c":7}\n');
  });

  it('loads a pipe that has a path', async () => {
    const script = `cat sales.csv | "$@" s=/dev/stdin --columns 'amount, region' -c 'table s limit 1'`;
    const child = spawn('sh', ['-c', script, 'sh', process.execPath, MAIN], { cwd: folder });
    expect(await outcomeOf(child)).toEqual({ stdout: 'amount,region\n10.50,north\n', stderr: '', status: 0 });
  });

  it('names the flag that settles an ambiguous file, and obeys it', async () => {
    const args = [
      'q1 2024.csv',
      '-c',
      'select day, zip || q.zip as zips from q1_2024 join "q1 2024" q using (day, zip)',
    ];
    expect(await quoin(...args)).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('--date-format'),
      status: 1,
    });
    const settled = await quoin(...args, '--date-format', 'DD/MM/YYYY', '--schema', 'zip=TEXT');
    expect(settled.stdout).toBe('day,zips\n2024-02-01,12341234\n');
  });

  it('writes a file and a profile, and nothing to standard output', async () => {
    const sql = 'create view v as select * from sales; select sum(amount) as total from v; -- done';
    expect(await quoin('sales.csv', '-c', sql, '-o', 'out.parquet', '--profile', 'out.html')).toMatchObject({
      stdout: '',
      status: 0,
    });
    expect(readFileSync(join(folder, 'out.html'), 'utf8')).toContain('<svg id="timeline"');
    expect((await quoin('out.parquet', '-c', 'table out')).stdout).toBe('total\n210.50\n');
  });

  it.each([
    [['sales.csv', '-c', 'select amont from sales'], /NAME.*amont.*\^/s],
    [['missing.csv', '-c', 'select 1'], /INPUT.*missing\.csv/],
    [['sales.csv', 'sales.jsonl', '-c', 'select 1'], /NAME=FILE/],
    [['-c', 'select 1 as a, 2 as a', '--format', 'json'], /alias/],
    [['-c', ENDLESS, '--timeout', '50'], /TIMEOUT/],
    [['--fromat', 'csv'], /--format/],
    [['sales.csv', 'select * from sales'], /put -c before it/],
    [['-c', 'select 1', '--memory-limit', 'lots'], /--memory-limit must/],
    [['-c', 'create table t as select 1', '--profile', 'write.html'], /must be a query/],
    [['-c', 'select 1', '--memory-limit', '1000'], /Raise --memory-limit/],
    [['order.csv', '-c', 'select id, group from order'], /SYNTAX.*double quotes: "order", "group"\./s],
    [['sales.csv', 'q=q1 2024.csv', '-c', 'select 1'], /INPUT\): q: Column "day"/],
    [[], /no SQL/],
  ])('fails on %j with a message and no stack', async (args, message) => {
    const { stdout, stderr, status } = await quoin(...args);
    expect({ stdout, status }).toEqual({ stdout: '', status: 1 });
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(stderr).not.toContain('\x1b');
  });

  it('ends quietly when its reader closes the pipe', async () => {
    const child = spawn(process.execPath, [MAIN, '-c', 'select * from generate_series(1, 1000000000)']);
    const outcome = outcomeOf(child);
    await once(child.stdout, 'data');
    child.stdout.destroy();
    expect(await outcome).toMatchObject({ stderr: '', status: 0 });
  });
});

describe.concurrent('quoin tpch', () => {
  it('times the 22 queries', async () => {
    const { stdout, status } = await runQuoin(folder, ['tpch', '--scale', '0.001']);
    expect(stdout.match(/^Q\d+ .* ms {2}\d+ rows?$/gm)).toHaveLength(22);
    expect(status).toBe(0);
  });

  it('explains one query', async () => {
    const { stdout } = await runQuoin(folder, [
      'tpch',
      '--scale',
      '0.001',
      '--query',
      '2',
      '--workers',
      '1',
      '--explain',
    ]);
    expect(stdout).toMatch(/^Q2 .*UMRowAggregation/s);
  });

  it('writes the eight tables', async () => {
    await runQuoin(folder, ['tpch', '--scale', '0.001', '--write', 'tbl']);
    expect(readdirSync(join(folder, 'tbl'))).toHaveLength(8);
  });

  it('refuses a query that does not exist', async () => {
    expect(await runQuoin(folder, ['tpch', '--query', '23'])).toMatchObject({
      stderr: expect.stringContaining('1 to 22'),
      status: 1,
    });
  });
});
