import { beforeAll, expect, it } from 'vitest';
import { loadParser } from '../../planner/parse/parse.ts';
import { Rehearsal } from '../../workers/um/rehearsal.ts';

beforeAll(loadParser);

// The coordinator ignores a rehearsal's errors, so only this would notice a query that no longer runs.
it('a rehearsal runs all its queries', () => expect(new Rehearsal().run()).resolves.toBeUndefined());

it('a rehearsal ends when it is stopped', async () => {
  const rehearsal = new Rehearsal();
  const running = rehearsal.run();
  rehearsal.stop();
  await expect(running).rejects.toMatchObject({ code: 'CANCELLED' });
});
