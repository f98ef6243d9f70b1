import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import './namespace.ts';

export interface RunningRay {
  readonly address: string;
  /** What a client needs in its environment. */
  readonly credentials: Readonly<Record<string, string>>;
  stop(): Promise<void>;
}

/** Starts a Ray as somebody else would, which contacts nothing outside. Its nodes look for programs on `PATH`. */
export async function startRunningRay(PATH = process.env.PATH): Promise<RunningRay> {
  const home = mkdtempSync(join(tmpdir(), 'ray-'));
  writeFileSync(join(home, 'ray_bootstrap_config.yaml'), '{}');
  const credentials = { RAY_AUTH_MODE: 'token', RAY_AUTH_TOKEN: randomBytes(16).toString('hex') };
  const quiet = {
    RAY_USAGE_STATS_ENABLED: '0',
    RAY_USAGE_STATS_REPORT_URL: '',
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER: '0',
  };
  const script = fileURLToPath(new URL('running_ray.py', import.meta.url));
  const child = spawn(process.env.QUOIN_PYTHON ?? 'python3', [script], {
    env: { PATH, HOME: home, RAY_TMPDIR: home, ...quiet, ...credentials },
    stdio: ['pipe', 'pipe', 'inherit'],
    detached: true,
  });
  const exited = once(child, 'exit');
  async function stop(): Promise<void> {
    process.kill(-Number(child.pid), 'SIGKILL');
    await exited;
    rmSync(home, { recursive: true, maxRetries: 5 });
  }
  for await (const line of createInterface(child.stdout)) {
    if (line.startsWith('address=')) return { address: line.slice('address='.length), credentials, stop };
  }
  throw new Error('Ray did not start.');
}
