import { QuoinError } from '../../core/errors.ts';
import { type JsonFault, normalizeTexts } from '../../core/json/normalize.ts';
import { checkedJson } from '../../core/types/json-text.ts';
import { JSON_TYPE } from '../../core/types/sql-type.ts';
import { vectorOf } from '../../core/vectors/build.ts';
import { validityOfStrings } from '../../core/vectors/cut-strings.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { withWorkbench } from '../../core/vectors/workbench.ts';
import { reasonOf } from '../source-batch.ts';
import { ABSENT, type Cells, skipBlanks, TextFault } from './cells.ts';
import type { Conventions } from './conventions.ts';

/** Reads cells as JSONB. Those from Python may hold its bare `NaN` and `Infinity`. */
export function readJsonCells(cells: Cells, { trims }: Conventions): Vector {
  const texts = { ...(trims ? withoutBlankCells(cells) : cells), stride: 2 } as const;
  const documents = normalizeTexts(texts, textFaultOf, { allowsNotFinite: true });
  return { layout: 'bytes', ...documents, validity: withWorkbench((bench) => validityOfStrings(bench, texts)) };
}

/** Reads cells as JSON, which keeps their spelling. */
export function readJsonTextCells(cells: Cells, { trims }: Conventions): Vector {
  const { bytes, bounds, count } = trims ? withoutBlankCells(cells) : cells;
  const texts = Array.from({ length: count }, (_, row) => {
    const start = bounds[2 * row];
    try {
      return start === ABSENT ? null : checkedJson(bytes.toString('utf8', start, bounds[2 * row + 1]));
    } catch (error) {
      if (!(error instanceof QuoinError)) throw error;
      throw textFaultOf({ error, position: start });
    }
  });
  return vectorOf(texts, JSON_TYPE);
}

export function textFaultOf({ error, position }: Pick<JsonFault, 'error' | 'position'>): TextFault {
  return new TextFault(position, reasonOf(error), error.code === 'LIMIT' ? 'LIMIT' : 'INPUT');
}

function withoutBlankCells(cells: Cells): Cells {
  const bounds = cells.bounds.slice();
  for (let at = 0; at < bounds.length; at += 2) {
    if (bounds[at] !== ABSENT && skipBlanks(cells.bytes, bounds[at], bounds[at + 1]) === bounds[at + 1])
      bounds[at] = ABSENT;
  }
  return { ...cells, bounds };
}
