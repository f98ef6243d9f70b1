import { expect, test } from 'vitest';
import { writeBackup } from '../../storage/folder/backup.ts';
import { contentsOf } from '../../workers/um/stored/lasting.ts';
import { Random } from '../fuzz/random.ts';
import { SimulatedDisk } from './simulated-disk.ts';
import { change, type Model, Opened, PATH, replace, type Step, textOf, workload } from './workload.ts';

const SEEDS = Array.from({ length: Number(process.env.QUOIN_CRASH_SEEDS ?? 1) }, (_, seed) => `crash ${seed}`);

interface Crash {
  readonly disk: SimulatedDisk;
  readonly when: string;
  /** With every resolved write, and then with each further one that had been started. */
  readonly allowed: readonly string[];
}

/** What a kill would leave before each file call of the steps. */
async function crashesOf(steps: readonly Step[], random: Random): Promise<Crash[]> {
  const disk = new SimulatedDisk();
  const crashes: Crash[] = [];
  let model: Model = {};
  let allowed = [textOf(model)];
  const note = (when: string): void => void crashes.push({ disk: disk.afterKill(), when, allowed });
  disk.beforeCall = async (call, path) => {
    // Calls take their time, so that commits fall into groups of every size.
    if (random.chance(0.5)) await new Promise(setImmediate);
    note(`before ${call} of ${path}, call ${crashes.length}`);
  };
  let db = await Opened.on(disk);
  for (const step of steps) {
    if (step === 'checkpoint') await db.journal.checkpoint();
    else if (step === 'reopen') {
      await db.journal.close();
      db = await Opened.on(disk);
    } else {
      const writes = step.map(async (write) => {
        model = write.apply(model);
        allowed = [...allowed, textOf(model)];
        await db.write(write);
        allowed = allowed.slice(1);
        note('as a write resolves');
      });
      await Promise.all(writes);
    }
    expect(textOf(db.model)).toBe(textOf(model));
  }
  return crashes;
}

async function recover(disk: SimulatedDisk, allowed: readonly string[], when: string): Promise<Opened> {
  const db = await Opened.on(disk).catch((error) => expect.fail(`${when}: ${error.message}`));
  expect(allowed, when).toContain(textOf(db.model));
  expect(db.staleSequences, when).toEqual([]);
  return db;
}

test.each(SEEDS)(
  'a power cut at any file call keeps every resolved write, and no part of another (%s)',
  async (seed) => {
    const random = new Random(seed);
    const crashes = await crashesOf(workload(random, 30), random);
    expect(crashes.length).toBeGreaterThan(200);
    for (const { disk, allowed, when } of crashes) {
      for (let cuts = 0; cuts < 2; cuts++) await recover(disk.afterPowerCut(random), allowed, when);
    }
  },
);

test.each(SEEDS)('so does a crash in the recovery from one, and what was recovered lasts (%s)', async (seed) => {
  const random = new Random(`${seed} twice`);
  for (const { disk: killed, allowed, when } of await crashesOf(workload(random, 6), random)) {
    const disk = random.chance(0.5) ? killed : killed.afterPowerCut(random);
    const later: SimulatedDisk[] = [];
    disk.beforeCall = (call) => {
      // A call that only reads leaves the disk as the next call finds it.
      if (!['read', 'size', 'list', 'open'].includes(call)) later.push(disk.afterPowerCut(random));
    };
    const db = await recover(disk, allowed, when);
    disk.beforeCall = () => {};
    for (const cut of later) await recover(cut, allowed, `${when}, and in recovery`);
    await recover(disk.afterPowerCut(random), [textOf(db.model)], `${when}, and after recovery`);

    await db.write(change('a', [[9999n, 'later']]));
    await recover(disk.afterPowerCut(random), [textOf(db.model)], `${when}, and after one more write`);
    const names = (await disk.list(PATH)).filter((name) => !name.endsWith('.data'));
    expect(names.sort(), when).toEqual([expect.stringMatching(/\.log$/), 'quoin.manifest']);
  }
});

test('a backup appears whole or not at all', async () => {
  const random = new Random('backup');
  const disk = new SimulatedDisk();
  const db = await Opened.on(disk);
  await db.write(replace('a', [[1n, 'one']]));
  const cuts: SimulatedDisk[] = [];
  const cutPower = (): SimulatedDisk[] => Array.from({ length: 10 }, () => disk.afterPowerCut(random));
  disk.beforeCall = () => void cuts.push(...cutPower());
  await writeBackup(disk, '/backups/copy', contentsOf(db.session.snapshot, db.memory.versions), {
    checkpoint() {},
    commit() {},
  });
  const begun = [];
  for (const cut of cuts) if (await cut.list('/backups/copy')) begun.push(cut);
  expect(begun.length).toBeGreaterThan(0);
  for (const cut of [...begun, ...cutPower()]) {
    expect((await Opened.on(cut, '/backups/copy')).model).toEqual({ a: [[1n, 'one']] });
  }
});

test('commits that wait together share one write and one sync, and readers see none before it', async () => {
  const disk = new SimulatedDisk();
  const db = await Opened.on(disk);
  await db.write(replace('a', []));
  await db.write(change('a', [[1n, 'makes room in the log']]));
  const calls: string[] = [];
  let finishSync = (): void => {};
  const syncing = new Promise<void>((resolve) => {
    finishSync = resolve;
  });
  disk.beforeCall = (call) => {
    calls.push(call);
    return call === 'sync' ? syncing : undefined;
  };
  const writes = Array.from({ length: 64 }, (_, at) => db.write(change('a', [[BigInt(at + 2), null]])));
  await new Promise(setImmediate);
  expect(db.model.a).toHaveLength(1);
  finishSync();
  await Promise.all(writes);
  expect(db.model.a).toHaveLength(65);
  expect(calls).toEqual(['write', 'sync', 'write', 'sync']);
});
