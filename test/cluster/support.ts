import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { inProcessCluster, type NodeOptions, type TestCluster } from '../support/clusters.ts';

/** A folder that is removed after the tests of a file or a `describe`. */
export function useFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'quoin-cluster-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** One cluster of in-process nodes for the tests of a file or a `describe`. */
export function useCluster(options: NodeOptions = {}): TestCluster {
  const holder = {} as TestCluster;
  beforeAll(() => {
    Object.assign(holder, inProcessCluster(options));
  });
  afterAll(() => holder.cluster.close());
  return holder;
}

/** The path of a CSV file whose column `n` has 0 … count − 1. One that exists is left as it is. */
export function writeNumbers(folder: string, count: number): string {
  const path = join(folder, `numbers-${count}.csv`);
  if (!existsSync(path)) writeFileSync(path, `n\n${Array.from({ length: count }, (_, n) => `${n}\n`).join('')}`);
  return path;
}
