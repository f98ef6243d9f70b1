import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { useDatabase } from '../api/support.ts';
import { HAS_SUITES, SUITES } from './suites.ts';

/** Each case is modelled on a wrong result that another engine shipped. */
const cases = HAS_SUITES ? JSON.parse(readFileSync(`${SUITES}reports.json`, 'utf8')) : [];

describe.runIf(HAS_SUITES).each(['centralized', 'distributed'])('reported wrong results, %s', (joinMode) => {
  const shared = useDatabase({ joinMode });

  test.each(cases)('$kind: $id', async ({ setup, sql, rows, error }) => {
    const scope = await shared.db.scope();
    await scope.query(setup.join(';'));
    const answer = scope.query(sql).finally(() => scope.close());
    if (error) return expect(answer).rejects.toMatchObject({ code: error });
    const asText = (await answer)
      .arrays({ exact: true })
      .map((row) => row.map((value) => (value === null ? null : String(value))));
    expect(asText).toEqual(rows);
  });
});
