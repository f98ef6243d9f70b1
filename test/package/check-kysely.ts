// Tests `quoin/kysely`, and its types, with the lowest and the highest Kysely that the peer range admits. It needs the
// npm registry: the highest asks for a later Node than Quoin does, so as a dev dependency it would make `npm ci` warn.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const checkout = fileURLToPath(new URL('../..', import.meta.url));
const range: string = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8')).peerDependencies.kysely;
// Given the range itself, npm would install the highest version that suits this Node.
const admitted: string[] = JSON.parse(
  execFileSync('npm', ['view', `kysely@${range}`, 'version', '--json'], { encoding: 'utf8' }),
);
admitted.sort(new Intl.Collator('en', { numeric: true }).compare);

const TYPED_USE = `import { Kysely } from 'kysely';
import { Database } from './dist/api/index.js';
import { QuoinDialect } from './dist/api/kysely.js';
new Kysely({ dialect: new QuoinDialect(await Database.open()) });`;

const TEST_FILES = ['kysely.test.ts', 'kysely-writes.test.ts', 'support.ts'].map((name) => `test/api/${name}`);

for (const wanted of [admitted[0], admitted.at(-1)]) {
  // Node finds Kysely in the project, and every other package one folder up.
  const scratch = mkdtempSync(join(tmpdir(), 'quoin-kysely-'));
  const project = join(scratch, 'project');
  const run = (command: string, ...args: string[]): void => {
    execFileSync(command, args, { cwd: project, stdio: 'inherit' });
  };
  const runTool = (tool: string, ...args: string[]): void => run(join(checkout, 'node_modules/.bin', tool), ...args);
  try {
    mkdirSync(project);
    writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
    writeFileSync(join(project, 'use.ts'), TYPED_USE);
    run('npm', 'install', '--no-audit', '--no-fund', `kysely@${wanted}`);
    run('npm', 'ls');
    symlinkSync(join(checkout, 'node_modules'), join(scratch, 'node_modules'));
    for (const path of ['dist', 'vitest.config.ts', ...TEST_FILES]) {
      cpSync(join(checkout, path), join(project, path), { recursive: true });
    }
    runTool('tsc', '--noEmit', '--strict', '--module', 'nodenext', '--target', 'esnext', '--types', 'node', 'use.ts');
    runTool('vitest', 'run');
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
