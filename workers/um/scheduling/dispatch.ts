import { performance } from 'node:perf_hooks';
import type { RowBatch } from '../../../core/vectors/vector.ts';
import type { EngineData } from '../../../engine/execution/job.ts';
import { fromFailure } from '../../failure.ts';
import type { RunEnd, RunReport } from '../../processor.ts';
import { Wakeup } from '../../wakeup.ts';
import type { Task } from '../task.ts';
import { Offers } from './offers.ts';
import type { PpRunner } from './pp-runner.ts';
import { type JobAssignment, type Runner, UmRunner } from './runner.ts';

const SPIN_MS = 0.5;
const MAX_RUN_ID = 2 ** 31 - 1;
let lastRunId = 0;

export function nextRunId(): number {
  lastRunId = (lastRunId % MAX_RUN_ID) + 1;
  return lastRunId;
}

/** Either these threads, started in this order; or the UM, and all but one of some PPs. */
export type Crew =
  { readonly runners: readonly Runner[] } | { readonly standIn: UmRunner; readonly candidates: readonly PpRunner[] };

/** One thread's finished part in a job. Its times are on the `sharedClock`. */
export interface FinishedRun {
  readonly runner: string;
  readonly output: EngineData;
  readonly startedAt: number;
  readonly endedAt: number;
}

export interface JobListener {
  /** Takes the next rows of the result. The threads that made them are held back until it resolves. */
  deliver(batch: RowBatch): Promise<void> | void;
  /** All morsels below this one are done. */
  advanced(morsel: number): void;
}

interface WaitingPiece {
  readonly morsel: number;
  readonly batch: RowBatch;
  /** Bytes to credit to the thread on delivery. The last piece of a report carries those of the whole report. */
  readonly credit: number;
}

interface Participant {
  readonly runner: Runner;
  readonly runId: number;
  readonly pieces: WaitingPiece[];
  lowestOpenMorsel: number;
  end: RunEnd | undefined;
}

/** One job on its threads: starts them, merges their rows into morsel order, and waits until all have left the heap. */
export class Dispatch {
  private readonly task: Task;
  private readonly listener: JobListener;
  private readonly participants: Participant[] = [];
  private readonly reports = new Wakeup();
  private offers: Offers<PpRunner> | undefined = undefined;
  private hasSpun = false;

  constructor(task: Task, listener: JobListener) {
    this.task = task;
    this.listener = listener;
  }

  async run(assignment: JobAssignment, crew: Crew): Promise<FinishedRun[]> {
    try {
      await this.start(assignment, crew);
      return await this.follow();
    } catch (error) {
      for (const { runner, runId } of this.participants) runner.stop(runId);
      while (!this.hasEnded) await this.reports.next();
      throw error;
    }
  }

  private get hasEnded(): boolean {
    return this.participants.every((participant) => participant.end);
  }

  private async start(assignment: JobAssignment, crew: Crew): Promise<void> {
    if ('runners' in crew) {
      for (const runner of crew.runners)
        this.enlist(runner, (runId, report) => runner.start(runId, assignment, report));
      return;
    }
    const { standIn, candidates } = crew;
    const offers = new Offers(candidates, (runner, standing) =>
      this.enlist(runner, (runId, report) => runner.makeOffer(runId, assignment, report, standing)),
    );
    this.offers = offers;
    this.enlist(standIn, (runId, report) => standIn.start(runId, assignment, report, () => offers.areOverdue));
    await offers.settle();
  }

  /** Gives the id of the thread's run. */
  private enlist(runner: Runner, start: (runId: number, onReport: (report: RunReport) => void) => void): number {
    const participant: Participant = { runner, runId: nextRunId(), pieces: [], lowestOpenMorsel: 0, end: undefined };
    start(participant.runId, (report) => this.record(participant, report));
    this.participants.push(participant);
    return participant.runId;
  }

  private record(participant: Participant, { pieces, bytes, lowestOpenMorsel, end }: RunReport): void {
    pieces.forEach(({ morsel, batch }, index) => {
      participant.pieces.push({ morsel, batch, credit: index === pieces.length - 1 ? bytes : 0 });
    });
    participant.lowestOpenMorsel = lowestOpenMorsel;
    participant.end = end;
    // No morsel is left for a latecomer.
    if (end?.kind === 'done') this.offers?.withdraw();
    this.reports.notify();
  }

  private async follow(): Promise<FinishedRun[]> {
    for (;;) {
      this.throwIfFailed();
      // Rows must not wait for a PP that may never come.
      if (this.participants.some(({ pieces }) => pieces.length > 0)) this.offers?.withdraw();
      const frontier = Math.min(...this.participants.map((participant) => participant.lowestOpenMorsel));
      const next = this.nextInOrder(frontier);
      if (next) {
        const [{ batch, credit }] = next.pieces.splice(0, 1);
        await this.listener.deliver(batch);
        if (credit > 0) next.runner.credit(next.runId, credit);
      } else if (this.hasEnded) {
        return this.participants.flatMap(({ runner, end }) =>
          end?.kind === 'done' ? { runner: runner.name, ...end } : [],
        );
      } else if (!this.spinOnce()) {
        this.listener.advanced(frontier);
        await this.task.waitFor(this.reports.next());
        this.task.startSlice();
      }
    }
  }

  /**
   * When the UM has done its own part of a job, the others are within a morsel of ending theirs, so it watches for
   * that instead of sleeping. Returns whether it did.
   */
  private spinOnce(): boolean {
    if (this.hasSpun || !this.participants.some(({ runner, end }) => end && runner instanceof UmRunner)) return false;
    this.hasSpun = true;
    for (const end = performance.now() + SPIN_MS; !this.hasEnded && performance.now() < end; ) {
      for (const { runner } of this.participants) runner.poll();
    }
    return true;
  }

  /** Past this check, a run that has ended is either done or was never begun. */
  private throwIfFailed(): void {
    this.task.throwIfCancelled();
    for (const { end } of this.participants) if (end?.kind === 'failed') throw fromFailure(end.failure);
  }

  /** Who holds the earliest piece, if no thread can still make an earlier one. */
  private nextInOrder(frontier: number): Participant | undefined {
    let earliest: Participant | undefined;
    for (const participant of this.participants) {
      const piece = participant.pieces.at(0);
      if (piece && piece.morsel <= (earliest?.pieces[0].morsel ?? frontier)) earliest = participant;
    }
    return earliest;
  }
}
