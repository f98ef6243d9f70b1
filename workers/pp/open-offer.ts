/**
 * The run that one PP has been *offered*, and has not yet taken up. The system may leave a woken thread waiting for
 * milliseconds behind another, so the UM takes an offer back if it gets no answer.
 */
export class OpenOffer {
  constructor(readonly cell: Int32Array = new Int32Array(new SharedArrayBuffer(4))) {}

  open(runId: number): void {
    Atomics.store(this.cell, 0, runId);
  }

  isOpen(runId: number): boolean {
    return Atomics.load(this.cell, 0) === runId;
  }

  /** The PP closes an offer to take it up, and the UM to withdraw it. True for whichever comes first. */
  close(runId: number): boolean {
    return Atomics.compareExchange(this.cell, 0, runId, 0) === runId;
  }
}
