// What a user is told when a cluster cannot start, and what is left when a client goes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { Cluster } from '../../dist/api/cluster.js';
import { QuoinError } from '../../dist/api/index.js';
import { ENDLESS, folderWith } from '../cli/command.ts';
import { project, runExamples } from '../docs/project.ts';
import { attemptsToReachOutside, kill, watchProcesses } from './namespace.ts';

const temporary = folderWith({});
const scripts = folderWith({
  'bare-python': `#!/bin/sh\nexec "$QUOIN_PYTHON" -S "$@"\n`,
  'not-python': '#!/bin/sh\necho I am something else; exit 3\n',
});
for (const name of readdirSync(scripts)) chmodSync(join(scripts, name), 0o755);
const [olderRay, laterRay] = ['2.40.0', '3.0.0.dev0'].map((version) =>
  folderWith({ 'ray.py': `__version__ = "${version}"` }),
);
vi.stubEnv('TMPDIR', temporary);
const started = watchProcesses();

async function expectNothingLeft(): Promise<void> {
  await vi.waitFor(() => expect([started(), readdirSync(temporary)]).toEqual([[], []]), 20_000);
}

async function expectInput(starting: Promise<unknown>, message: RegExp): Promise<void> {
  const error = await starting.catch((reason: unknown) => reason);
  expect(error).toBeInstanceOf(QuoinError);
  expect(error).toMatchObject({ code: 'INPUT', message: expect.stringMatching(message) });
  await expectNothingLeft();
}

describe('a cluster that cannot start', () => {
  it.each([
    ['no-such-python', /no-such-python cannot be run.*pip install "ray==2\.54\.\*".*QUOIN_PYTHON/],
    [join(scripts, 'not-python/python'), /python cannot be run/],
    [scripts, /cannot be run.*EACCES/],
    [join(scripts, 'bare-python'), /needs Ray, which .* cannot import.*-m pip install "ray==2\.54\.\*"/],
    [join(scripts, 'not-python'), /not-python, ended with status 3.*I am something else/s],
  ])('says what is wrong with its Python (%#)', (python, message) => expectInput(Cluster.local({ python }), message));

  it.each([olderRay, laterRay])('says how to mend another version of Ray (%#)', async (folder) => {
    vi.stubEnv('PYTHONPATH', folder);
    const starting = Cluster.local();
    vi.stubEnv('PYTHONPATH', undefined);
    await expectInput(starting, /needs Ray 2\.54, and .* has \d.*-m pip install "ray==2\.54\.\*"/);
  });

  it('says that nothing listens at the address', () =>
    expectInput(
      Cluster.connect({ address: '127.0.0.1:6379' }),
      /No Ray answers at 127\.0\.0\.1:6379.*ray start --head/,
    ));

  it.each([
    [() => Cluster.local({ nodes: 0 }), /nodes must be a whole number from 1/],
    [() => Cluster.local({ memoryLimit: 'much' }), /memoryLimit must be/],
    [() => Cluster.local({ python: '' }), /python must be/],
    [() => Cluster.local({ address: 'a:1' }), /Unknown option "address"/],
    [() => Cluster.connect(), /needs the option address/],
    [() => Cluster.connect({ address: 'local' }), /address must be the host and port/],
  ])('names a bad option (%#)', (start, message) => expectInput(start(), message));
});

describe('a client', () => {
  /** Its cluster is never closed. */
  function startClient(afterwards: string) {
    const code = `import { Cluster } from 'quoin/cluster';
      const cluster = await Cluster.local({ nodes: 1 });
      ${afterwards}`;
    return spawn(process.execPath, ['--input-type=module', '-e', code], { cwd: project });
  }

  it('exits when it has nothing to do, and takes its Ray along', async () => {
    const [status] = await once(startClient(`await cluster.query('select 1');`), 'exit');
    expect(status).toBe(0);
    await expectNothingLeft();
  });

  it('leaves nothing when it is killed in a query', async () => {
    const client = startClient(`setTimeout(console.log, 500); await cluster.query('${ENDLESS}');`);
    await once(client.stdout, 'data');
    client.kill('SIGKILL');
    await expectNothingLeft();
  });

  it('leaves nothing when it is killed while Ray starts', async () => {
    const client = startClient('');
    await vi.waitFor(() => expect(started().map(({ name }) => name)).toContain('raylet'), 60_000);
    client.kill('SIGKILL');
    await expectNothingLeft();
  });

  it('loses its cluster, and leaves nothing, when the bridge is killed', async () => {
    const cluster = await Cluster.local({ nodes: 1 });
    const running = cluster.query(ENDLESS);
    kill(started().find(({ parent }) => parent === process.pid)?.pid);
    await expect(running).rejects.toMatchObject({ code: 'WORKER_LOST' });
    await expectNothingLeft();
    await cluster.close();
  });
});

it('runs the examples of docs/cluster.md, and reaches for nothing outside', async () => {
  const { status, stderr } = await runExamples('docs/cluster.md');
  expect(status, stderr).toBe(0);
  expect(attemptsToReachOutside()).toBe(0);
});
