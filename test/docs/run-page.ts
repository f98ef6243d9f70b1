// Runs one page's examples in order, in the current folder. The first that fails ends the process with an error.

import { strictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { transformSync } from 'esbuild';
import { type Example, examplesOf, ROOT } from './examples.ts';
import { openGlobals, writeFiles } from './fixtures.ts';

const { scripts } = JSON.parse(readFileSync(resolve(ROOT, 'package.json'), 'utf8'));

/** An example may be the body of a function, so all but its imports are put in one. */
async function runScript({ code, line }: Example): Promise<void> {
  const imports = /^import [^;]*;$/gm;
  const source = `${code.match(imports)?.join('\n') ?? ''}\nawait (async () => {\n${code.replace(imports, '')}\n})();`;
  const path = resolve(`example-${line}.mjs`);
  writeFileSync(path, transformSync(source, { loader: 'ts', target: 'node20' }).code);
  await import(pathToFileURL(path).href);
}

/** Runs `quoin` or `wasm2wat`. Other commands install, serve or benchmark, so only the scripts and files they name are checked. */
function runCommand(command: string): string | undefined {
  if (/(^|\| )(\w+=\S+ )?(npx )?(quoin|wasm2wat) /.test(command)) {
    const prelude = `quoin() { "$NODE" "$MAIN" "$@"; }; npx() { "$@"; }; set -eo pipefail`;
    const PATH = `${resolve(ROOT, 'node_modules/.bin')}:${process.env.PATH}`;
    const env = { ...process.env, PATH, NODE: process.execPath, MAIN: resolve(ROOT, 'dist/cli/main.js') };
    return execFileSync('bash', ['-c', `${prelude}; ${command}`], { env, encoding: 'utf8', stdio: 'pipe' });
  }
  for (const [, script] of command.matchAll(/npm run (?:--silent )?([\w:-]+)/g))
    strictEqual(script in scripts, true, command);
  for (const [, path] of command.matchAll(/tsx (\S+)/g)) strictEqual(existsSync(resolve(ROOT, path)), true, command);
  return undefined;
}

/** Each command follows `$ `, and the lines after it are what it must print. */
function runTranscript(transcript: string): void {
  for (const entry of transcript.split(/^\$ /m).slice(1)) {
    const [command, ...shown] = entry.split('\n');
    const printed = runCommand(command);
    if (printed !== undefined) strictEqual(printed.trimEnd(), shown.join('\n').trimEnd());
  }
}

await writeFiles();
const examples = examplesOf(process.argv[2]);
const globals = Object.assign(globalThis, await openGlobals(examples.map(({ code }) => code).join()));
for (const example of examples) {
  const { language, code, line } = example;
  try {
    if (language === 'sql') await globals.db.query(code);
    else if (language === 'sh') code.replaceAll('\\\n', '').split('\n').forEach(runCommand);
    else if (language === 'console') runTranscript(code);
    else await runScript(example);
  } catch (cause) {
    throw new Error(`The example at line ${line} failed.`, { cause });
  }
}
