// Reads the TPC's reference files, which the repository does not carry. They are looked for beside it.

import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { TpchGenerator } from '../../dist/tpch/generator/generate.js';
import type { TpchTable } from '../../dist/tpch/index.js';
import { formatTbl } from '../../dist/tpch/tbl.js';
import { type Answer, differenceFrom } from '../support/answers.ts';

const ROOT = fileURLToPath(new URL('../../../shared/tpch', import.meta.url));

export async function checksumOf(generator: TpchGenerator, table: TpchTable): Promise<string> {
  const hash = createHash('md5');
  for await (const batch of generator.batches(table)) hash.update(formatTbl(batch));
  return hash.digest('hex');
}

/** The MD5 of each table as dbgen writes it, where that is known. */
export function referenceChecksums(scale: number): [TpchTable, string][] {
  const path = join(ROOT, 'CHECKSUMS.txt');
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : [];
  return lines
    .map((line) => line.split(' '))
    .filter((fields) => fields[0] === String(scale))
    .map((fields) => [fields[1] as TpchTable, fields[4]]);
}

function answerPath(scale: number, query: number): string {
  const name = `q${String(query).padStart(2, '0')}`;
  return join(ROOT, 'answers', scale === 1 ? `sf1-official/${name}.out` : `sf${scale}/${name}.csv`);
}

export function hasReferenceAnswers(scale: number): boolean {
  return existsSync(answerPath(scale, 1));
}

/** Says how an answer to a query with its validation parameters differs from the reference, if it does. */
export function differenceFromReference(scale: number, query: number, sql: string, actual: Answer): string | undefined {
  const official = scale === 1;
  // The official answers are padded and rounded to cents, and Q17's is three cents off the exact value.
  const tolerance = query === 17 ? 0.035 : 0.00501;
  const [, ...lines] = readFileSync(answerPath(scale, query), 'utf8').trimEnd().split(/\r?\n/);
  const expected = lines.map((line, row) =>
    line.split('|').map((field, column) => {
      const text = field.replace(/^"(.*)"$/, '$1');
      const found = actual.rows[row]?.[column];
      if (text === 'NULL') return null;
      if (typeof actual.rows[0]?.[column] === 'number') {
        return official && Math.abs(Number(text) - Number(found)) <= tolerance ? found : Number(text);
      }
      return official && text.trim() === String(found).trim() ? found : text;
    }),
  );
  return differenceFrom(expected, actual, sql);
}
