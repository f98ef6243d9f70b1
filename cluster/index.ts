// What `quoin/cluster` exports.

export { Cluster, type NodeInfo } from './cluster.ts';
export type { ClusterLoadOptions, ClusterSource } from './load-options.ts';
export type { ConnectOptions, LocalOptions } from './options.ts';
