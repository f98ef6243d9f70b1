import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { openRayTransport } from '../../cluster/ray/ray-transport.ts';
import { NodeLost } from '../../cluster/transport.ts';
import { Cluster } from '../../dist/api/cluster.js';
import { folderWith } from '../cli/command.ts';
import { buildEchoNode, echo, echoAfterLoss } from './echo.ts';
import { attemptsToReachOutside, kill, processes, rayletOf, watchProcesses } from './namespace.ts';
import { type RunningRay, startRunningRay } from './running-ray.ts';

/** A package whose command is on the nodes' PATH, as after `npm install --global`. */
const installed = folderWith({});
const program = buildEchoNode(installed);
for (const folder of ['bin', 'dist/cli']) mkdirSync(join(installed, folder));
writeFileSync(join(installed, 'dist/cli/main.js'), '', { mode: 0o755 });
symlinkSync(join(installed, 'dist/cli/main.js'), join(installed, 'bin/quoin'));

const data = folderWith({ 't.csv': 'n\n1\n2\n3\n4\n5\n' });
/** A folder for PYTHONPATH, with which the real Ray claims another version. */
const laterRay = folderWith({ 'sitecustomize.py': 'import ray\nray.__version__ = "2.99.0"\n' });

describe('a running Ray', () => {
  let ray: RunningRay;
  let place: { address: string };
  beforeAll(async () => {
    ray = await startRunningRay(`${join(installed, 'bin')}:${dirname(process.execPath)}:${process.env.PATH}`);
    place = { address: ray.address };
    for (const [name, value] of Object.entries(ray.credentials)) vi.stubEnv(name, value);
  });
  afterAll(() => ray.stop());

  function expectInput(opening: Promise<unknown>, message: RegExp): Promise<void> {
    return expect(opening).rejects.toMatchObject({ code: 'INPUT', message: expect.stringMatching(message) });
  }

  it('says how to mend another version of Ray', async () => {
    vi.stubEnv('PYTHONPATH', laterRay);
    const opening = openRayTransport(place, { program });
    vi.stubEnv('PYTHONPATH', undefined);
    await expectInput(opening, /pip install ray==2\.54.*Ray: 2\.99\.0/s);
  });

  it('says how to mend a node with another Quoin', async () => {
    const opening = openRayTransport(place, { program: { ...program, version: '9.9.9' } });
    await expectInput(opening, /has Quoin echo at .*the client has 9\.9\.9.*npm install --global/);
  });

  it("runs the PATH's Node and Quoin where the client's are missing, and ends only its own processes", async () => {
    const elsewhere = { ...program, node: '/elsewhere/node', script: '/elsewhere/dist/api/node.mjs' };
    const transport = await openRayTransport(place, { program: elsewhere });
    const pids = await Promise.all([0, 1].map(async (node) => (await echo(transport, node)).pid));
    expect([transport.nodeCount, new Set(pids.map(rayletOf)).size]).toEqual([2, 2]);
    await transport.close();
    await vi.waitFor(() => expect(processes().filter(({ pid }) => pids.includes(pid))).toEqual([]), 20_000);
    expect(processes().filter(({ name }) => name === 'raylet')).toHaveLength(2);
  });

  it('loads and answers as a cluster', async () => {
    const cluster = await Cluster.connect({ ...place, workers: 1, memoryLimit: '200MB' });
    await cluster.load('t', join(data, 't.csv'), { partitionBy: 'n' });
    expect((await cluster.query('select n % 2, sum(n) from t group by 1 order by 1')).arrays()).toEqual([
      [0, 6],
      [1, 9],
    ]);
    expect(await cluster.nodes()).toHaveLength(2);
    await cluster.close();
  });

  it('moves the node of a lost machine to another, and gives up when the head dies', async () => {
    const started = watchProcesses();
    const transport = await openRayTransport(place, { program });
    const raylets = await Promise.all([0, 1].map(async (node) => rayletOf((await echo(transport, node)).pid)));
    // The head's raylet, which is the client's too, started first.
    const head = processes().find(({ name }) => name === 'raylet')?.pid;
    const node = raylets.findIndex((raylet) => raylet !== head);
    const lost = echo(transport, node, { waitForSignal: 'never' });
    await echo(transport, node);
    kill(raylets[node]);
    await expect(lost).rejects.toBeInstanceOf(NodeLost);
    expect(rayletOf((await echoAfterLoss(transport, node)).pid)).toBe(head);

    const waiting = echo(transport, 0, { waitForSignal: 'never' }).catch((error: unknown) => error);
    kill(processes().find(({ name }) => name === 'gcs_server')?.pid);
    expect(await waiting).toMatchObject({ code: 'WORKER_LOST' });
    expect(await echoAfterLoss(transport, 0).catch((error: unknown) => error)).not.toBeInstanceOf(NodeLost);
    await transport.close();
    const ours = (): unknown[] => started().filter(({ name }) => /^(node|python.*|ray::QuoinNode)$/.test(name));
    await vi.waitFor(() => expect(ours()).toEqual([]), 90_000);
  });

  it('has tried to reach nothing outside', () => {
    expect(attemptsToReachOutside()).toBe(0);
  });
});
