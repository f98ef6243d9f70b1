import { program } from 'commander';
import { Database } from '../../dist/api/index.js';
import { runSlt, sltFiles } from './slt.ts';

program
  .name('npm run verify:slt --')
  .argument('[files...]', 'by default, all')
  .option('--every <n>', 'run one query in n', Number, 1)
  .option('--workers <n>', 'PP threads', Number, 0)
  .option('--join-mode <mode>', 'auto, centralized or distributed', 'auto')
  .parse();

const { every, ...options } = program.opts();
const db = await Database.open(options);
for (const file of program.args.length > 0 ? program.args : sltFiles()) {
  const { passed, excused, failures } = await runSlt(db, file, every);
  for (const failure of failures.slice(0, 5)) console.log(`${failure}\n`);
  console.log(`${file}: ${passed} passed, ${failures.length} failed, ${excused} failed by PostgreSQL too`);
  if (failures.length > 0) process.exitCode = 1;
}
await db.close();
