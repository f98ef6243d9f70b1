import { expect, test } from 'vitest';
import { Random } from '../fuzz/random.ts';
import { type CallName, SimulatedDisk, systemError } from './simulated-disk.ts';
import { change, drop, type Model, Opened, PATH, replace, textOf, workload } from './workload.ts';

const STORAGE = { code: 'STORAGE', message: expect.stringContaining('"/') };

const rows = (count: number): [bigint, string][] =>
  Array.from({ length: count }, (_, at) => [BigInt(at + 1), `a note of some length, ${at}`]);

async function expectToHold(disk: SimulatedDisk, model: Model, when = ''): Promise<void> {
  for (const found of [disk.afterKill(), disk.afterPowerCut(new Random(when))]) {
    expect(textOf((await Opened.on(found)).model), when).toBe(textOf(model));
  }
}

/** Runs a workload in which one file call fails. Returns that call, unless there were too few. */
async function failAt(failing: number): Promise<CallName | undefined> {
  const disk = new SimulatedDisk();
  let [count, failed]: [number, CallName?] = [0];
  disk.beforeCall = async (call) => {
    if (count % 3 === 0) await new Promise(setImmediate);
    if (count++ !== failing) return;
    failed = call;
    throw systemError('EIO');
  };
  let [mayWrite, model]: [boolean, Model] = [true, {}];
  const open = async (): Promise<Opened> => {
    const db = await Opened.on(disk).catch((error) => {
      expect(error).toMatchObject(STORAGE);
      return Opened.on(disk);
    });
    mayWrite = true;
    return db;
  };
  let db = await open();
  for (const step of [...workload(new Random('failures'), 4), 'checkpoint', 'reopen'] as const) {
    const [hadFailed, couldWrite] = [failed !== undefined, mayWrite];
    if (step === 'reopen') {
      await db.journal.close();
      db = await open();
      continue;
    }
    const calls = step === 'checkpoint' ? [db.journal.checkpoint()] : step.map((write) => db.write(write));
    const before = textOf(model);
    const outcomes = await Promise.allSettled(calls);
    const when = `after call ${failing}, ${failed}`;
    for (const [at, outcome] of outcomes.entries()) {
      if (outcome.status === 'fulfilled') model = step === 'checkpoint' ? model : step[at].apply(model);
      else expect(outcome.reason, when).toMatchObject(STORAGE);
    }
    expect(textOf(db.model), when).toBe(textOf(model));
    if (!couldWrite) expect(textOf(model), when).toBe(before);
    else if (hadFailed)
      expect(
        outcomes.filter(({ status }) => status === 'rejected'),
        when,
      ).toEqual([]);
    else if (failed) {
      mayWrite = !failed.startsWith('sync');
      await expectToHold(disk, model, when);
    }
  }
  await expectToHold(disk, model);
  await db.journal.close();
  expect([disk.openFiles, disk.locks.size]).toEqual([0, 0]);
  expect(db.memory.budget.used('tables')).toBe(db.memory.versions.bytes);
  return failed;
}

test('whichever file call fails, its writes are undone and reads go on; only a failed sync stops later writes', async () => {
  const failed: CallName[] = [];
  for (let call = await failAt(0); call; call = await failAt(failed.length)) failed.push(call);
  expect(failed).toEqual(expect.arrayContaining(['write', 'sync', 'syncFolder', 'rename', 'open', 'read', 'remove']));
});

test('a full disk refuses a write, leaves nothing of it, and takes it once there is room', async () => {
  const disk = new SimulatedDisk();
  const db = await Opened.on(disk);
  await db.write(replace('a', rows(10)));
  const used = disk.usedBytes;
  disk.capacity = used + 1000;
  for (const write of [change('a', rows(500)), replace('b', rows(500))]) {
    await expect(db.write(write)).rejects.toMatchObject({
      code: 'STORAGE',
      message: expect.stringMatching(/disk is full/),
    });
    expect(disk.usedBytes).toBe(used);
    await expectToHold(disk, { a: rows(10) });
  }
  await db.write(change('a', [[11n, 'fits']]));
  await db.journal.close();
  const again = await Opened.on(disk);
  disk.capacity = Number.POSITIVE_INFINITY;
  await again.write(replace('b', rows(500)));
  await expectToHold(disk, { a: [...rows(10), [11n, 'fits']], b: rows(500) });
});

test('a table can be dropped when there is no room to move its neighbours', async () => {
  const disk = new SimulatedDisk();
  const db = await Opened.on(disk);
  const [large, small] = [replace('large', rows(2000)), replace('small', rows(500))];
  await db.write({ ...large, run: (draft, memory) => large.run(draft, memory).then(() => small.run(draft, memory)) });
  const used = disk.usedBytes;
  disk.capacity = used + 5000;
  await db.write(drop('large'));
  await expectToHold(disk, { small: rows(500) });

  disk.capacity = Number.POSITIVE_INFINITY;
  await db.journal.checkpoint();
  expect(disk.usedBytes).toBeLessThan(used / 3);
  await expectToHold(disk, { small: rows(500) });
});

test('commits go on when the checkpoint that the log calls for fails', async () => {
  const disk = new SimulatedDisk();
  const db = await Opened.on(disk);
  await db.write(replace('a', []));
  let tries = 0;
  disk.beforeCall = (call, path) => {
    if (call !== 'open' || !path.startsWith(`${PATH}/quoin.manifest`)) return;
    tries++;
    throw systemError('EMFILE');
  };
  const long = 'x'.repeat(6 * 2 ** 20);
  for (const [id] of rows(3)) await db.write(change('a', [[id, long]], () => true));
  for (const row of rows(3)) await db.write(change('a', [row], () => true));
  expect(tries).toBe(1);
  await expectToHold(disk, { a: rows(3).slice(2) });
});
