import { describe } from 'vitest';
import { breadthTests } from './breadth.ts';
import { infinityTests } from './infinity.ts';
import { judgeByPostgres } from './judge.ts';
import { numberTests } from './numbers.ts';
import { textTests } from './text.ts';
import { timeTests } from './time.ts';
import { resolutionTests } from './time-resolution.ts';

// The suites share one file because PostgreSQL takes seconds to start.
const judge = judgeByPostgres();

describe('numbers', () => numberTests(judge));
describe('text', () => textTests(judge));
describe('time', () => timeTests(judge));
describe('infinite times', () => infinityTests(judge));
describe('the rest of the manual', () => breadthTests(judge));
describe('time at a resolution', () => resolutionTests(judge));
