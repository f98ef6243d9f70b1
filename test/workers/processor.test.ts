import { availableParallelism } from 'node:os';
import { expect, test } from 'vitest';
import { CancelFlags } from '../../workers/cancel-flags.ts';
import { Processor } from '../../workers/processor.ts';
import { grantedCores } from '../../workers/um/container.ts';

function setUp() {
  const flags = new CancelFlags();
  const reports = [];
  const turns = [];
  const processor = new Processor(flags, (report) => reports.push(report));
  /** A run that never ends, and has `pendingBytes` of rows after each slice. */
  const add = (runId, pendingBytes = 0, advance = () => turns.push(runId) < 0) =>
    processor.add(runId, runId, () => ({ advance, pendingBytes, takeResults: () => [], lowestOpenMorsel: 0 }));
  const runSlices = (count) => {
    for (let slice = 0; slice < count; slice++) processor.runSlice(() => false);
  };
  return { flags, reports, turns, processor, add, runSlices };
}

test('runs take turns, and a newcomer goes before the one that has just run', () => {
  const { turns, add, runSlices } = setUp();
  add(1);
  runSlices(1);
  add(2);
  runSlices(4);
  expect(turns).toEqual([1, 2, 1, 2, 1]);
});

test('a run whose rows are not taken waits for credit', () => {
  const { turns, processor, add, runSlices } = setUp();
  add(1, 3_000_000);
  runSlices(9);
  expect(turns).toHaveLength(2);
  processor.credit(1, 3_000_000);
  runSlices(9);
  expect(turns).toHaveLength(3);
});

test('a trap, a cancel and a stop each end one run alone', () => {
  const { flags, reports, processor, add, runSlices } = setUp();
  add(1, 0, () => {
    throw new WebAssembly.RuntimeError('memory access out of bounds');
  });
  for (const runId of [2, 3, 4]) add(runId);
  flags.cancel(2);
  runSlices(3);
  processor.stop(3);
  expect(reports.filter((report) => report.end)).toMatchObject([
    { runId: 1, end: { kind: 'failed', failure: { code: 'INTERNAL' } } },
    { runId: 2, end: { kind: 'stopped' } },
    { runId: 3, end: { kind: 'stopped' } },
  ]);
  expect(processor.nextRunId).toBe(4);
});

test('a CPU quota caps the default number of PPs', () => {
  const files = (contents) => (path) => contents[path.split('/').at(-1)] ?? '';
  expect(grantedCores(files({ 'cpu.max': '50000 100000\n' }))).toBe(1);
  expect(grantedCores(files({ 'cpu.cfs_quota_us': '100000\n', 'cpu.cfs_period_us': '100000\n' }))).toBe(1);
  expect(grantedCores(files({ 'cpu.max': 'max 100000\n' }))).toBe(availableParallelism());
  expect(grantedCores(files({ 'cpu.cfs_quota_us': '-1\n', 'cpu.cfs_period_us': '100000\n' }))).toBe(
    availableParallelism(),
  );
});
