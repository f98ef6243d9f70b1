import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { version } from '@duckdb/node-api';
import type { Score } from './scorecard.ts';

/** The published figures, which the chart and the tables of the docs are made from. */
export const SAVED_RESULTS = fileURLToPath(new URL('results.json', import.meta.url));

export interface Figure {
  readonly name: string;
  readonly value: number;
  readonly unit: string;
  /** Such as `under 10`. */
  readonly target?: string;
}

/** What one suite measured at one scale. */
export interface SuiteResult {
  readonly title: string;
  readonly scores: readonly Score[];
  readonly figures: readonly Figure[];
}

export interface SavedResult extends SuiteResult {
  readonly command: string;
  readonly machine: string;
  /** Where the code stood. It ends in `+` if there were uncommitted changes besides the results and the docs. */
  readonly commit: string;
}

export function readResults(path: string): SavedResult[] {
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : [];
}

function currentCommit(): string {
  const git = (...args: string[]): string =>
    execFileSync('git', args, { cwd: dirname(SAVED_RESULTS), encoding: 'utf8' }).trim();
  const changes = git('status', '--porcelain', '--', ':/', ':!results.json', ':!../docs');
  return `${git('rev-parse', '--short=7', 'HEAD')}${changes ? '+' : ''}`;
}

/** Replaces the result of the same title, or adds this one. */
export function saveResult(path: string, result: SuiteResult, command: string): void {
  const memory = Math.round(totalmem() / 2 ** 30);
  const machine = `${cpus()[0].model.trim()}, ${availableParallelism()} cores, ${memory} GiB, Node ${process.version}, DuckDB ${version()}`;
  const results = new Map(readResults(path).map((saved) => [saved.title, saved]));
  results.set(result.title, {
    ...result,
    command,
    machine,
    commit: path === SAVED_RESULTS ? currentCommit() : 'unpublished',
  });
  const rounded = (_: string, value: unknown): unknown =>
    typeof value === 'number' ? Number(value.toPrecision(4)) : value;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${JSON.stringify([...results.values()], rounded, 2)}\n`);
}
