import type { Job } from '../../../engine/execution/job.ts';
import type { Services } from '../services.ts';
import type { Lane } from './lane.ts';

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
export function lanesFor(
  job: Job,
  { team, umLane, admission, settings }: Services,
  storesRows = false,
): readonly Lane[] {
  if (job.isUnbounded) return team.takeApart(job.morselCount);
  if (job.runsOn === 'UM' || team.size === 0) return [umLane];
  const lanes = team.leastBusy(Math.max(1, job.morselCount));
  if (settings.joinMode === 'distributed') return lanes;
  const ready = lanes.filter((lane) => lane.ready);
  if (ready.length < lanes.length) return [...ready, umLane];
  const isShort = job.morselCount <= SHORT_JOB_MORSELS * lanes.length;
  const isIdle = admission.running === 1 && !storesRows;
  return isShort && isIdle && lanes.length > 1 ? [...lanes.slice(0, -1), umLane] : lanes;
}
