import { Argument, program } from 'commander';
import { estimateErrors } from './estimate-errors.ts';
import { compareOrders } from './orders.ts';
import { planningTimes } from './planning.ts';
import { fitWeights } from './weights.ts';

const PARTS: Record<string, () => Promise<string>> = {
  weights: fitWeights,
  orders: compareOrders,
  estimates: estimateErrors,
  planning: planningTimes,
};

program
  .name('npm run bench:optimizer --')
  .addArgument(new Argument('[parts...]', 'by default, all').choices(Object.keys(PARTS)))
  .addHelpText(
    'after',
    `
Parts:
  weights    times joins of many sizes, and fits the cost function's weights to them
  orders     times the planner's join order against a rule of thumb's, in four cases
  estimates  compares estimated with actual rows, for every join of TPC-H at scale 1
  planning   times planning, for TPC-H and for joins of 17 and 64 tables`,
  )
  .parse();

for (const part of program.args.length > 0 ? program.args : Object.keys(PARTS)) {
  console.log(`### ${part}\n\n${await PARTS[part]()}\n`);
}
