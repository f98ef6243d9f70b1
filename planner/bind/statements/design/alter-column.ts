// The actions of ALTER COLUMN that leave the column's values as they are.

import type { AlterTableCmd } from 'libpg-query';
import type { ColumnDefinition } from '../../../../core/columns.ts';
import { QuoinError } from '../../../../core/errors.ts';
import { readName } from '../../../../core/names.ts';
import { defaultRuleOf } from '../../../../core/table-rules.ts';
import { nodeAs, unwrap } from '../../../parse/tree.ts';
import { addIdentity, identityKindOf, setDefault } from './columns.ts';
import { readSequenceOptions, sequenceFor } from './sequences.ts';
import type { TableDesign } from './table-design.ts';

export function alterColumn({ subtype, name, def, missing_ok }: AlterTableCmd, design: TableDesign): void {
  const place = design.placeOf(readName(name));
  const column = design.columns[place];
  const rule = defaultRuleOf(design.rules, column.name);
  const identity = rule && 'sequence' in rule && rule.identity ? rule : undefined;
  if (identity && (subtype === 'AT_DropNotNull' || subtype === 'AT_ColumnDefault')) {
    throw new QuoinError('SYNTAX', `"${column.name}" is an identity column. Use DROP IDENTITY first.`);
  }
  switch (subtype) {
    case 'AT_SetNotNull':
      design.declare(readName(name), { notNull: true });
      return;
    case 'AT_DropNotNull':
      if (design.rules.keys.some(({ kind, parts }) => kind === 'primary' && parts.includes(column.name))) {
        throw new QuoinError(
          'invalid_table_definition',
          `"${column.name}" is in the primary key, so it cannot be NULL.`,
        );
      }
      design.columns[place] = { ...column, notNull: false };
      return;
    case 'AT_ColumnDefault':
      if (def) design.declare(readName(name));
      setDefault(column, def, design);
      return;
    case 'AT_AddIdentity':
      if (rule || !column.notNull)
        throw notReady(column, 'must be NOT NULL and have no default to become an identity column');
      design.declare(readName(name));
      addIdentity(column, unwrap(def, 'Constraint'), design);
      return;
    case 'AT_DropIdentity':
      if (identity) design.setDefault(column.name, undefined);
      else if (!missing_ok) throw notReady(column, 'is not an identity column');
      return;
  }

  // With no ALTER SEQUENCE, this is also the way to restart a serial column.
  if (!rule || !('sequence' in rule)) throw notReady(column, 'is not an identity column');
  const options = readSequenceOptions(unwrap(def, 'List').items);
  const letter = nodeAs(options.get('generated'), 'Integer')?.ival;
  if (letter && !identity) throw notReady(column, 'is not an identity column');
  design.setDefault(column.name, {
    ...rule,
    sequence: letter && options.size === 1 ? rule.sequence : sequenceFor(column, options, rule.sequence),
    identity: letter ? identityKindOf(String.fromCharCode(letter)) : rule.identity,
  });
}

function notReady({ name }: ColumnDefinition, fault: string): QuoinError {
  return new QuoinError('object_not_in_prerequisite_state', `The column "${name}" ${fault}.`);
}
