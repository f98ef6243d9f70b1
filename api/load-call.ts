import { QuoinError } from '../core/errors.ts';
import { toQuoinError } from '../workers/failure.ts';
import type { LoadResult } from '../workers/protocol.ts';
import type { PendingCall } from '../workers/um-client.ts';
import { Wakeup } from '../workers/wakeup.ts';
import { type LoadFeed, type LoadOptions, type LoadSource, openSource } from './load/open-source.ts';
import { describe } from './options.ts';
import type { SessionLink } from './session-link.ts';

/** Takes the load's place among the writes at once, and feeds it the source when the UM asks. */
export async function runLoad(
  link: SessionLink,
  table: string,
  source: LoadSource,
  options: LoadOptions = {},
): Promise<LoadResult> {
  checkTableName(table);
  const { spec, parts } = openSource(source, options);
  const pump = parts && new PartPump(parts);
  try {
    const call = link.start({ kind: 'load', table, mode: options.mode ?? 'replace', spec }, options, () =>
      pump?.pull(),
    );
    void pump?.feed(call);
    return await link.finish(call, options);
  } finally {
    pump?.stop();
  }
}

export function checkTableName(table: unknown): void {
  if (typeof table !== 'string' || table === '' || table.includes('\0')) {
    throw new QuoinError('INPUT', `The table's name must be a string that is not empty, not ${describe(table)}.`);
  }
}

/** Sends one part of a source for each that the UM asks for. */
class PartPump {
  private readonly parts: NonNullable<LoadFeed['parts']>;
  private readonly demand = new Wakeup();
  private wanted = 0;
  private stopped = false;

  constructor(parts: NonNullable<LoadFeed['parts']>) {
    this.parts = parts;
  }

  pull(): void {
    this.wanted++;
    this.demand.notify();
  }

  stop(): void {
    this.stopped = true;
    this.demand.notify();
  }

  async feed(call: PendingCall<LoadResult>): Promise<void> {
    try {
      if (!(await this.isWanted())) return;
      for await (const { part, transfer } of this.parts) {
        call.send({ kind: 'part', part }, transfer);
        if (!(await this.isWanted())) return;
      }
      call.send({ kind: 'endOfParts' });
    } catch (error) {
      call.cancel(toQuoinError(error));
    }
  }

  private async isWanted(): Promise<boolean> {
    while (this.wanted === 0 && !this.stopped) await this.demand.next();
    this.wanted--;
    return !this.stopped;
  }
}
