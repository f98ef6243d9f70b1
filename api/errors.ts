export { type ErrorCode, QuoinError } from '../planner/errors.ts';
