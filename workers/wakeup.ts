/** Wakes whoever waits for some state to change. A waiter checks that state again when it wakes. */
export class Wakeup {
  private pending: Promise<void> | undefined = undefined;
  private resolve: (() => void) | undefined = undefined;

  next(): Promise<void> {
    this.pending ??= new Promise((resolve) => {
      this.resolve = resolve;
    });
    return this.pending;
  }

  notify(): void {
    this.resolve?.();
    this.pending = this.resolve = undefined;
  }
}
