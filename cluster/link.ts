import { settingsOf } from '../api/options.ts';
import type { CallOptions } from '../api/session-link.ts';
import { SessionLink } from '../api/session-link.ts';
import type { Answers, CallEvent, Request } from '../workers/protocol.ts';
import { SHARED_SESSION } from '../workers/protocol.ts';
import type { PendingCall } from '../workers/um-client.ts';
import { UmClient } from '../workers/um-client.ts';
import { despiteLostNodes } from './job.ts';
import { StageRun } from './stage-run.ts';
import type { ClusterTables } from './tables.ts';
import type { Transport } from './transport.ts';

/** The way to a cluster's planner. Whenever a call comes to stages, it runs them on the nodes. */
export class ClusterLink extends SessionLink {
  private readonly underWay = new Set<Promise<unknown>>();

  constructor(
    private readonly transport: Transport,
    private readonly tables: ClusterTables,
  ) {
    super(new UmClient({ ...settingsOf({ workers: 0 }), nodeCount: transport.nodeCount }), SHARED_SESSION);
  }

  override start<R extends Request>(
    request: R,
    options: CallOptions,
    onEvent?: (event: CallEvent) => void,
  ): PendingCall<Answers[R['kind']]> {
    let run: StageRun | undefined;
    const call: PendingCall<Answers[R['kind']]> = super.start(request, options, (event) => {
      if (event.kind === 'stages') run = new StageRun(this.transport, this.tables, call, event);
      else if (event.kind === 'pull') run?.pull();
      else onEvent?.(event);
    });
    const ended: Promise<unknown> = call.outcome
      .catch((reason: unknown) => run?.cancel(reason))
      .then(() => this.underWay.delete(ended));
    this.underWay.add(ended);
    return call;
  }

  /** The nodes take the planner's tuning too. */
  override async ask<R extends Request>(request: R, options?: CallOptions): Promise<Answers[R['kind']]> {
    if (request.kind === 'retune') {
      const { joinMode, tuning } = request;
      await despiteLostNodes(this.transport, (job) =>
        job.onEachNode((node) => job.ask(node, { kind: 'retune', joinMode, tuning })),
      );
    }
    return super.ask(request, options);
  }

  /** Resolves once the calls that are under way now have ended. Undefined if there are none. */
  untilQuiet(): Promise<unknown> | undefined {
    return this.underWay.size > 0 ? Promise.all(this.underWay) : undefined;
  }
}
