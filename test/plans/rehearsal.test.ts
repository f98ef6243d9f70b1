import { afterEach, expect, test, vi } from 'vitest';
import { ModuleCache } from '../../engine/runtime/module-cache.ts';
import { loadParser } from '../../planner/parse/parse.ts';
import { capsAddressSpace } from '../../workers/um/container.ts';
import { rehearsedTexts } from '../../workers/um/rehearsal/queries.ts';
import { Rehearsal } from '../../workers/um/rehearsal/rehearsal.ts';
import { StatementRun } from '../../workers/um/statements/statement-run.ts';

await loadParser();

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

const newRehearsal = () => new Rehearsal(new ModuleCache());

// A database drops its rehearsal's errors, so only this would show one.
test('every made-up query runs', async () => {
  const queries = vi.spyOn(StatementRun.prototype, 'executeText');
  await newRehearsal().run();
  const [_tables, ...texts] = rehearsedTexts();
  expect(queries.mock.calls.map(([text]) => text)).toEqual(texts);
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
  await expect(rehearsal.run()).rejects.toMatchObject({ code: 'CANCELLED' });
  expect(queries).toHaveBeenCalledTimes(1);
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
