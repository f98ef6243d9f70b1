import type { ClusterRequest } from '../../cluster-protocol.ts';
import type { CallContext } from '../call-context.ts';
import { publishTable } from './publish-table.ts';
import { runStage } from './run-stage.ts';
import { dealShare, describeShare, dropShares, storeShare } from './shares.ts';

export function answerForCluster(context: CallContext, request: ClusterRequest): Promise<unknown> {
  switch (request.kind) {
    case 'runStage':
      return runStage(context, request);
    case 'dealShare':
      return dealShare(context, request);
    case 'storeShare':
      return storeShare(context, request);
    case 'describeShare':
      return describeShare(context, request.id);
    case 'dropShares':
      return dropShares(context, request.ids);
    case 'publishTable':
      return publishTable(context, request);
  }
}
