// Installs the package as a user would and runs it in each supported way. It needs the npm registry and takes
// minutes, so it is `npm run check:package` and no part of `npm test`. Its arguments are other Node binaries to try.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const MAX_INSTALLED_BYTES = 40e6;
const checkout = fileURLToPath(new URL('../..', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'quoin-package-'));

const ANSWER = '45';
const ASK = `
  async function ask() {
    const db = await Database.open({ workers: 2, joinMode: 'distributed' });
    await db.load('t', Array.from({ length: 20 }, (_, n) => ({ n })));
    const result = await db.query(sql\`select sum(n) as total from t where n < \${10}\`);
    return String((await result.toArrow()).get(0).total);
  }`;
const IMPORT = "import { Database, sql } from 'quoin';";
const SUM_OF_FILE = 'select sum(n) as total from n';
const FILES = {
  'n.csv': 'n\n40\n5\n',
  'esm.mjs': `${IMPORT} ${ASK} ask().then(console.log);`,
  'require.cjs': `const { Database, sql } = require('quoin'); require('quoin/tpch'); ${ASK} ask().then(console.log);`,
  'cluster.mjs': `import { QuoinError } from 'quoin'; import { Cluster } from 'quoin/cluster';
    const cluster = await Cluster.local({ nodes: 2 });
    await cluster.load('n', 'n.csv', { partitionBy: 'n' });
    const refusal = await cluster.query('delete from n').catch((error) => error);
    if (refusal instanceof QuoinError) console.log((await cluster.query('${SUM_OF_FILE}')).rows()[0].total);
    await cluster.close();`,
  'worker.mjs': `import { Worker } from 'node:worker_threads'; new Worker('./esm.mjs');`,
  'drizzle.mjs': `import { Database } from 'quoin'; import { drizzle } from 'quoin/drizzle'; import { sql } from 'drizzle-orm';
    const { rows } = await drizzle(await Database.open()).execute(sql\`select 40 + \${5} as total\`);
    console.log(rows[0].total);`,
  'user.test.mjs': `import { expect, test } from 'vitest'; ${IMPORT} ${ASK}
    test('asks', async () => expect(await ask()).toBe('${ANSWER}'), 60_000);`,
};

function run(cwd: string, command: string, ...args: string[]): string {
  return execFileSync(command, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();
}

function project(name: string, ...packages: string[]): string {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');
  for (const [file, text] of Object.entries(FILES)) writeFileSync(join(folder, file), text);
  run(folder, 'npm', 'install', '--no-audit', '--no-fund', ...packages);
  return folder;
}

function expectAnswer(what: string, folder: string, node: string, file: string): void {
  const printed = run(folder, node, file);
  if (printed !== ANSWER) throw new Error(`${what}: ${file} printed ${printed}.`);
  console.log(`ok ${what}: ${file}`);
}

function checkSize(folder: string): void {
  const files = readdirSync(join(folder, 'node_modules'), { recursive: true, withFileTypes: true });
  const bytes = files.reduce(
    (sum, file) => sum + (file.isFile() ? statSync(join(file.parentPath, file.name)).size : 0),
    0,
  );
  if (bytes > MAX_INSTALLED_BYTES) throw new Error(`The installed package takes ${bytes} bytes.`);
  console.log(`ok size: ${(bytes / 1e6).toFixed(1)} MB`);
}

try {
  run(checkout, 'npm', 'pack', '--silent', '--pack-destination', scratch);
  const tarball = join(scratch, readdirSync(scratch)[0]);
  run(checkout, 'npx', 'publint', '--strict', tarball);
  // Node 20.19 can require ES modules, which this tool does not yet assume.
  run(checkout, 'npx', 'attw', tarball, '--profile', 'esm-only');
  console.log('ok publint and attw');

  const packed = project('packed', tarball);
  checkSize(packed);
  for (const node of [process.execPath, ...process.argv.slice(2).map((path) => resolve(path))]) {
    const version = run(packed, node, '-v');
    for (const file of ['esm.mjs', 'require.cjs', 'worker.mjs']) expectAnswer(version, packed, node, file);
    const counted = run(packed, node, 'node_modules/.bin/quoin', 'n.csv', '--format=jsonl', '-c', SUM_OF_FILE);
    if (counted !== `{"total":${ANSWER}}`) throw new Error(`${version}: the command printed ${counted}.`);
    console.log(`ok ${version}: the command`);
  }

  const isolated = [join(checkout, 'test/ray/isolate.ts'), '--optional', process.execPath, 'cluster.mjs'];
  const onRay = run(packed, join(checkout, 'node_modules/.bin/tsx'), ...isolated);
  if (onRay !== ANSWER && !onRay.includes('left out')) throw new Error(`cluster.mjs printed ${onRay}.`);
  console.log(onRay === ANSWER ? 'ok a cluster' : onRay);

  expectAnswer('Drizzle', project('drizzled', tarball, 'drizzle-orm@0.45.0'), process.execPath, 'drizzle.mjs');
  run(project('tested', tarball, 'vitest@4'), 'npx', 'vitest', 'run');
  console.log('ok vitest');
  const bundling = ['--bundle', '--platform=node', '--external:quoin', '--log-level=warning'];
  run(checkout, 'npx', 'esbuild', join(packed, 'esm.mjs'), ...bundling, `--outfile=${join(packed, 'bundle.cjs')}`);
  expectAnswer('esbuild', packed, process.execPath, 'bundle.cjs');

  expectAnswer('git URL', project('cloned', `git+${pathToFileURL(checkout)}`), process.execPath, 'esm.mjs');
} finally {
  rmSync(scratch, { recursive: true });
}
