import { concatBytes } from '../../../core/vectors/slice.ts';
import type { Target } from '../../save/target.ts';
import { Wakeup } from '../../wakeup.ts';
import type { Services } from '../services.ts';
import type { Task } from '../task.ts';

/** How far a save runs ahead of its stream, besides the blocks that are being encoded. */
const WINDOW_BYTES = 4 * 1024 * 1024;

/** Sends a save's bytes to the calling thread, whose stream sets the pace. */
export class StreamTarget implements Target {
  isUnseen = true;
  private readonly services: Services;
  private readonly task: Task;
  private readonly taken = new Wakeup();
  private unreadBytes = 0;

  constructor(services: Services, task: Task) {
    this.services = services;
    this.task = task;
    task.onInput = (input) => {
      if (input.kind === 'taken') this.unreadBytes -= input.bytes;
      this.taken.notify();
    };
  }

  ready(): Promise<void> {
    return this.untilUnread(WINDOW_BYTES);
  }

  write(parts: readonly Uint8Array[]): void {
    const bytes = concatBytes(parts);
    this.isUnseen = false;
    this.unreadBytes += bytes.length;
    this.task.emit({ kind: 'bytes', bytes });
  }

  async finish(): Promise<void> {
    await this.untilUnread(0);
    this.task.commit();
  }

  close(): void {}

  private async untilUnread(bytes: number): Promise<void> {
    while (this.unreadBytes > bytes) await this.services.admission.stall(this.task, this.taken.next());
  }
}
