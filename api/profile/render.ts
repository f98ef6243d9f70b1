import { QuoinError } from '../../core/errors.ts';
import type { Explanation } from '../../core/explanation.ts';
import { checkOptions, describe, type Rules } from '../options.ts';

/**
 * Options of `renderProfile`.
 *
 * @example
 * await renderProfile(explanation, { title: 'Monthly report', sql: text });
 */
export interface ProfileOptions {
  readonly title?: string;
  /** The query's text, to show with its plan. */
  readonly sql?: string;
}

const TEXT_RULE = ['text', (value: unknown): boolean => typeof value === 'string'] as const;
const PROFILE_RULES: Rules<ProfileOptions> = { title: TEXT_RULE, sql: TEXT_RULE };

/**
 * Draws a plan as one HTML page that loads nothing and runs no script. An analyzed plan also gets its actual rows and
 * a timeline.
 *
 * @example
 * const explanation = await db.explain(text, [], { analyze: true });
 * await writeFile('profile.html', await renderProfile(explanation, { sql: text }));
 */
export async function renderProfile(explanation: Explanation, options?: ProfileOptions): Promise<string> {
  if (!explanation?.root || !explanation.fragments) {
    throw new QuoinError(
      'INPUT',
      `renderProfile takes the awaited result of db.explain, not ${describe(explanation)}.`,
    );
  }
  const checked = checkOptions(options, PROFILE_RULES);
  return (await import('./page.ts')).drawPage(explanation, checked);
}
