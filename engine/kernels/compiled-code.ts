import { Variants } from '../../core/variants.ts';
import type { ScannedTable } from '../../planner/scanned-table.ts';
import type { Dictionary } from '../values/shape.ts';

/** All that has been generated for one plan. The prepared query owns it, so it lives exactly as long as the plan. */
export class CompiledCode {
  private readonly variants = new Map<object, Map<string, unknown>>();
  private readonly dictionaries = new Map<string, Dictionary>();

  /** The forms in which something has been built for a part of the plan, such as a fragment's kernels. */
  variantsFor<Circumstances, Built>(part: object, key = ''): Variants<Circumstances, Built> {
    const byKey = this.variants.get(part) ?? new Map<string, unknown>();
    const variants = byKey.get(key) ?? new Variants<Circumstances, Built>();
    this.variants.set(part, byKey.set(key, variants));
    return variants as Variants<Circumstances, Built>;
  }

  /** Two scans of a column get one object, and so can compare its codes. */
  dictionaryOf(table: ScannedTable, column: number, capacity: number): Dictionary {
    const id = `${column} ${capacity} ${table.id}`;
    const dictionary = this.dictionaries.get(id) ?? { id, table, column, capacity };
    this.dictionaries.set(id, dictionary);
    return dictionary;
  }
}
