/** SQLSTATE, the five characters by which PostgreSQL and its clients tell one fault from another. */

/** Quoin's error codes, each with the state that an error has if it names no closer condition. */
export const GENERAL_STATES = {
  SYNTAX: '42601',
  NAME: '42704',
  TYPE: '42804',
  UNSUPPORTED: '0A000',
  DATA: '22000',
  INPUT: '22023',
  LIMIT: '54000',
  OUT_OF_MEMORY: '53200',
  CANCELLED: '57014',
  TIMEOUT: '57014',
  BUSY: '53000',
  READ_ONLY: '25006',
  WORKER_LOST: '58000',
  CLOSED: '08003',
  INTERNAL: 'XX000',
} as const;

/** Faults under PostgreSQL's names for them, each with Quoin's code and its state. */
export const CONDITIONS = {
  cardinality_violation: ['DATA', '21000'],
  string_data_right_truncation: ['DATA', '22001'],
  numeric_value_out_of_range: ['DATA', '22003'],
  null_value_not_allowed: ['DATA', '22004'],
  invalid_datetime_format: ['DATA', '22007'],
  datetime_field_overflow: ['DATA', '22008'],
  invalid_time_zone_displacement_value: ['DATA', '22009'],
  substring_error: ['DATA', '22011'],
  division_by_zero: ['DATA', '22012'],
  invalid_preceding_or_following_size: ['DATA', '22013'],
  invalid_argument_for_ntile_function: ['DATA', '22014'],
  interval_field_overflow: ['DATA', '22015'],
  invalid_argument_for_nth_value_function: ['DATA', '22016'],
  invalid_regular_expression: ['DATA', '2201B'],
  invalid_argument_for_logarithm: ['DATA', '2201E'],
  invalid_argument_for_power_function: ['DATA', '2201F'],
  invalid_argument_for_width_bucket_function: ['DATA', '2201G'],
  invalid_row_count_in_limit_clause: ['DATA', '2201W'],
  invalid_row_count_in_result_offset_clause: ['DATA', '2201X'],
  character_not_in_repertoire: ['DATA', '22021'],
  invalid_parameter_value: ['DATA', '22023'],
  invalid_escape_sequence: ['DATA', '22025'],
  array_subscript_error: ['DATA', '2202E'],
  invalid_tablesample_argument: ['DATA', '2202H'],
  invalid_text_representation: ['DATA', '22P02'],
  untranslatable_character: ['DATA', '22P05'],
  not_null_violation: ['DATA', '23502'],
  grouping_error: ['SYNTAX', '42803'],
  wrong_object_type: ['SYNTAX', '42809'],
  invalid_column_reference: ['SYNTAX', '42P10'],
  invalid_recursion: ['SYNTAX', '42P19'],
  windowing_error: ['SYNTAX', '42P20'],
  dependent_objects_still_exist: ['NAME', '2BP01'],
  invalid_schema_name: ['NAME', '3F000'],
  duplicate_column: ['NAME', '42701'],
  ambiguous_column: ['NAME', '42702'],
  undefined_column: ['NAME', '42703'],
  duplicate_alias: ['NAME', '42712'],
  undefined_function: ['NAME', '42883'],
  undefined_table: ['NAME', '42P01'],
  duplicate_table: ['NAME', '42P07'],
  ambiguous_alias: ['NAME', '42P09'],
  invalid_object_definition: ['NAME', '42P17'],
  cannot_coerce: ['TYPE', '42846'],
  invalid_table_definition: ['TYPE', '42P16'],
} as const satisfies Record<string, readonly [keyof typeof GENERAL_STATES, string]>;

export type Condition = keyof typeof CONDITIONS;

export function isCondition(kind: string): kind is Condition {
  return Object.hasOwn(CONDITIONS, kind);
}
