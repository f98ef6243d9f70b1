import type { Job } from '../../../engine/execution/job.ts';
import type { Services } from '../services.ts';
import type { Crew } from './dispatch.ts';

/** A job of up to this many morsels a thread lasts some tens of milliseconds. */
const SHORT_JOB_MORSELS = 256;

/**
 * The threads that will run a job. An unbounded job gets PPs of its own.
 *
 * There are only as many cores as PPs, so a job that is left to them costs two wake-ups of a sleeping thread: one
 * to start and one to hear of the end. For a short job that is a large share of its time, so a UM that has no other
 * query to serve, and no rows to store, stands in for one PP, and nobody sleeps. It also stands in for PPs that are
 * still starting.
 */
export function crewFor(job: Job, { team, umRunner, admission, settings }: Services, storesRows: boolean): Crew {
  if (job.isUnbounded) return { runners: team.takeApart(job.morselCount) };
  if (job.runsOn === 'UM' || team.size === 0) return { runners: [umRunner] };
  const runners = team.leastBusy(Math.max(1, job.morselCount));
  if (settings.joinMode === 'distributed') return { runners };

  const ready = runners.filter((runner) => runner.ready);
  if (ready.length < runners.length) return { runners: [...ready, umRunner] };
  const isShort = job.morselCount <= SHORT_JOB_MORSELS * runners.length;
  if (!isShort || !admission.hasOneTask || storesRows) return { runners };
  // Those that came in time for the last job probably have cores to themselves.
  return { standIn: umRunner, candidates: runners.sort((a, b) => b.workedAt - a.workedAt) };
}
