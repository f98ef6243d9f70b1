import type { Job } from '../../../engine/execution/job.ts';
import type { Services } from '../services.ts';
import type { Runner } from './runner.ts';

/** A job of up to this many morsels a thread lasts some tens of milliseconds. */
const SHORT_JOB_MORSELS = 256;

/**
 * The threads that will run a job, in the order in which to start them. An unbounded job gets PPs of its own.
 *
 * There are only as many cores as PPs, so a job that is left to them costs two wake-ups of a sleeping thread: one
 * to start and one to hear of the end. For a short job that is a large share of its time, so a UM that has no other
 * query to serve, and no rows to store, stands in for one PP, and nobody sleeps. It also stands in for PPs that are
 * still starting.
 */
export function runnersFor(
  job: Job,
  { team, umRunner, admission, settings }: Services,
  storesRows = false,
): readonly Runner[] {
  if (job.isUnbounded) return team.takeApart(job.morselCount);
  if (job.runsOn === 'UM' || team.size === 0) return [umRunner];
  const runners = team.leastBusy(Math.max(1, job.morselCount));
  if (settings.joinMode === 'distributed') return runners;
  const ready = runners.filter((runner) => runner.ready);
  if (ready.length < runners.length) return [...ready, umRunner];
  const isShort = job.morselCount <= SHORT_JOB_MORSELS * runners.length;
  const isIdle = admission.running === 1 && !storesRows;
  return isShort && isIdle && runners.length > 1 ? [...runners.slice(0, -1), umRunner] : runners;
}
