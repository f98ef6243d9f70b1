import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { Database } from '../../dist/api/index.js';
import type { Random } from '../fuzz/random.ts';
import { CLIENTS, expectedAfter, type Finding, findingsIn, type Report, SET_UP } from './kill-workload.ts';

export interface KillCounts {
  kills: number;
  /** Those that came before `open` had resolved. */
  whileOpening: number;
  resolvedWrites: number;
}

/** Compiled once, since a loader would take longer than the rest of each victim's life. */
async function compileVictim(outfile: string): Promise<void> {
  const api = new URL('../../dist/api/index.js', import.meta.url).href;
  await build({
    entryPoints: [fileURLToPath(new URL('kill-victim.ts', import.meta.url))],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    plugins: [
      {
        name: 'api',
        setup: (bundler) => bundler.onResolve({ filter: /\/dist\// }, () => ({ path: api, external: true })),
      },
    ],
  });
}

/** Sends SIGKILL to one writer of a database after another, and throws if any finds a write lost or half made. */
export async function killWriters(kills: number, random: Random): Promise<KillCounts> {
  const folder = mkdtempSync(join(tmpdir(), 'quoin-kills-'));
  const [victim, path] = [join(folder, 'victim.mjs'), join(folder, 'db')];
  await compileVictim(victim);
  const first = await Database.open({ path, workers: 0 });
  await first.query(SET_UP);
  await first.close();

  const counts = { kills: 0, whileOpening: 0, resolvedWrites: 0 };
  const resolved = CLIENTS.map(() => 0);
  const check = (findings: readonly Finding[]): void => {
    for (const [client, finding] of findings.entries()) {
      const where = `in ${path} after ${counts.kills} kills`;
      ok(
        [0, 1].includes(finding.last - resolved[client]),
        `Write ${resolved[client]} resolved, but ${finding.last} is the last ${where}.`,
      );
      deepStrictEqual(finding, expectedAfter(finding.last), `A write is there in part ${where}.`);
      resolved[client] = finding.last;
    }
  };

  let openingMs = 0;
  for (; counts.kills < kills; counts.kills++) {
    const child = spawn(process.execPath, [victim, path], { stdio: ['ignore', 'pipe', 'inherit'] });
    const ended = once(child, 'close');
    const kill = (): void => void child.kill('SIGKILL');
    const diesEarly = openingMs > 0 && random.chance(0.2);
    let [writesLeft, start, hasOpened] = [random.between(1, 80), 0, false];
    try {
      for await (const line of createInterface({ input: child.stdout })) {
        const report: Report = JSON.parse(line);
        if (report.kind === 'found') check(report.findings);
        else if (report.kind === 'resolved') {
          resolved[report.client] = report.number;
          counts.resolvedWrites++;
          if (--writesLeft === 0) setTimeout(kill, random.between(0, 10));
        } else if (report.kind === 'opening') {
          start = performance.now();
          // The first half of that time goes to starting a thread.
          if (diesEarly) setTimeout(kill, (openingMs * random.between(50, 100)) / 100);
        } else [openingMs, hasOpened] = [performance.now() - start, true];
      }
    } catch (error) {
      kill();
      throw error;
    }
    strictEqual((await ended)[1], 'SIGKILL', `A writer of ${path} ended by itself.`);
    if (!hasOpened) counts.whileOpening++;
  }

  const last = await Database.open({ path, workers: 0 });
  check(await findingsIn(last));
  await last.close();
  rmSync(folder, { recursive: true });
  return counts;
}
