import { spawn } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith, outcomeOf } from '../cli/command.ts';
import { ROOT } from './examples.ts';

/** A project that has installed Quoin, and the libraries that the examples use with it. */
export const project = folderWith({});
mkdirSync(join(project, 'node_modules'));
symlinkSync(ROOT, join(project, 'node_modules/quoin'));
for (const name of ['apache-arrow', 'drizzle-orm', 'kysely', 'tsx'])
  symlinkSync(join(ROOT, 'node_modules', name), join(project, 'node_modules', name));

export function runExamples(page: string): ReturnType<typeof outcomeOf> {
  const cwd = join(project, page);
  mkdirSync(cwd, { recursive: true });
  return outcomeOf(spawn(process.execPath, ['--import', 'tsx', join(ROOT, 'test/docs/run-page.ts'), page], { cwd }));
}
