import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { openRayTransport } from '../../cluster/ray/ray-transport.ts';
import { NodeLost, type Transport } from '../../cluster/transport.ts';
import { folderWith } from '../cli/command.ts';
import { buildEchoNode, echo, echoAfterLoss } from './echo.ts';
import { attemptsToReachOutside, kill, rayletOf, watchProcesses } from './namespace.ts';

const program = buildEchoNode(folderWith({}));
const [temporary, home] = [folderWith({}), folderWith({})];
const started = watchProcesses();
const LARGE = 5_000_000;

function md5(bytes: Uint8Array): string {
  return createHash('md5').update(bytes).digest('hex');
}

describe('a local Ray', () => {
  let transport: Transport;
  beforeAll(async () => {
    vi.stubEnv('TMPDIR', temporary).stubEnv('HOME', home);
    transport = await openRayTransport({ nodes: 2 }, { program });
  });
  afterAll(() => transport.close());

  it('moves parcels of every size from node to node, in the order asked for', async () => {
    const sizes = [0, 1, 70_000, 2 ** 20, 2 ** 20 + 1, LARGE];
    const [first, second] = await Promise.all(
      ['abc', 'wxyz'].map((fill, node) => echo(transport, node, { make: sizes, fill })),
    );
    expect(first.sizes).toEqual(sizes);
    const mixed = sizes.flatMap((_, at) => [second.parcels[at], first.parcels[at], first.parcels[at]]);
    const expected = sizes.flatMap((size) => ['wxyz', 'abc', 'abc'].map((fill) => md5(Buffer.alloc(size, fill))));
    for (const node of [0, 1]) expect((await echo(transport, node, { hash: true }, mixed)).hashes).toEqual(expected);
    transport.free(mixed);
  });

  it('lets a call read a parcel that is freed after it was made, and no later call', async () => {
    const { parcels } = await echo(transport, 0, { make: [3], fill: 'a' });
    const reading = echo(transport, 1, { hash: true }, parcels);
    transport.free(parcels);
    expect((await reading).hashes).toEqual([md5(Buffer.from('aaa'))]);
    await expect(echo(transport, 1, {}, parcels)).rejects.toMatchObject({ code: 'INTERNAL' });
  });

  it('reuses the memory of freed parcels', async () => {
    const storeBytes = (): number =>
      started()
        .filter(({ name }) => name === 'ray::QuoinNode')
        .map(({ pid }) => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) * 1024)
        .reduce((sum, bytes) => sum + bytes);
    const before = storeBytes();
    for (let round = 0; round < 50; round++) {
      transport.free((await echo(transport, 0, { make: [20e6, 1e6, 1e6] })).parcels);
    }
    expect(storeBytes() - before).toBeLessThan(500e6);
  });

  it('runs many calls at once, and delivers a signal past them', async () => {
    const waiting = Array.from({ length: 200 }, () => echo(transport, 0, { waitForSignal: 'go' }));
    await echo(transport, 0);
    transport.signal(0, Buffer.from('go'));
    expect(await Promise.all(waiting)).toHaveLength(200);
  });

  it("throws a node's error as it was", async () => {
    const expected = { name: 'QuoinError', code: 'DATA', sqlState: '22012', message: 'Division by zero in “é”.' };
    await expect(echo(transport, 1, { fail: true })).rejects.toMatchObject(expected);
  });

  it('listens only on the loopback address, and has no dashboard', () => {
    const sockets = execFileSync('ss', ['-Hltun'], { encoding: 'utf8' }).trim().split('\n');
    expect(sockets.length).toBeGreaterThan(3);
    expect(sockets.filter((line) => !/127\.0\.0\.1\]?:\d/.test(line))).toEqual([]);
    const commands = started().map(({ pid }) => readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
    expect(commands.filter((command) => command.includes('dashboard.py'))).toEqual([]);
  });

  it('refuses a client without its token', async () => {
    const head = execFileSync('ss', ['-Hltnp'], { encoding: 'utf8' }).match(/:(\d+) .*"gcs_server"/);
    await expect(openRayTransport({ address: `127.0.0.1:${head?.[1]}` }, { program })).rejects.toMatchObject({
      code: 'INPUT',
      message: expect.stringContaining('export RAY_AUTH_MODE=token'),
    });
  });

  it.each([
    ['Quoin', (pid: number) => pid],
    ['raylet', rayletOf],
  ])('restarts a node, empty, when its %s is killed', async (_, victimOf) => {
    const { pid, parcels } = await echo(transport, 0, { make: [10, LARGE] });
    const other = await echo(transport, 1);
    const waiting = echo(transport, 0, { waitForSignal: 'never' });
    await echo(transport, 0);
    kill(victimOf(pid));
    await expect(waiting).rejects.toBeInstanceOf(NodeLost);
    transport.signal(0, Buffer.from('unheard'));
    for (const parcel of parcels) {
      await expect(echo(transport, 1, {}, [parcel])).rejects.toBeInstanceOf(NodeLost);
    }
    transport.free(parcels);
    const restarted = await echoAfterLoss(transport, 0);
    expect(restarted.calls).toBe(1);
    expect(rayletOf(restarted.pid)).not.toBe(rayletOf(other.pid));
    expect((await echo(transport, 1)).pid).toBe(other.pid);
  });

  it('fails every call for good when the head dies, and leaves nothing behind', async () => {
    const waiting = echo(transport, 0, { waitForSignal: 'never' }).catch((error: unknown) => error);
    kill(started().find(({ name }) => name === 'gcs_server')?.pid);
    expect(await waiting).toMatchObject({ code: 'WORKER_LOST', message: expect.stringContaining('head') });
    expect(await waiting).not.toBeInstanceOf(NodeLost);
    await expect(echo(transport, 1)).rejects.toBe(await waiting);
    await vi.waitFor(() => expect([started(), readdirSync(temporary)]).toEqual([[], []]), 20_000);
    expect(readdirSync(home)).toEqual([]);
    await transport.close();
    await expect(echo(transport, 1)).rejects.toMatchObject({ code: 'CLOSED' });
  });

  it('has tried to reach nothing outside', () => {
    expect(attemptsToReachOutside()).toBe(0);
  });
});
