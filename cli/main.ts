#!/usr/bin/env node
import { startSpareUmThread } from '../workers/um-thread.ts';

// The UM takes longer to load than the command does, so it starts before the rest is imported.
startSpareUmThread();
const { reportError } = await import('./terminal.ts');

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` closes the pipe when it has had enough.
  if (error.code !== 'EPIPE') reportError(error);
  process.exit(error.code === 'EPIPE' ? 0 : 1);
});
// With standard error closed, there is nobody left to tell.
process.stderr.on('error', () => undefined);

try {
  const args = process.argv.slice(2);
  if (args[0] === 'tpch') await (await import('./tpch-command.ts')).runTpchCommand(args.slice(1));
  else await (await import('./query-command.ts')).runQueryCommand(args);
} catch (error) {
  reportError(error);
  process.exitCode ??= 1;
}
