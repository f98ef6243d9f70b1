// npm run verify:tpch -- [scale]
// Checks the generator's checksums, the reference answers, and five sets of random parameters against DuckDB, in both
// join modes and with 0, 1, 2 and 4 workers.

import { TpchGenerator } from '../../dist/tpch/generator/generate.js';
import { duckdbChecks, failuresOf, referenceChecks, SETUPS } from './matrix.ts';
import { checksumOf, hasReferenceAnswers, referenceChecksums } from './reference.ts';

const scale = Number(process.argv[2] ?? 1);

function report(what: string, total: number, failures: readonly string[]): void {
  console.log(`${what}: ${total - failures.length} of ${total} right`);
  for (const failure of failures) console.log(`  ${failure}`);
  if (failures.length > 0) process.exitCode = 1;
}

const generator = new TpchGenerator(scale);
const checksums = referenceChecksums(scale);
const wrongTables: string[] = [];
for (const [table, checksum] of checksums)
  if ((await checksumOf(generator, table)) !== checksum) wrongTables.push(table);
report('Checksums', checksums.length, wrongTables);

const references = hasReferenceAnswers(scale) ? referenceChecks(scale) : [];
const random = await duckdbChecks(scale, [1, 2, 3, 4, 5]);
console.log(`Scale ${scale}: ${references.length} reference answers and ${random.length} from DuckDB`);
const checks = [...references, ...random];
for (const setup of SETUPS) {
  report(`${setup.workers} workers, ${setup.joinMode}`, checks.length, await failuresOf(checks, scale, setup));
}
