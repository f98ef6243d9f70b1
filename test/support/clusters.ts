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
