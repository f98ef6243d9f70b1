import type { ColumnDefinition } from '../../../core/columns.ts';
import { unknownColumn } from '../../../core/columns.ts';
import { required } from '../../../core/errors.ts';
import { DEFAULT_COLLATION } from '../../../core/types/collation.ts';
import {
  INTEGER,
  isExactNumber,
  postgresTypeName,
  type SqlType,
  scaleOf,
  TEXT,
  type TypeKind,
} from '../../../core/types/sql-type.ts';
import { modifiersOf } from '../../../core/types/text-type.ts';
import type { Value } from '../../../core/types/value.ts';
import type { RelationKey, TableSource } from '../../catalog.ts';
import { unsupported } from '../../parse/tree.ts';
import type { Binder } from '../binder.ts';
import { describeView } from './view.ts';

// The tables of `information_schema`, whose rows are listed from the catalog for each run.

interface SchemaView {
  readonly columns: Readonly<Record<string, SqlType>>;
  readonly rows: (binder: Binder) => Value[][];
}

const TABLE_NAME = { table_catalog: TEXT, table_schema: TEXT, table_name: TEXT };

const VIEWS: ReadonlyMap<string, SchemaView> = new Map([
  ['tables', { columns: { ...TABLE_NAME, table_type: TEXT }, rows: listTables }],
  [
    'columns',
    {
      columns: {
        ...TABLE_NAME,
        column_name: TEXT,
        ordinal_position: INTEGER,
        column_default: TEXT,
        is_nullable: TEXT,
        data_type: TEXT,
        character_maximum_length: INTEGER,
        numeric_precision: INTEGER,
        numeric_scale: INTEGER,
        collation_name: TEXT,
      },
      rows: listColumns,
    },
  ],
]);

/** In bits, as the standard counts for binary types. */
const BINARY_PRECISIONS: Partial<Record<TypeKind, bigint>> = {
  smallint: 16n,
  integer: 32n,
  bigint: 64n,
  real: 24n,
  double: 53n,
};

/** Its rows are listed for each run, so no exact fact is known of them, and this is a guess at their number. */
const USUAL_ROWS = 100;

export function systemTable(name: string): TableSource {
  const view = VIEWS.get(name);
  if (!view) throw unsupported(`information_schema.${name}`, 'It has "tables" and "columns".');
  const columns = Object.entries(view.columns).map(([column, type]) => unknownColumn(column, type, 10));
  return { name, isSystem: true, rowCount: USUAL_ROWS, columns };
}

export function systemRows(name: string, binder: Binder): Value[][] {
  return required(VIEWS.get(name), 'a system table').rows(binder);
}

function qualified({ name, temporary }: RelationKey): Value[] {
  return ['quoin', temporary ? 'pg_temp' : 'public', name];
}

function listTables({ catalog }: Binder): Value[][] {
  return [
    ...catalog.tables.map((table) => [...qualified(table), table.temporary ? 'LOCAL TEMPORARY' : 'BASE TABLE']),
    ...catalog.views.map((view) => [...qualified(view), 'VIEW']),
  ];
}

function listColumns(binder: Binder): Value[][] {
  const views = binder.catalog.views.map((view) => {
    const outputs = describeView(view, binder);
    return {
      ...view,
      columns: outputs.map(({ name, column }) => ({ name, type: column.type, notNull: false })),
    };
  });
  return [...binder.catalog.tables, ...views].flatMap((relation) =>
    relation.columns.map((column, place) => [...qualified(relation), ...describeColumn(column, place)]),
  );
}

function describeColumn({ name, type, notNull }: ColumnDefinition, place: number): Value[] {
  const precision = type.kind === 'decimal' ? BigInt(type.precision) : (BINARY_PRECISIONS[type.kind] ?? null);
  const scale = isExactNumber(type) ? BigInt(scaleOf(type)) : null;
  const { length, collation = DEFAULT_COLLATION } = modifiersOf(type);
  const sizes = [length === undefined ? null : BigInt(length), precision, scale];
  const collationName = collation === DEFAULT_COLLATION ? null : collation;
  return [name, BigInt(place + 1), null, notNull ? 'NO' : 'YES', postgresTypeName(type), ...sizes, collationName];
}
