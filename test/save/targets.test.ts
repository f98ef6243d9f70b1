import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { hooksOf } from '../../dist/api/hooks.js';
import { failure, useLoader } from '../load/support.ts';

const loader = useLoader({ workers: 2 });
const ROWS = 400_000;
const MANY = `select i, 'row ' || i as label from generate_series(1, ${ROWS}) as g(i)`;
const MANY_AS_CSV = `i,label\n${Array.from({ length: ROWS }, (_, row) => `${row + 1},row ${row + 1}\n`).join('')}`;
const ENDLESS = 'select a, b from generate_series(1, 3000000) a, generate_series(1, 3000000) b';

function newFolder(): string {
  return fs.mkdtempSync(loader.file('folder-'));
}

describe('a stream', () => {
  test.each(['csv', 'jsonl', 'json', 'parquet', 'arrow', 'arrows'] as const)(
    'gets the bytes of a %s file',
    async (format) => {
      const path = loader.file(`many.${format}`);
      await loader.db.save(path, MANY);
      const stream = new PassThrough();
      const [bytes, saved] = await Promise.all([buffer(stream), loader.db.save(stream, MANY, [], { format })]);
      expect(saved).toEqual({ rowCount: ROWS });
      if (format === 'csv') expect(bytes.toString() === MANY_AS_CSV).toBe(true);
      expect(bytes.equals(fs.readFileSync(path))).toBe(true);
    },
  );

  test('may be a web stream', async () => {
    const { readable, writable } = new TransformStream();
    const saved = loader.db.save(writable, 'select 1 as a', [], { format: 'jsonl' });
    expect([await new Response(readable).text(), await saved]).toEqual(['{"a":1}\n', { rowCount: 1 }]);
  });

  test.each([
    ['Node', () => new Writable({ write: () => {} })],
    ['web', () => new WritableStream({ write: () => new Promise(() => {}) })],
  ])('of %s that stalls holds the query back, and can be cancelled', async (_, stalled) => {
    const controller = new AbortController();
    let rows = 0;
    const onProgress = (progress: { rows: number }): void => {
      rows = progress.rows;
    };
    const saving = loader.db.save(stalled(), ENDLESS, [], { format: 'csv', signal: controller.signal, onProgress });
    await sleep(500);
    expect((await loader.db.query(`select count(*) from (${MANY})`)).arrays()).toEqual([[ROWS]]);
    expect(rows).toBeLessThan(4_000_000);
    controller.abort();
    await expect(saving).rejects.toMatchObject({ code: 'CANCELLED' });
    expect(await loader.db.stats()).toMatchObject({ running: 0, queryBytes: 0 });
  });

  test('that fails stops the query', async () => {
    const broken = new Writable({ write: (_chunk, _encoding, done) => done(new Error('no room')) });
    await expect(loader.db.save(broken, ENDLESS, [], { format: 'csv' })).rejects.toMatchObject(
      failure('INPUT', /no room/),
    );
    await expect(loader.db.save(broken, 'select 1', [], { format: 'csv' })).rejects.toMatchObject(
      failure('INPUT', /destroyed/),
    );
    expect(await loader.db.stats()).toMatchObject({ running: 0 });
  });

  test('is destroyed, and not ended, when the query fails', async () => {
    const stream = new PassThrough();
    const saving = loader.db.save(stream, `select 1 / (i - ${ROWS}) from (${MANY})`, [], { format: 'csv' });
    const outcomes = await Promise.allSettled([saving, buffer(stream)]);
    expect(outcomes).toMatchObject([{ reason: { code: 'DATA' } }, { status: 'rejected' }]);
  });
});

test('a save to a file outlives a PP', async () => {
  const folder = newFolder();
  const path = join(folder, 'many.csv');
  let killed: Promise<unknown> | undefined;
  const watcher = fs.watch(folder, (event) => {
    if (event === 'change') killed ??= Promise.all([0, 1].map(hooksOf(loader.db).killWorker));
  });
  await loader.db.save(path, MANY).finally(() => watcher.close());
  await killed;
  expect(fs.readFileSync(path, 'utf8') === MANY_AS_CSV).toBe(true);
});

describe.runIf(process.platform !== 'win32')('saving over a file', () => {
  test.each([0o664, 0o600, 0o444])('keeps the mode %d', async (mode) => {
    const path = loader.file(`mode-${mode}.csv`, 'old');
    fs.chmodSync(path, mode);
    await loader.db.save(path, 'select 1 as a');
    expect([fs.statSync(path).mode & 0o777, fs.readFileSync(path, 'utf8')]).toEqual([mode, 'a\n1\n']);
  });

  test('follows links, even to a file that is not there yet', async () => {
    const folder = newFolder();
    fs.mkdirSync(join(folder, 'real/inner'), { recursive: true });
    fs.symlinkSync('real/inner', join(folder, 'shortcut'));
    fs.symlinkSync('shortcut/../data.csv', join(folder, 'second.csv'));
    fs.symlinkSync('second.csv', join(folder, 'first.csv'));
    await loader.db.save(join(folder, 'first.csv'), 'select 1 as a');
    expect(fs.readFileSync(join(folder, 'real/data.csv'), 'utf8')).toBe('a\n1\n');
    expect(fs.readlinkSync(join(folder, 'first.csv'))).toBe('second.csv');

    fs.symlinkSync('circle.csv', join(folder, 'circle.csv'));
    await expect(loader.db.save(join(folder, 'circle.csv'), 'select 1')).rejects.toMatchObject({ code: 'INPUT' });
  });

  test.each([
    ['exits', "process.on('SIGTERM', () => process.exit(3))", [3, null]],
    ['throws', "process.on('SIGTERM', () => { throw new Error('gone'); })", [1, null]],
    ['shuts down in its own time', "process.once('SIGTERM', () => setTimeout(() => process.exit(4), 20))", [4, null]],
    ['is ended by a signal', '', [null, 'SIGTERM']],
  ])('leaves only the old one if the process %s', async (_, handler, outcome) => {
    const folder = newFolder();
    const path = join(folder, 'kept.csv');
    fs.writeFileSync(path, 'old');
    const script = `import { Database } from './dist/api/index.js'; ${handler};
      await (await Database.open({ workers: 0 })).save(process.argv[1], '${ENDLESS} where (a + b) % 7 = 9');`;
    const child = spawn(process.execPath, ['--input-type=module', '-e', script, path], { stdio: 'ignore' });
    try {
      await vi.waitFor(() => expect(fs.readdirSync(folder)).toHaveLength(2), { timeout: 20_000 });
    } finally {
      child.kill();
    }
    expect(await once(child, 'exit')).toEqual(outcome);
    expect([fs.readdirSync(folder), fs.readFileSync(path, 'utf8')]).toEqual([['kept.csv'], 'old']);
  });
});
