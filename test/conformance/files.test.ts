import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { useDatabase } from '../api/support.ts';

interface FileCase {
  readonly file: string;
  readonly sql: string;
  readonly rows: (string | null)[][];
  /** The file is ambiguous, so an error that says how to settle it is right too. */
  readonly mayRefuse?: boolean;
}

/** Each case is a file that another reader was reported to misread. They are not part of the repository. */
const FOLDER = fileURLToPath(new URL('../../../shared/cases/', import.meta.url));
const cases: FileCase[] = existsSync(FOLDER) ? JSON.parse(readFileSync(`${FOLDER}files.json`, 'utf8')) : [];

describe.runIf(cases.length > 0)('files that are easy to misread', () => {
  const shared = useDatabase({ workers: 0 });

  test.each(cases)('$kind: $id', async ({ file, sql, rows, mayRefuse }) => {
    try {
      await shared.db.load('t', `${FOLDER}files/${file}`);
    } catch (error) {
      if (!mayRefuse) throw error;
      return expect(error).toMatchObject({ code: 'INPUT', message: expect.stringMatching(/csv\.\w+|`schema`/) });
    }
    const answer = (await shared.db.query(sql)).arrays({ exact: true });
    expect(answer.map((row) => row.map((value) => (value === null ? null : String(value))))).toEqual(rows);
  });
});
