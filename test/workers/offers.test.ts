import { expect, test } from 'vitest';
import { CancelFlags } from '../../workers/cancel-flags.ts';
import { OpenOffer } from '../../workers/pp/open-offer.ts';
import { lastReport } from '../../workers/processor.ts';
import { Dispatch } from '../../workers/um/scheduling/dispatch.ts';
import { Offers } from '../../workers/um/scheduling/offers.ts';
import { Task } from '../../workers/um/task.ts';

/** Offers a job to PPs of which only some ever answer. */
async function offersTo(names: string, answering: string) {
  const pps = [...names].map((name) => {
    const offer = new OpenOffer();
    return { name, offer, withdraw: (runId: number) => offer.close(runId) };
  });
  const sent: string[] = [];
  const offers = new Offers(pps, ({ name, offer }, standing) => {
    const runId = sent.push(standing ? `${name}, standing` : name);
    offer.open(runId);
    if (answering.includes(name)) offer.close(runId);
    return runId;
  });
  await offers.settle();
  return { sent, unanswered: offers.withdraw().map(({ name }) => name) };
}

test('the spare PP is left asleep if the others answer', async () => {
  expect(await offersTo('abc', 'abc')).toEqual({ sent: ['a', 'b'], unanswered: [] });
});

test("it gets a late PP's part", async () => {
  expect(await offersTo('abc', 'bc')).toEqual({ sent: ['a', 'b', 'c'], unanswered: [] });
});

test('the last offer stands until it is withdrawn', async () => {
  expect(await offersTo('ab', '')).toEqual({ sent: ['a', 'b', 'a, standing'], unanswered: ['a'] });
});

test('rows do not wait for a PP that never answers', async () => {
  const candidates = [0, 1].map(() => {
    const offer = new OpenOffer();
    let report = (_: unknown) => {};
    return {
      offer,
      poll() {},
      makeOffer(runId: number, _: unknown, onReport: typeof report) {
        offer.open(runId);
        report = onReport;
      },
      withdraw(runId: number) {
        const wasOpen = offer.close(runId);
        if (wasOpen) report(lastReport(runId, { kind: 'stopped' }));
        return wasOpen;
      },
    };
  });
  // The UM's run ends only once its first rows have been taken.
  let end = () => {};
  const standIn = {
    start(runId: number, _: unknown, report: (report: unknown) => void) {
      end = () => report(lastReport(runId, { kind: 'done', output: 'all', startedAt: 0, endedAt: 0 }));
      report({ pieces: [{ morsel: 3, batch: 'rows' }], bytes: 1, lowestOpenMorsel: 4 });
    },
    credit: () => end(),
  };
  const task = new Task(0, 0, new CancelFlags());
  const delivered: unknown[] = [];
  const dispatch = new Dispatch(task, { deliver: (batch) => void delivered.push(batch), advanced() {} });
  const runs = await dispatch.run({}, { standIn, candidates });
  expect([delivered, runs.map(({ output }) => output)]).toEqual([['rows'], ['all']]);
});
