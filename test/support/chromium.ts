import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

export const HAS_CHROMIUM = spawnSync('chromium', ['--version']).status === 0;

const FLAGS = [
  '--headless',
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  // Chromium's sandbox does not start as root.
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
];

/** Opens the page in headless Chromium, and returns what that prints. */
export function openInChromium(page: string, ...flags: string[]): string {
  const folder = mkdtempSync(join(tmpdir(), 'quoin-chromium-'));
  try {
    const path = join(folder, 'page.html');
    writeFileSync(path, page);
    const args = [...FLAGS, `--user-data-dir=${join(folder, 'user')}`, ...flags, pathToFileURL(path).href];
    return execFileSync('chromium', args, { encoding: 'utf8', stdio: 'pipe', timeout: 110_000 });
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
