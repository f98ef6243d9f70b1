/** Lets a few pieces of work run at once, and hands on their results one at a time, in the order they were added. */
export class InOrder<Result> {
  private readonly limit: number;
  private readonly consume: (result: Result) => Promise<void> | void;
  /** Each settles when its piece and all before it are consumed, so a failure rejects all that follow. */
  private readonly turns: Promise<void>[] = [];
  private last: Promise<void> = Promise.resolve();

  constructor(limit: number, consume: (result: Result) => Promise<void> | void) {
    this.limit = limit;
    this.consume = consume;
  }

  /** Resolves when there is room for another piece. Rejects if it had to wait for one that failed. */
  async add(work: Promise<Result>): Promise<void> {
    this.last = this.last.then(() => work).then(this.consume);
    // A failure is reported in its turn, by a later call.
    for (const promise of [work, this.last]) promise.catch(() => {});
    this.turns.push(this.last);
    if (this.turns.length >= this.limit) await this.turns.shift();
  }

  /** Resolves when every result is consumed. */
  drained(): Promise<void> {
    return this.last;
  }
}
