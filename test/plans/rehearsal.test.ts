import { afterEach, expect, test, vi } from 'vitest';
import { loadParser } from '../../planner/parse/parse.ts';
import { CancelFlags } from '../../workers/cancel-flags.ts';
import { capsAddressSpace } from '../../workers/um/container.ts';
import { rehearsedTexts } from '../../workers/um/rehearsal/queries.ts';
import { Rehearsal } from '../../workers/um/rehearsal/rehearsal.ts';
import { Services } from '../../workers/um/services.ts';
import { StatementRun } from '../../workers/um/statements/statement-run.ts';

await loadParser();

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

function newRehearsal(memoryLimit?: number) {
  const flags = new CancelFlags();
  const settings = {
    workers: 0,
    memoryLimit,
    maxQueued: 1,
    idleTransactionMs: 0,
    joinMode: 'auto',
    tuning: {},
  } as const;
  return new Rehearsal(new Services(settings, flags), flags);
}

function firstTexts(count: number) {
  const texts = rehearsedTexts()[Symbol.iterator]();
  return Array.from({ length: count }, () => texts.next().value);
}

// A database drops its rehearsal's errors, so only this would show one.
test('the made-up queries run', async () => {
  vi.spyOn(performance, 'now').mockReturnValue(0);
  const queries = vi.spyOn(StatementRun.prototype, 'executeText');
  const texts = firstTexts(40);
  await newRehearsal().run(texts);
  expect(queries.mock.calls.map(([text]) => text)).toEqual(texts.slice(1));
});

test('it ends by itself', async () => {
  let now = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  const queries = vi.spyOn(StatementRun.prototype, 'executeText').mockImplementation(async () => {
    now += 1000;
    return [];
  });
  await newRehearsal().run(rehearsedTexts());
  expect(queries).toHaveBeenCalledTimes(2);
});

test("the user's first query stops it, even once its tables are made", async () => {
  const rehearsal = newRehearsal();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  await rehearsal.around(Promise.resolve());
  const { executeText } = StatementRun.prototype;
  const queries = vi.spyOn(StatementRun.prototype, 'executeText').mockImplementation(function (
    this: StatementRun,
    ...args
  ) {
    rehearsal.noteQuery();
    return executeText.apply(this, args);
  });
  await expect(rehearsal.run(rehearsedTexts())).rejects.toMatchObject({ code: 'CANCELLED' });
  expect(queries).toHaveBeenCalledTimes(1);
});

test('a memory limit without much to spare rules it out', async () => {
  const statements = vi.spyOn(StatementRun, 'admit');
  await newRehearsal(200e6).run(rehearsedTexts());
  expect(statements).not.toHaveBeenCalled();
});

test('a cap on address space, which rules it out, is noticed', () => {
  const limits = (soft: string) => () =>
    `Max locked memory  8388608  8388608  bytes\nMax address space  ${soft}  unlimited  bytes\n`;
  expect([limits('8192000000'), limits('unlimited'), () => ''].map((read) => capsAddressSpace(read))).toEqual([
    true,
    false,
    false,
  ]);
});
