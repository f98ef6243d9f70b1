import { performance } from 'node:perf_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { PpRunner } from './pp-runner.ts';

/** A PP that has a core to itself takes an offer up sooner than this. */
const ANSWER_MS = 0.7;
/** The offers of the last round stand until they are withdrawn. */
const ROUNDS = 3;

type Candidate = Pick<PpRunner, 'offer' | 'withdraw' | 'isApart'>;

/**
 * Offers a job's parts to all but one of some PPs. One that is slow to answer most likely waits for the UM's own core, or
 * for a core that is busy, so its part goes to the one that is left over.
 */
export class Offers<Pp extends Candidate> {
  private readonly spares: Pp[];
  private made: { readonly runner: Pp; readonly runId: number }[] = [];
  private madeAt = 0;
  private round = 0;

  /** `send` makes one offer, and gives the id of its run. */
  constructor(
    candidates: readonly Pp[],
    private readonly send: (runner: Pp, standing: boolean) => number,
  ) {
    this.spares = candidates.slice(-1);
    this.makeRound(candidates.slice(0, -1));
  }

  get areOverdue(): boolean {
    return this.areOpen && performance.now() > this.madeAt + ANSWER_MS;
  }

  private get areStanding(): boolean {
    return this.round === ROUNDS;
  }

  /** Passes the parts of late PPs on, until all are taken or the last round is out. */
  async settle(): Promise<void> {
    while (!this.areStanding && this.areOpen) {
      if (this.areOverdue) {
        const late = this.withdraw();
        this.spares.push(...late);
        this.makeRound(this.spares.splice(0, late.length).filter(({ isApart }) => !isApart));
      }
      await nextTurn();
    }
  }

  /** Gives the PPs that had not answered. */
  withdraw(): Pp[] {
    return this.made.filter(({ runner, runId }) => runner.withdraw(runId)).map(({ runner }) => runner);
  }

  private get areOpen(): boolean {
    return this.made.some(({ runner, runId }) => runner.offer.isOpen(runId));
  }

  private makeRound(runners: readonly Pp[]): void {
    this.round++;
    this.made = runners.map((runner) => ({ runner, runId: this.send(runner, this.areStanding) }));
    this.madeAt = performance.now();
  }
}
