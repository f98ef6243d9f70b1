import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { tablesOf } from '../../planner/relations.ts';
import { SYSTEM_DISK } from '../../storage/folder/system-disk.ts';
import { FOLDER } from './format-1-sql.ts';
import { filesIn, fingerprintOf, usePaths } from './support.ts';
import { Opened } from './workload.ts';

const newPath = usePaths();
const NAMES = filesIn(FOLDER);
const LOG = NAMES.find((name) => name.endsWith('.log'));
const MANIFEST = 'quoin.manifest';

/** A copy of the folder with one file changed, or gone, and with a leftover that a good open would remove. */
function copyWith(name: string, change: (bytes: Buffer) => Uint8Array | undefined): string {
  const path = newPath();
  cpSync(FOLDER, path, { recursive: true });
  writeFileSync(join(path, 'quoin-999.data'), 'left over');
  const changed = change(readFileSync(join(path, name)));
  if (changed) writeFileSync(join(path, name), changed);
  else rmSync(join(path, name));
  return path;
}

async function expectRefused(path: string, ...words: string[]): Promise<void> {
  const before = fingerprintOf(path);
  const error = await Opened.on(SYSTEM_DISK, path).catch((thrown) => thrown);
  expect(error.code).toBe('STORAGE');
  for (const word of words) expect(error.message).toContain(word);
  expect(fingerprintOf(path)).toEqual(before);
}

const flippedAt = (at: number) => (bytes: Buffer) => bytes.with(at, bytes[at] ^ 0x10);

function frameStartsOf(log: Buffer): number[] {
  const starts: number[] = [];
  for (let at = 16; at < log.length; at += 24 + log.readUInt32LE(at + 16)) starts.push(at);
  return starts;
}

describe('the error names the file, and nothing changes', () => {
  test.each(NAMES)('%s is missing, empty or overwritten', async (name) => {
    for (const change of [() => undefined, () => Buffer.alloc(0), (bytes: Buffer) => bytes.fill(0)]) {
      const path = copyWith(name, change);
      await expectRefused(path, join(path, name));
    }
  });

  test.each(NAMES.filter((name) => name !== LOG))('%s is cut short, or has grown', async (name) => {
    await expectRefused(
      copyWith(name, (bytes) => bytes.subarray(0, -1)),
      name,
    );
    await expectRefused(
      copyWith(name, (bytes) => Buffer.concat([bytes, Buffer.of(0)])),
      name,
    );
  });

  test('a bit is wrong in any block', async () => {
    const { blocks } = JSON.parse(readFileSync(join(FOLDER, MANIFEST)).subarray(16).toString());
    for (const { file, offset, length } of blocks) {
      const name = `quoin-${file}.data`;
      await expectRefused(copyWith(name, flippedAt(offset + length - 1)), name, 'checksum');
    }
  });

  test('a bit is wrong in the manifest', async () => {
    for (const at of [0, 8, 12, 16, 3000]) await expectRefused(copyWith(MANIFEST, flippedAt(at)), MANIFEST);
  });

  test('a bit is wrong in the log, before its last commit', async () => {
    const starts = frameStartsOf(readFileSync(join(FOLDER, LOG)));
    const inFrames = [starts[0], starts.at(-2)].flatMap((start) => [0, 8, 12, 16, 23, 40].map((at) => start + at));
    for (const at of [0, 8, ...inFrames]) await expectRefused(copyWith(LOG, flippedAt(at)), LOG);
  });

  test('a commit is missing from the middle of the log', async () => {
    const path = copyWith(LOG, (log) => {
      const [, second, third] = frameStartsOf(log);
      return Buffer.concat([log.subarray(0, second), log.subarray(third)]);
    });
    await expectRefused(path, LOG);
  });

  test('the format is newer', async () => {
    await expectRefused(
      copyWith(MANIFEST, (bytes) => bytes.with(8, 3)),
      MANIFEST,
      'format version 3',
      'newer',
    );
  });

  test.each([
    ['"type":{"name":"uuid"', '"type":{"name":"point"', 'the type "point"'],
    ['"encoding":{"name":"bytes"', '"encoding":{"name":"fsst"', 'the encoding "fsst"'],
    ['"chunks":[{', '"chunks":[{"encoding":"delta",', 'the field "encoding"'],
  ])('a later release has replaced %s', async (old, later, named) => {
    const path = copyWith(MANIFEST, (bytes) => {
      const json = Buffer.from(bytes.subarray(16).toString().replace(old, later));
      bytes.writeUInt32LE(crc32(json), 12);
      return Buffer.concat([bytes.subarray(0, 16), json]);
    });
    await expectRefused(path, MANIFEST, named, 'newer');
  });

  test('the folder holds something else', async () => {
    const path = newPath();
    mkdirSync(path);
    writeFileSync(join(path, 'notes.txt'), 'mine');
    await expectRefused(path, path, 'notes.txt');
  });
});

test('a torn end of the log is dropped, and files of others stay', async () => {
  const childrenAfter = async (change: (log: Buffer) => Uint8Array): Promise<number> => {
    const path = copyWith(LOG, change);
    writeFileSync(join(path, 'notes.txt'), 'mine');
    const db = await Opened.on(SYSTEM_DISK, path);
    expect(filesIn(path)).toEqual(['notes.txt', ...NAMES]);
    await db.journal.close();
    return tablesOf(db.session.snapshot).find(({ name }) => name === 'children').rowCount;
  };
  expect(await childrenAfter((log) => Buffer.concat([log, log.subarray(16, 50)]))).toBe(3);
  expect(await childrenAfter((log) => log.subarray(0, -1))).toBe(2);
  expect(await childrenAfter((log) => flippedAt(frameStartsOf(log).at(-1))(log))).toBe(2);
});
