import { fork } from 'node:child_process';
import { tableFilesOf } from '../data.ts';
import type { Figure, SuiteResult } from '../results.ts';
import { Scorecard } from '../scorecard.ts';
import { enginesOf, type Settings, warmSchedule } from '../settings.ts';
import type { Schedule, Trial } from '../trials.ts';
import type { Assignment, Report } from './own-process-child.ts';

function runChild(assignment: Assignment): Promise<Report> {
  const child = fork(new URL('own-process-child.ts', import.meta.url), [JSON.stringify(assignment)], {
    serialization: 'advanced',
  });
  return new Promise((resolve, reject) => {
    let report: Report | undefined;
    child.on('message', (message: Report) => {
      report = message;
    });
    child.on('close', (code, signal) =>
      report ? resolve(report) : reject(new Error(`${assignment.engine} ended with ${signal ?? code}.`)),
    );
  });
}

/** Runs each engine in turn in a new process, and returns their peaks of memory. */
async function runApart(
  settings: Settings,
  scale: number,
  schedule: Schedule,
  scorecard: Scorecard,
): Promise<Figure[]> {
  const choice = { name: 'tpch', scale, only: settings.query } as const;
  const files = await tableFilesOf(choice);
  const trials: Trial[] = [];
  const peaks: Figure[] = [];
  for (const engine of enginesOf(settings)) {
    console.error(`Running ${engine} in its own process.`);
    const report = await runChild({ engine, choice, files, schedule, workers: settings.workers });
    report.trials.forEach((trial, index) => {
      trials[index] = { ...trial, outcomes: { ...trials[index]?.outcomes, ...trial.outcomes } };
    });
    peaks.push({ name: `Peak memory of ${engine}`, value: report.peakBytes / 1e9, unit: 'GB' });
  }
  for (const trial of trials) scorecard.add(trial);
  return peaks;
}

/** For data too large for all engines to hold at once. */
export async function isolated(settings: Settings): Promise<SuiteResult> {
  const { scale = 10 } = settings;
  const scorecard = new Scorecard();
  const figures = await runApart(settings, scale, warmSchedule(settings, scale), scorecard);
  return { title: `TPC-H, scale ${scale}, own processes`, scores: scorecard.scores(), figures };
}
