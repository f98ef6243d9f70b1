import { expect, test } from 'vitest';
import { OpenOffer } from '../../workers/pp/open-offer.ts';
import { Offers } from '../../workers/um/scheduling/offers.ts';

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
