import { type JsonFault, normalizeTexts } from '../../core/json/normalize.ts';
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

export function textFaultOf({ error, position }: JsonFault): TextFault {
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
