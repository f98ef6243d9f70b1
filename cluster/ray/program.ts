// The files of this package that a cluster runs.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { type DatabaseOptions, settingsOf } from '../../api/options.ts';

/** What a node's actor starts, and the version that it must report. */
export interface Program {
  readonly node: string;
  readonly script: string;
  readonly argument: string;
  readonly version: string;
}

/** By the package's name, since this code is bundled into several folders. */
export function packageFile(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('quoin/package.json')), path);
}

/** Two builds of one version may differ in their plans or hashes, so the engine's code is part of it. */
export function buildVersion(): string {
  const { version }: { version: string } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8'));
  const engine = createHash('sha256').update(readFileSync(packageFile('dist/workers/um/bundle.js')));
  return `${version}+${engine.digest('hex').slice(0, 8)}`;
}

export function nodeProgram({ workers, memoryLimit }: Pick<DatabaseOptions, 'workers' | 'memoryLimit'>): Program {
  // JSON has no Infinity.
  const argument = JSON.stringify({ workers, memoryLimit: settingsOf({ memoryLimit }).memoryLimit });
  return { node: process.execPath, script: packageFile('dist/api/cluster-node.js'), argument, version: buildVersion() };
}
