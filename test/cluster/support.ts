import { mkdtempSync, rmSync } from 'node:fs';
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
