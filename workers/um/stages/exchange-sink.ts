import { packBatches } from '../../../core/vectors/packed-batches.ts';
import { partitionRows } from '../../../core/vectors/partition.ts';
import type { RowBatch } from '../../../core/vectors/vector.ts';
import type { StageSpec } from '../../cluster-protocol.ts';
import type { CallContext } from '../call-context.ts';
import type { Services } from '../services.ts';
import type { RowSink } from '../statements/sinks.ts';
import { CompletingSink } from '../writes/completing-sink.ts';

interface Layout extends Pick<StageSpec, 'sentCount' | 'keyPlaces'> {
  /** The rows must stay in the order in which they are stored, even where the query asks for none. */
  readonly keepsOrder: boolean;
}

/** Collects a stage's rows as parcels: one, or with keys, one for each node. They count against the memory limit. */
export class ExchangeSink {
  private parts: RowBatch[][] = [];
  private bytes = 0;

  private constructor(
    private readonly services: Services,
    private readonly layout: Layout,
    private readonly partCount: number,
  ) {
    this.rewind();
  }

  get exchangesRows(): boolean {
    return !this.layout.keepsOrder;
  }

  /** Sends what `fill` writes to the caller, and returns how many rows that was. */
  static async send(
    { services, task }: CallContext,
    layout: Layout,
    nodeCount: number,
    fill: (sink: RowSink) => Promise<unknown>,
  ): Promise<number> {
    const sink = new ExchangeSink(services, layout, layout.keyPlaces.length > 0 ? nodeCount : 1);
    try {
      // Rows that are made as for a table come narrow, and with dictionaries.
      await fill(new CompletingSink(sink));
      for (const batches of sink.parts) task.emit({ kind: 'bytes', bytes: packBatches(batches) });
      return sink.parts.flat().reduce((sum, { rowCount }) => sum + rowCount, 0);
    } finally {
      sink.rewind();
    }
  }

  write({ rowCount, columns }: RowBatch): void {
    const { sentCount, keyPlaces } = this.layout;
    const sent = { rowCount, columns: columns.slice(0, sentCount) };
    this.reserve(sent);
    const keys = keyPlaces.map((place) => columns[place]);
    const dealt = this.partCount > 1 ? partitionRows(sent, keys, this.partCount) : [sent];
    for (const [part, batch] of dealt.entries()) if (batch.rowCount > 0) this.parts[part].push(batch);
  }

  rewind(): boolean {
    this.services.budget.release('queries', this.bytes);
    this.bytes = 0;
    this.parts = Array.from({ length: this.partCount }, () => []);
    return true;
  }

  /** Batches mostly share their dictionaries, which are left out. */
  private reserve({ rowCount, columns }: RowBatch): void {
    const { budget, heaps } = this.services;
    const bytes = columns.reduce(
      (sum, vector) => sum + vector.values.length + ('offsets' in vector ? 4 * rowCount : 0),
      0,
    );
    if (budget.available < bytes) heaps.freeIdle();
    budget.reserve('queries', bytes);
    this.bytes += bytes;
  }
}
