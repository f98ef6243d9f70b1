import { required } from '../../../core/errors.ts';
import type { Share } from '../../../planner/physical/operators.ts';
import { MIXER } from '../../values/byte-strings.ts';
import { hashOf, highHalf } from '../../values/compare.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { Run } from '../run.ts';
import { evaluateKeys } from '../stores/join-index.ts';

/** Keeps one share of the hash range. The hash is mixed again, or a share would fill only part of a directory. */
export function addShare(pipeline: PipelineBuilder, { of, keys }: Share): void {
  const share = (run: Run): { index: number; count: number } => required(run.shares.get(of), 'a share');
  pipeline.scan = undefined;
  pipeline.addFilter('share', (row) => {
    const { f, k } = row;
    const hash = hashOf(f, evaluateKeys(row, keys));
    return highHalf(hash.rotl(23).mul(MIXER))
      .remU(k.i32((run) => share(run).count))
      .eq(k.i32((run) => share(run).index));
  });
}
