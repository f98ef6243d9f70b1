// How types, rules and views are written in a manifest.

import type {
  CheckRule,
  DefaultRule,
  KeyRule,
  ReferenceAction,
  ReferenceRule,
  Sequence,
  TableRules,
} from '../../core/table-rules.ts';
import type { SqlType, TextType, TimeResolution, TypeKind } from '../../core/types/sql-type.ts';
import { BIG, FLAG, type Form, list, optional, record, TEXT, tag, textOr, WHOLE } from './forms.ts';

const NAMES = list(TEXT);

const RESOLUTION = record<TimeResolution>({
  digits: ['digits', WHOLE],
  lastField: [
    'last_field',
    tag('interval field', {
      year: 'year',
      month: 'month',
      day: 'day',
      hour: 'hour',
      minute: 'minute',
      second: 'second',
    }),
  ],
  startsWithMinutes: ['starts_with_minutes', optional(FLAG)],
});

const TYPE_NAME = tag<TypeKind>('type', {
  null: 'null',
  boolean: 'boolean',
  smallint: 'smallint',
  integer: 'integer',
  bigint: 'bigint',
  decimal: 'decimal',
  numeric: 'numeric',
  real: 'real',
  double: 'double',
  text: 'text',
  bytea: 'bytea',
  uuid: 'uuid',
  json: 'json',
  record: 'record',
  jsonb: 'jsonb',
  jsonpath: 'jsonpath',
  date: 'date',
  time: 'time',
  timestamp: 'timestamp',
  timestamptz: 'timestamptz',
  interval: 'interval',
  array: 'array',
});

export const TYPE: Form<SqlType> = record<SqlType | TextType>({
  kind: ['name', TYPE_NAME],
  item: ['item', optional({ write: (item) => TYPE.write(item), read: (json) => TYPE.read(json) })],
  precision: ['precision', optional(WHOLE)],
  scale: ['scale', optional(WHOLE)],
  resolution: ['resolution', optional(RESOLUTION)],
  form: ['form', optional(tag('form of text', { varchar: 'varchar', char: 'char' }))],
  length: ['length', optional(WHOLE)],
  collation: ['collation', optional(TEXT)],
  isExplicit: 'not stored',
  scales: 'not stored',
  fields: 'not stored',
});

const EXPRESSION = list(textOr(record<{ readonly column: string }>({ column: ['column', TEXT] })));

const KEY = record<KeyRule>({
  name: ['name', TEXT],
  kind: ['kind', tag('kind of key', { primary: 'primary', unique: 'unique', index: 'index' })],
  parts: ['parts', list(textOr(EXPRESSION))],
  where: ['where', optional(EXPRESSION)],
  nullsAreEqual: ['nulls_are_equal', optional(FLAG)],
});

const CHECK = record<CheckRule>({ name: ['name', TEXT], condition: ['condition', EXPRESSION] });

const ACTION = tag<ReferenceAction>('action', {
  'no action': 'no action',
  restrict: 'restrict',
  cascade: 'cascade',
  'set null': 'set null',
  'set default': 'set default',
});

const REFERENCE = record<ReferenceRule>({
  name: ['name', TEXT],
  columns: ['columns', NAMES],
  parent: ['parent', record<ReferenceRule['parent']>({ name: ['name', TEXT], temporary: 'not stored' })],
  parentColumns: ['parent_columns', NAMES],
  onUpdate: ['on_update', ACTION],
  onDelete: ['on_delete', ACTION],
  setOnDelete: ['set_on_delete', optional(NAMES)],
  matchesFully: ['matches_fully', optional(FLAG)],
  isDeferred: ['deferred', optional(FLAG)],
});

const SEQUENCE = record<Sequence>({
  start: ['start', BIG],
  step: ['step', BIG],
  min: ['min', BIG],
  max: ['max', BIG],
  cycles: ['cycles', FLAG],
  next: ['next', BIG],
});

const DEFAULT = record<DefaultRule>({
  column: ['column', TEXT],
  expression: ['expression', optional(EXPRESSION)],
  sequence: ['sequence', optional(SEQUENCE)],
  identity: ['identity', optional(tag('kind of identity', { always: 'always', 'by default': 'by default' }))],
});

const INDEX = record<TableRules['indexes'][number]>({ name: ['name', TEXT], columns: ['columns', NAMES] });

export const RULES = record<TableRules>({
  keys: ['keys', list(KEY)],
  checks: ['checks', list(CHECK)],
  references: ['references', list(REFERENCE)],
  defaults: ['defaults', list(DEFAULT)],
  indexes: ['indexes', list(INDEX)],
});

/** The planner's `ViewFacts`, of a view that is not temporary. */
export interface LastingView {
  readonly name: string;
  readonly sql: string;
  readonly columnNames: readonly string[];
  readonly sources: readonly ViewSource[];
}

interface ViewSource {
  readonly writtenName: string;
  readonly writtenColumns: readonly string[];
  readonly home: SourcePlace;
  readonly moved?: SourcePlace;
}

interface SourcePlace {
  readonly name: string;
  readonly temporary: boolean;
  readonly columns: readonly string[];
}

const PLACE = record<SourcePlace>({
  name: ['name', TEXT],
  temporary: ['temporary', FLAG],
  columns: ['columns', NAMES],
});

const SOURCE = record<ViewSource>({
  writtenName: ['written_name', TEXT],
  writtenColumns: ['written_columns', NAMES],
  home: ['home', PLACE],
  moved: ['moved', optional(PLACE)],
});

export const VIEW = record<LastingView>({
  name: ['name', TEXT],
  sql: ['sql', TEXT],
  columnNames: ['columns', NAMES],
  sources: ['sources', list(SOURCE)],
});
