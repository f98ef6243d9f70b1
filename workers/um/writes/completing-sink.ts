import { drawFrom } from '../../../core/table-rules.ts';
import { BIGINT, BOOLEAN } from '../../../core/types/sql-type.ts';
import { vectorOf } from '../../../core/vectors/build.ts';
import { valueAt } from '../../../core/vectors/read.ts';
import type { SurveyedBatch } from '../../../core/vectors/survey.ts';
import type { ByteStrings, Vector } from '../../../core/vectors/vector.ts';
import { isSameAsBefore } from '../../../engine/execution/result-reader.ts';
import type { Draw } from '../../../planner/write-plan.ts';
import type { RowSink } from '../statements/sinks.ts';

/** Fills in what the threads that make rows for a table leave out: dictionaries that they have sent, and drawn numbers. */
export class CompletingSink implements RowSink {
  private readonly dictionaries: ByteStrings[] = [];

  constructor(
    private readonly target: Pick<RowSink, 'rewind' | 'exchangesRows'> & {
      write(batch: SurveyedBatch): Promise<void> | void;
    },
    private readonly draws: readonly Draw[] = [],
    readonly storesRows: boolean = true,
  ) {}

  get exchangesRows(): boolean | undefined {
    return this.target.exchangesRows;
  }

  open(): void {}

  write({ rowCount, columns: vectors, surveys }: SurveyedBatch): Promise<void> | void {
    const columns = vectors.map((vector, index) => this.withDictionary(vector, index));
    for (const draw of this.draws) columns[draw.place] = withNumbers(columns, rowCount, draw);
    const isDrawn = (index: number): boolean => this.draws.some(({ place }) => place === index);
    return this.target.write({
      rowCount,
      columns,
      surveys: surveys?.map((survey, index) => (isDrawn(index) ? undefined : survey)),
    });
  }

  rewind(): boolean {
    return this.target.rewind();
  }

  /** Each thread sends a column's dictionary only once. Given the very same one, the writer looks no entry up again. */
  private withDictionary(vector: Vector, index: number): Vector {
    if (vector.layout !== 'dictionary') return vector;
    if (!isSameAsBefore(vector.dictionary)) this.dictionaries[index] = vector.dictionary;
    return { ...vector, dictionary: this.dictionaries[index] };
  }
}

function withNumbers(columns: readonly Vector[], rowCount: number, { column, sequence, place, flag }: Draw): Vector {
  const values = Array.from({ length: rowCount }, (_, row) =>
    flag === undefined || valueAt(columns[flag], BOOLEAN, row)
      ? drawFrom(sequence, column)
      : valueAt(columns[place], BIGINT, row),
  );
  return vectorOf(values, BIGINT);
}
