import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** Other people's test suites are not part of the repository. Those tests run where this folder has them. */
export const SUITES = fileURLToPath(new URL('../../../shared/conformance/', import.meta.url));

export const HAS_SUITES = existsSync(SUITES);

/** Further cases of the kind in `reports.json`, each modelled on a wrong result of another engine. */
export const SQL_CASES = fileURLToPath(new URL('../../../shared/cases/sql.json', import.meta.url));

/** Files of PostgreSQL's regression tests, from its `src/test/regress/sql`. */
export const POSTGRES_SUITE = fileURLToPath(new URL('../../../shared/postgres/', import.meta.url));
