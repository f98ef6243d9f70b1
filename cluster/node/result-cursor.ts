import { packBatches } from '../../core/vectors/packed-batches.ts';
import type { RowBatch } from '../../core/vectors/vector.ts';
import { byteSizeOf } from '../../workers/batch-buffers.ts';
import type { StageOutcome } from '../../workers/cluster-protocol.ts';
import type { CallEvent } from '../../workers/protocol.ts';
import type { PendingCall } from '../../workers/um-client.ts';
import { Wakeup } from '../../workers/wakeup.ts';
import type { StageReply } from '../messages.ts';

/** A reply leaves once it has this much, which is less than a stream may run ahead. */
const REPLY_BYTES = 3 * 2 ** 20;
/** How long rows wait for more, or for the end, which would save a call. */
const LINGER_MS = 20;

/** The rows of a query's last stage. The stage runs no further ahead than the client's calls have taken them. */
export class ResultCursor {
  private readonly call: PendingCall<StageOutcome>;
  private readonly changes = new Wakeup();
  private batches: RowBatch[] = [];
  private bytes = 0;
  private hasEnded = false;

  constructor(start: (onEvent: (event: CallEvent) => void) => PendingCall<StageOutcome>) {
    this.call = start((event) => {
      for (const batch of event.kind === 'rows' ? event.batches : []) {
        this.batches.push(batch);
        this.bytes += byteSizeOf(batch);
      }
      this.changes.notify();
    });
    const end = (): void => {
      this.hasEnded = true;
      this.changes.notify();
    };
    this.call.outcome.then(end, end);
  }

  async next(): Promise<StageReply> {
    while (!this.hasEnded && this.bytes === 0) await this.changes.next();
    let isDue = false;
    const timer = setTimeout(() => {
      isDue = true;
      this.changes.notify();
    }, LINGER_MS);
    while (!this.hasEnded && !isDue && this.bytes < REPLY_BYTES) await this.changes.next();
    clearTimeout(timer);
    const outcome = this.hasEnded ? await this.call.outcome : undefined;
    const { batches, bytes } = this;
    this.batches = [];
    this.bytes = 0;
    this.call.send({ kind: 'taken', bytes });
    return { rows: batches.length > 0 ? packBatches(batches) : undefined, outcome };
  }
}
