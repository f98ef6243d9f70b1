import { readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

export const HISTORY_SIZE = 1000;

/** What was typed, in this shell and earlier ones. A file that cannot be read or written costs only the history. */
export class History {
  /** The newest first, as readline wants them. */
  entries: readonly string[];
  private readonly path = process.env.QUOIN_HISTORY ?? join(homedir(), '.quoin_history');

  constructor() {
    this.entries = this.saved();
  }

  add(entry: string): void {
    if (entry === this.entries[0] || entry.includes('\n')) return;
    this.entries = [entry, ...this.entries].slice(0, HISTORY_SIZE);
    try {
      // Read again, so that two shells keep each other's entries.
      const lines = [entry, ...this.saved()].slice(0, HISTORY_SIZE).reverse();
      writeFileSync(this.path, `${lines.join('\n')}\n`, { mode: 0o600 });
    } catch {}
  }

  private saved(): string[] {
    try {
      return readFileSync(this.path, 'utf8').split('\n').filter(Boolean).reverse();
    } catch {
      return [];
    }
  }
}
