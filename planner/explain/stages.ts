import type { Explanation, StageSummary } from '../../core/explanation.ts';
import type { ClusterStage } from '../distribute/stages.ts';
import { printable } from './text.ts';

export interface ExplainedStage {
  readonly stage: ClusterStage;
  /** Of its own operators. */
  readonly explanation: Explanation;
  readonly measured?: Required<Pick<StageSummary, 'actualRows' | 'bytesMoved' | 'elapsedMs'>>;
}

/** A cluster's plan: a line for each stage, and under it that stage's operators. */
export function explainStages(explained: readonly ExplainedStage[], nodeCount: number): Explanation {
  const stages = explained.map(
    ({ stage, explanation, measured }, id): StageSummary => ({
      id,
      nodes: stage.runsOnAllNodes ? nodeCount : 1,
      dependsOn: stage.inputs.map((input) => input.stage),
      ...(stage.exchange && { exchange: stage.exchange }),
      keys: stage.keyPlaces.map((place) => stage.query.outputs[place].name),
      root: explanation.root,
      ...measured,
    }),
  );
  const lines = stages.flatMap((stage) => [
    stageLine(stage),
    explained[stage.id].explanation.text.replace(/^/gm, '  '),
  ]);
  if (explained[0].measured) {
    lines.push(`In all, ${stages.reduce((sum, { bytesMoved = 0 }) => sum + bytesMoved, 0)} bytes moved`);
  }
  const { root, fragments } = explained[explained.length - 1].explanation;
  return { text: lines.join('\n'), root, fragments, stages };
}

function stageLine({ id, nodes, dependsOn, exchange, keys, actualRows, bytesMoved, elapsedMs }: StageSummary): string {
  const by = keys.length > 0 ? ` by ${printable(keys.join(', '))}` : '';
  const reads = dependsOn.length > 0 ? `, from ${dependsOn.join(', ')}` : '';
  const line = `Stage ${id} on ${nodes === 1 ? '1 node' : `${nodes} nodes`}: ${exchange ?? 'result'}${by}${reads}`;
  if (elapsedMs === undefined) return line;
  return `${line}  [${actualRows} rows, ${bytesMoved} bytes moved, ${elapsedMs.toFixed(2)} ms]`;
}
