import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { useDatabase } from '../api/support.ts';
import { SQL_CASES, SUITES } from './suites.ts';

/** These need array values, which Quoin lacks. */
const UNSUPPORTED_KINDS = ['array/result'];

/** Each case is modelled on a wrong result that another engine shipped. */
const cases = [`${SUITES}reports.json`, SQL_CASES]
  .filter((path) => existsSync(path))
  .flatMap((path) => JSON.parse(readFileSync(path, 'utf8')))
  .filter(({ kind }) => !UNSUPPORTED_KINDS.includes(kind));

describe.runIf(cases.length > 0).each(['centralized', 'distributed'])('reported wrong results, %s', (joinMode) => {
  const shared = useDatabase({ joinMode });

  test.each(cases)('$kind: $id', async ({ setup, sql, rows, error }) => {
    const scope = await shared.db.scope();
    // The error of a case about a key comes from its setup.
    const answer = scope
      .query(setup.join(';'))
      .then(() => scope.query(sql))
      .finally(() => scope.close());
    if (error) return expect(answer).rejects.toMatchObject({ code: error });
    const asText = (await answer)
      .arrays({ exact: true })
      .map((row) => row.map((value) => (value === null ? null : String(value))));
    expect(asText).toEqual(rows);
  });
});
