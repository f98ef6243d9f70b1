import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { runScript } from '../api/support.ts';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'quoin-permissions-')));
const [granted, denied] = ['granted', 'denied'].map((name) => join(root, name));
for (const folder of [granted, denied]) {
  mkdirSync(folder);
  writeFileSync(join(folder, 'in.csv'), 'n\n1\n2\n');
}
const readOnly = join(root, 'read-only');
mkdirSync(readOnly);
afterAll(() => rmSync(root, { recursive: true }));

const MODEL = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
const CODE_FOLDERS = ['../..', '../../node_modules'].map((path) =>
  realpathSync(fileURLToPath(new URL(path, import.meta.url))),
);
const FLAGS = [
  MODEL,
  '--allow-worker',
  ...[...CODE_FOLDERS.filter((folder, index) => index === 0 || !folder.startsWith(CODE_FOLDERS[0]))].map(
    (folder) => `--allow-fs-read=${folder}/*`,
  ),
  `--allow-fs-read=${granted}/*`,
  '--allow-fs-write',
  `${granted}/*`,
  '--no-experimental-require-module',
];

test('under the permission model, load and save reach only the files that the host may', async () => {
  const printed = await runScript(
    `const db = await Database.open({ workers: 1, joinMode: 'distributed' });
    const report = (call) => call.then(() => 'done', (error) => error.code + ' ' + /permission model/.test(error.message));
    for (const folder of ${JSON.stringify([granted, denied])}) {
      console.log(await report(db.load('t', folder + '/in.csv')));
      console.log(await report(db.load('t', folder + '/i*.csv')));
      console.log(await report(db.load('u', folder)));
      console.log(await report(db.save(folder + '/out.csv', 'select sum(n) as total from t')));
    }`,
    FLAGS,
  );
  expect(printed.split('\n')).toEqual([...Array(4).fill('done'), ...Array(4).fill('INPUT true')]);
  expect(readFileSync(join(granted, 'out.csv'), 'utf8')).toMatch(/^total\r?\n3\r?\n$/);
  expect(existsSync(join(denied, 'out.csv'))).toBe(false);
});

test('under the permission model, a database is stored only where the host may write', async () => {
  const printed = await runScript(
    `for (const path of ${JSON.stringify([join(granted, 'db'), join(readOnly, 'db'), readOnly])}) {
      const store = async () => (await Database.open({ path, workers: 0 })).query('create table t as select 1');
      console.log(await store().then(() => 'done', (error) => error.code + ' ' + /permission model/.test(error.message)));
    }`,
    [...FLAGS, `--allow-fs-read=${readOnly}/*`],
  );
  expect(printed.split('\n')).toEqual(['done', 'STORAGE true', 'STORAGE true']);
  expect(readdirSync(readOnly)).toEqual([]);
});
