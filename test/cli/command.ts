import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { afterAll, expect, vi } from 'vitest';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
export const HAS_PSEUDO_TERMINAL = spawnSync('python3', ['-c', 'import pty']).status === 0;

/** A query that would run for hours. */
export const ENDLESS =
  'select count(*) from generate_series(1, 3000000) a, generate_series(1, 3000000) b where (a + b) % 7 = 9';

/** A folder with these files, removed when the test file ends. */
export function folderWith(files: Record<string, string>): string {
  const folder = mkdtempSync(join(tmpdir(), 'quoin-test-'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  afterAll(() => rmSync(folder, { recursive: true }));
  return folder;
}

export async function outcomeOf(child: ChildProcessWithoutNullStreams) {
  const outcome = { stdout: '', stderr: '', status: 0 };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      outcome[name] += text;
    });
  }
  [outcome.status] = await once(child, 'close');
  return outcome;
}

/** Runs the command with pipes for its three streams. */
export function runQuoin(cwd: string, args: string[], input = '') {
  const child = spawn(process.execPath, [MAIN, ...args], { cwd });
  child.stdin.end(input);
  return outcomeOf(child);
}

/** The command on a pseudo-terminal that is 80 columns wide. */
export class Terminal {
  /** Everything that the terminal was sent, escape sequences included. */
  raw = '';
  readonly exited: Promise<number>;
  private seen = 0;
  private readonly child: ChildProcessWithoutNullStreams;

  /** In `script`, the command is `"$@"`. */
  constructor(cwd: string, args: string[], script = 'exec "$@"') {
    const relay = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';
    const command = ['sh', '-c', `stty cols 80 rows 24; ${script}`, 'sh', process.execPath, MAIN, ...args];
    const env = { PATH: process.env.PATH, TERM: 'xterm', QUOIN_HISTORY: join(cwd, 'history') };
    this.child = spawn('python3', ['-c', relay, ...command], { cwd, env });
    this.child.stdout.setEncoding('utf8').on('data', (text) => {
      this.raw += text;
    });
    this.exited = once(this.child, 'close').then(([status]) => status);
  }

  get screen(): string {
    return stripVTControlCharacters(this.raw).replaceAll('\r', '');
  }

  /** Types the keys, then waits until each text has appeared in turn. */
  async type(keys: string, ...expected: string[]): Promise<void> {
    this.child.stdin.write(keys);
    for (const text of expected) {
      await vi.waitFor(() => expect(this.screen.slice(this.seen)).toContain(text), { timeout: 30_000, interval: 10 });
      this.seen = this.screen.indexOf(text, this.seen) + text.length;
    }
  }

  kill(): void {
    this.child.kill();
  }
}
