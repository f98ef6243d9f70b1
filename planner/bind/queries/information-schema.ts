import type { ColumnDefinition } from '../../../core/columns.ts';
import { unknownColumn } from '../../../core/columns.ts';
import { required } from '../../../core/errors.ts';
import type { KeyRule, ReferenceRule } from '../../../core/table-rules.ts';
import { columnsOfKey, constraintsOf, defaultRuleOf, isKeyOn, NO_RULES, sqlOf } from '../../../core/table-rules.ts';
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
import type { Catalog, RelationKey, StoredTable, TableSource } from '../../catalog.ts';
import { unsupported } from '../../parse/tree.ts';
import { tableIn, tablesOf, viewsOf } from '../../relations.ts';
import type { Binder } from '../binder.ts';
import { describeView } from './view.ts';

// The tables of `information_schema`, whose rows are listed from the catalog for each run.

interface SchemaView {
  readonly columns: Readonly<Record<string, SqlType>>;
  readonly rows: (binder: Binder) => Value[][];
}

const TABLE_NAME = { table_catalog: TEXT, table_schema: TEXT, table_name: TEXT };
const CONSTRAINT_NAME = { constraint_catalog: TEXT, constraint_schema: TEXT, constraint_name: TEXT };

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
        udt_name: TEXT,
        is_identity: TEXT,
        identity_generation: TEXT,
      },
      rows: listColumns,
    },
  ],
  [
    'table_constraints',
    {
      columns: { ...CONSTRAINT_NAME, ...TABLE_NAME, constraint_type: TEXT, initially_deferred: TEXT },
      rows: listConstraints,
    },
  ],
  [
    'key_column_usage',
    {
      columns: {
        ...CONSTRAINT_NAME,
        ...TABLE_NAME,
        column_name: TEXT,
        ordinal_position: INTEGER,
        position_in_unique_constraint: INTEGER,
      },
      rows: listKeyColumns,
    },
  ],
  [
    'referential_constraints',
    {
      columns: {
        ...CONSTRAINT_NAME,
        unique_constraint_catalog: TEXT,
        unique_constraint_schema: TEXT,
        unique_constraint_name: TEXT,
        match_option: TEXT,
        update_rule: TEXT,
        delete_rule: TEXT,
      },
      rows: listReferences,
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

/** Where PostgreSQL's catalog has another name than the kind's. */
const INTERNAL_NAMES: Partial<Record<TypeKind, string>> = {
  null: 'text',
  boolean: 'bool',
  smallint: 'int2',
  integer: 'int4',
  bigint: 'int8',
  decimal: 'numeric',
  real: 'float4',
  double: 'float8',
};

function internalNameOf(type: SqlType): string {
  if (type.kind === 'array') return `_${internalNameOf(type.item)}`;
  if ('form' in type && type.form) return type.form === 'char' ? 'bpchar' : 'varchar';
  return INTERNAL_NAMES[type.kind] ?? type.kind;
}

/** Its rows are listed for each run, so no exact fact is known of them, and this is a guess at their number. */
const USUAL_ROWS = 100;

export function systemTable(name: string): TableSource {
  const view = VIEWS.get(name);
  if (!view) throw unsupported(`information_schema.${name}`, `It has ${[...VIEWS.keys()].join(', ')}.`);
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
    ...tablesOf(catalog).map((table) => [...qualified(table), table.temporary ? 'LOCAL TEMPORARY' : 'BASE TABLE']),
    ...viewsOf(catalog).map((view) => [...qualified(view), 'VIEW']),
  ];
}

function listColumns(binder: Binder): Value[][] {
  const views = viewsOf(binder.catalog).map((view) => {
    const outputs = describeView(view, binder);
    return {
      ...view,
      rules: NO_RULES,
      columns: outputs.map(({ name, column }) => ({ name, type: column.type, notNull: false })),
    };
  });
  return [...tablesOf(binder.catalog), ...views].flatMap((relation) =>
    relation.columns.map((column, place) => [...qualified(relation), ...describeColumn(column, place, relation)]),
  );
}

function describeColumn(
  { name, type, notNull }: ColumnDefinition,
  place: number,
  { name: table, rules }: Pick<StoredTable, 'name' | 'rules'>,
): Value[] {
  const precision = type.kind === 'decimal' ? BigInt(type.precision) : (BINARY_PRECISIONS[type.kind] ?? null);
  const scale = isExactNumber(type) ? BigInt(scaleOf(type)) : null;
  const { length, collation = DEFAULT_COLLATION } = modifiersOf(type);
  const sizes = [length === undefined ? null : BigInt(length), precision, scale];
  const collationName = collation === DEFAULT_COLLATION ? null : collation;
  const rule = defaultRuleOf(rules, name);
  const identity = rule && 'sequence' in rule ? rule.identity : undefined;
  const serial = rule && !identity ? `nextval('${table}_${name}_seq'::regclass)` : null;
  return [
    ...[name, BigInt(place + 1), rule && 'expression' in rule ? sqlOf(rule.expression) : serial],
    ...[notNull ? 'NO' : 'YES', type.kind === 'array' ? 'ARRAY' : postgresTypeName(type), ...sizes, collationName],
    ...[internalNameOf(type), identity ? 'YES' : 'NO', identity?.toUpperCase() ?? null],
  ];
}

function constraintName({ temporary }: RelationKey, { name }: { readonly name: string }): Value[] {
  return qualified({ name, temporary });
}

function listConstraints({ catalog }: Binder): Value[][] {
  return tablesOf(catalog).flatMap((table) =>
    constraintsOf(table.rules).map((rule) => {
      const keyType = 'kind' in rule && (rule.kind === 'primary' ? 'PRIMARY KEY' : 'UNIQUE');
      const type = keyType || ('parent' in rule ? 'FOREIGN KEY' : 'CHECK');
      const isDeferred = 'parent' in rule && rule.isDeferred;
      return [...constraintName(table, rule), ...qualified(table), type, isDeferred ? 'YES' : 'NO'];
    }),
  );
}

function listKeyColumns({ catalog }: Binder): Value[][] {
  return tablesOf(catalog).flatMap((table) =>
    constraintsOf(table.rules).flatMap((rule) => {
      const columns = 'parts' in rule ? columnsOfKey(rule) : 'parent' in rule ? rule.columns : [];
      const placeInKey = (part: number): Value => {
        const key = 'parent' in rule && keyReferredTo(catalog, rule);
        return key ? BigInt(key.parts.indexOf(rule.parentColumns[part]) + 1) : null;
      };
      const names = [...constraintName(table, rule), ...qualified(table)];
      return columns.map((column, part) => [...names, column, BigInt(part + 1), placeInKey(part)]);
    }),
  );
}

function listReferences({ catalog }: Binder): Value[][] {
  return tablesOf(catalog).flatMap((table) =>
    table.rules.references.map((rule) => {
      const key = keyReferredTo(catalog, rule);
      return [
        ...constraintName(table, rule),
        ...(key && key.kind !== 'index' ? constraintName(rule.parent, key) : [null, null, null]),
        ...[rule.matchesFully ? 'FULL' : 'NONE', rule.onUpdate.toUpperCase(), rule.onDelete.toUpperCase()],
      ];
    }),
  );
}

function keyReferredTo(catalog: Catalog, { parent, parentColumns }: ReferenceRule): KeyRule | undefined {
  return tableIn(catalog, parent)?.rules.keys.find((key) => isKeyOn(key, parentColumns));
}
