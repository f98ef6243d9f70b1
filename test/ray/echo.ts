// The client's side of echo-node.ts.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import type { Program } from '../../cluster/ray/program.ts';
import { NodeLost, type Parcel, type Transport } from '../../cluster/transport.ts';
import type { EchoReply, EchoRequest } from './echo-node.ts';

/** Builds the node where a package in `folder` would have it. */
export function buildEchoNode(folder: string): Program {
  const script = join(folder, 'dist/api/node.mjs');
  const entryPoints = [fileURLToPath(new URL('echo-node.ts', import.meta.url))];
  buildSync({ entryPoints, outfile: script, bundle: true, platform: 'node', format: 'esm' });
  return { node: process.execPath, script, argument: '', version: 'echo' };
}

export async function echo(transport: Transport, node: number, request: EchoRequest = {}, inputs: Parcel[] = []) {
  const { reply, outputs } = await transport.call(node, Buffer.from(JSON.stringify(request)), inputs);
  const said: EchoReply = JSON.parse(Buffer.from(reply).toString());
  return { ...said, parcels: outputs.map(({ parcel }) => parcel), sizes: outputs.map(({ bytes }) => bytes) };
}

/** The first call to a node that has died may be the one that finds out. */
export function echoAfterLoss(transport: Transport, node: number): ReturnType<typeof echo> {
  return echo(transport, node).catch((error: unknown) => {
    if (error instanceof NodeLost) return echo(transport, node);
    throw error;
  });
}
