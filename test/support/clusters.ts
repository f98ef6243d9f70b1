import { type Cluster, clusterOn } from '../../dist/cluster/cluster.js';
import { createNodeService } from '../../dist/cluster/node/service.js';
import { NodeLost } from '../../dist/cluster/transport.js';
import { QuoinError } from '../../dist/core/errors.js';
import { InProcessTransport } from './in-process-transport.ts';

export interface NodeOptions {
  readonly nodes?: number;
  readonly workers?: number;
  readonly memoryLimit?: number | string;
}

export interface TestCluster {
  readonly cluster: Cluster;
  readonly transport: InProcessTransport;
}

export function inProcessCluster({ nodes = 3, workers = 1, memoryLimit }: NodeOptions = {}): TestCluster {
  const createService = () => createNodeService({ workers, memoryLimit });
  const transport = new InProcessTransport(nodes, createService, { NodeLost, QuoinError });
  return { cluster: clusterOn(transport), transport };
}

/** Three nodes of one PP by default. Ray may be started only through `test/ray/isolate.ts`. */
export async function openCluster(options: NodeOptions, onRay: boolean): Promise<Cluster> {
  if (!onRay) return inProcessCluster(options).cluster;
  const { Cluster: OnRay } = await import('../../dist/api/cluster.js');
  return OnRay.local({ nodes: 3, workers: 1, ...options });
}
