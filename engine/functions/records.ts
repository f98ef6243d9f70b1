import { packArray } from '../../core/types/array.ts';
import { cellsOfRecord, packRecord } from '../../core/types/record-text.ts';
import { BYTEA, type RecordType, TEXT, TEXT_ARRAY } from '../../core/types/sql-type.ts';
import { hostedWithTypes, NEVER_FAILS, scalar } from './define.ts';
import type { ScalarFunction } from './definition.ts';
import { recordOrderKey } from './record-order.ts';

const row = hostedWithTypes(([isPresent, ...values], _, type) =>
  isPresent ? packRecord(values, type as RecordType) : null,
);
const cells = hostedWithTypes(([text], [type]) => packArray(cellsOfRecord(text as string, type as RecordType), TEXT));

/** `row` is NULL unless its first argument is true, and the binder gives it its type. `cells` gives the fields' texts. */
export const RECORD_FUNCTIONS: readonly ScalarFunction[] = [
  scalar('row', ['any'], TEXT, row, { variadic: true, strict: false, makesNulls: true, canFail: false }),
  scalar(
    'order_key',
    ['record'],
    BYTEA,
    hostedWithTypes(([text], [type]) => recordOrderKey(text as string, type as RecordType)),
    NEVER_FAILS,
  ),
  scalar('cells', ['record'], TEXT_ARRAY, cells, NEVER_FAILS),
];
