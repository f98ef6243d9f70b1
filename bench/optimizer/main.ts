import { Argument, program } from 'commander';
import { formatResult } from '../report/tables.ts';
import { type Figure, SAVED_RESULTS, saveResult } from '../results.ts';
import { estimateErrors } from './estimate-errors.ts';
import { compareOrders } from './orders.ts';
import { planningTimes } from './planning.ts';
import { fitWeights } from './weights.ts';

const PARTS: Record<string, () => Promise<Figure[]>> = {
  weights: fitWeights,
  orders: compareOrders,
  estimates: estimateErrors,
  planning: planningTimes,
};

program
  .name('npm run bench:optimizer --')
  .addArgument(new Argument('[parts...]', 'by default, all').choices(Object.keys(PARTS)))
  .option('--save', 'keep the results in bench/results.json, for `npm run bench:report`')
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
  const result = { title: `Optimizer: ${part}`, scores: [], figures: await PARTS[part]() };
  console.log(`${formatResult(result)}\n`);
  if (program.opts().save) saveResult(SAVED_RESULTS, result, `npm run bench:optimizer -- ${part} --save`);
}
