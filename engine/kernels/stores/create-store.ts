import { required } from '../../../core/errors.ts';
import type { Decisions } from '../../../core/variants.ts';
import { type Expr, exprKey } from '../../../planner/logical/expr.ts';
import type { Sink } from '../../../planner/physical/fragments.ts';
import { type Shape, shapeKey, unifyShapes, widestShape } from '../../values/shape.ts';
import type { CompiledCode } from '../compiled-code.ts';
import { MAX_ROWS, type PipelineBuilder } from '../pipeline-builder.ts';
import { SortedRows } from '../sorting/sorted-rows.ts';
import { WindowRows } from '../windows/window-rows.ts';
import { createAggregation } from './aggregation.ts';
import { HashMap } from './hash-map.ts';
import { RecursiveRows } from './recursive-rows.ts';
import { RowBuffer } from './row-buffer.ts';
import type { Feed, Store } from './store.ts';

export type StoredSink = Exclude<Sink, { kind: 'result' }>;

/** The ends of the pipelines that feed a sink. */
export interface Feeders {
  readonly ends: readonly PipelineBuilder[];
  /** How many times they will be compiled and run for one filling of the sink. */
  readonly passes: number;
  /** Other pipelines will feed it in a later pass, so it must admit any value. */
  readonly areNotAll: boolean;
}

/** Gives the same store for as long as it fits the rows, so that the code that reads it can be kept too. */
export function storeFor(sink: StoredSink, code: CompiledCode, feeders: Feeders): Store {
  return code.variantsFor<Feeders, Store>(sink).obtain(feeders, (decisions) => createStore(sink, feedOf(decisions)));
}

function createStore(sink: StoredSink, feed: Feed): Store {
  switch (sink.kind) {
    case 'hashJoin':
      return new HashMap(sink, feed);
    case 'aggregate':
      return createAggregation(sink, feed);
    case 'sort':
      return new SortedRows(sink, feed);
    case 'window':
      return new WindowRows(sink, feed);
    case 'recursion':
      return new RecursiveRows(sink);
    case 'limit':
    case 'materialize':
      return new RowBuffer(sink.columns, sink.columns.map(feed.shapeOf), {
        rowsBound: feed.rowsBound,
        ordered: true,
        slice: sink.kind === 'limit' ? sink.slice : undefined,
      });
  }
}

function feedOf(decisions: Decisions<Feeders>): Feed {
  const shapes = new Map<string, Shape>();
  const jobs = decisions.decide(({ ends, passes }) => ends.length * passes);
  return {
    jobs,
    rowsBound: decisions.decide(({ ends, passes }) =>
      passes > 1
        ? MAX_ROWS
        : Math.min(
            MAX_ROWS,
            ends.reduce((sum, end) => sum + end.rowsBound, 0),
          ),
    ),
    shapeOf: (expr) => {
      const key = exprKey(expr);
      if (!shapes.has(key)) {
        decisions.decide((feeders) => {
          const shape = { ...shapeAcross(feeders, expr) };
          if (!shapes.has(key)) shapes.set(key, shape);
          return shapeKey(shape);
        });
      }
      return required(shapes.get(key), 'a shape');
    },
    isSortedBy: (column) =>
      jobs === 1 && decisions.decide(({ ends }) => ends[0].scan?.columnOf(column)?.isSorted() === true),
    filterShare: () => decisions.decide(({ ends }) => ends[0].roughFilterShare()),
    uses: (path) => decisions.decide(({ ends }) => ends[0].uses(path)),
  };
}

function shapeAcross({ ends, areNotAll }: Feeders, expr: Expr): Shape {
  return areNotAll ? widestShape(expr.type) : unifyShapes(ends.map(({ columns }) => columns.shapeOf(expr)));
}
