import { checkOptions, DATABASE_RULES, type DatabaseOptions, type Rules } from '../api/options.ts';
import { QuoinError } from '../core/errors.ts';
import { grantedCores, grantedMemory } from '../workers/um/container.ts';
import { nodeProgram } from './ray/program.ts';
import { openRayTransport } from './ray/ray-transport.ts';
import type { Transport } from './transport.ts';

/** `workers` and `memoryLimit` are for each node. */
export interface ClusterOptions extends Pick<DatabaseOptions, 'workers' | 'memoryLimit'> {
  /** A Python that has Ray. By default, the one in QUOIN_PYTHON, or else `python3`. */
  readonly python?: string;
}

/**
 * Options of `Cluster.local`. By default, its nodes share this machine's cores and 60% of its memory.
 *
 * @example
 * const cluster = await Cluster.local({ nodes: 3, workers: 1, memoryLimit: '2GB' });
 */
export interface LocalOptions extends ClusterOptions {
  /** 2 by default. */
  readonly nodes?: number;
}

/**
 * Options of `Cluster.connect`. By default, each node takes of its own machine what a database would.
 *
 * @example
 * const cluster = await Cluster.connect({ address: '10.0.0.1:6379' });
 */
export interface ConnectOptions extends ClusterOptions {
  /** The host and port of Ray's head. */
  readonly address: string;
}

const DEFAULT_LOCAL_NODES = 2;
const MAX_LOCAL_NODES = 64;
/** Ray's object stores take another fifth. */
const LOCAL_SHARE_OF_MEMORY = 0.6;
const AN_ADDRESS = "the host and port of Ray's head, such as '10.0.0.1:6379'";

const RULES: Rules<ClusterOptions> = {
  workers: DATABASE_RULES.workers,
  memoryLimit: DATABASE_RULES.memoryLimit,
  python: ["a program's name or path", (value) => typeof value === 'string' && /^[^\0]+$/.test(value)],
};
const LOCAL_RULES: Rules<LocalOptions> = {
  nodes: [
    `a whole number from 1 to ${MAX_LOCAL_NODES}`,
    (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= MAX_LOCAL_NODES,
  ],
  ...RULES,
};
const CONNECT_RULES: Rules<ConnectOptions> = { address: [AN_ADDRESS, isHostAndPort], ...RULES };

function isHostAndPort(value: unknown): boolean {
  return typeof value === 'string' && Number(/^(?:[\w.-]+|\[[\da-f:]+\]):(\d+)$/i.exec(value)?.[1]) < 2 ** 16;
}

export function startLocalNodes(options: unknown): Promise<Transport> {
  const {
    nodes = DEFAULT_LOCAL_NODES,
    workers = Math.max(1, Math.floor(grantedCores() / nodes)),
    memoryLimit = Math.floor((grantedMemory() * LOCAL_SHARE_OF_MEMORY) / nodes),
    python,
  } = checkOptions(options, LOCAL_RULES);
  return openRayTransport({ nodes }, { python, program: nodeProgram({ workers, memoryLimit }) });
}

export function startNodesAt(options: unknown): Promise<Transport> {
  const { address, python, workers, memoryLimit } = checkOptions(options, CONNECT_RULES);
  if (address === undefined) throw new QuoinError('INPUT', `Cluster.connect needs the option address: ${AN_ADDRESS}.`);
  return openRayTransport({ address }, { python, program: nodeProgram({ workers, memoryLimit }) });
}
