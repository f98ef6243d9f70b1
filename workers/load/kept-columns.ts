// A column that one of a table's constraints or defaults involves outlasts a replace, with its type.

import { placesOf } from '../../core/columns.ts';
import { QuoinError, restate } from '../../core/errors.ts';
import { foldCase } from '../../core/names.ts';
import { columnsOfKey, columnsReadBy, type TableRules } from '../../core/table-rules.ts';
import { withColumnsAt } from '../../storage/column-choice.ts';
import type { TableVersion } from '../../storage/table-version.ts';

export const SHEDDING_ADVICE = 'Replacing a table keeps its constraints and defaults; drop it first to shed them.';

export function keptColumnsOf({ keys, checks, references, defaults }: TableRules): Set<string> {
  return new Set([
    ...keys.flatMap(columnsOfKey),
    ...checks.flatMap(({ condition }) => columnsReadBy(condition)),
    ...references.flatMap(({ columns }) => columns),
    ...defaults.map(({ column }) => column),
  ]);
}

/** The error of a replace, with a way out if it names a constraint or a kept column. */
export function withSheddingAdvice(error: unknown, rules: TableRules): unknown {
  if (!(error instanceof QuoinError) || error.message.endsWith(SHEDDING_ADVICE)) return error;
  const message = foldCase(error.message);
  const namesColumn = [...keptColumnsOf(rules)].some((name) => message.includes(`column "${foldCase(name)}"`));
  return error.constraint || namesColumn ? restate(error, `${error.message} ${SHEDDING_ADVICE}`) : error;
}

/** A new version's columns in the order that the source gave, with the others at their places in the replaced table. */
export function inSourceOrder(version: TableVersion, names: readonly string[], replaced: TableVersion): TableVersion {
  const loaded = new Set(version.columns.map(({ name }) => name));
  const order = [...new Set(names)];
  for (const [place, { name }] of replaced.columns.entries()) {
    if (loaded.has(name) && !order.includes(name)) order.splice(place, 0, name);
  }
  return withColumnsAt(version, placesOf(version.columns, order));
}
