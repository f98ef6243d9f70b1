import { program } from 'commander';
import { runSlt, sltFiles } from './slt.ts';

program
  .name('npm run verify:slt --')
  .argument('[files...]', 'by default, all')
  .option('--every <n>', 'run one query in n', Number, 1)
  .option('--workers <n>', 'PP threads', Number, 0)
  .option('--join-mode <mode>', 'auto, centralized or distributed', 'auto')
  .parse();

const { every, ...options } = program.opts();
for (const file of program.args.length > 0 ? program.args : sltFiles()) {
  const { passed, excused, failures } = await runSlt(file, every, options);
  for (const failure of failures.slice(0, 5)) console.log(`${failure}\n`);
  console.log(`${file}: ${passed} passed, ${failures.length} failed, ${excused} failed by PostgreSQL too`);
  if (failures.length > 0) process.exitCode = 1;
}
