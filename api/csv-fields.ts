// For the command, so that it prints CSV as `save` writes it. It is no part of the package's exports.
export { csvField, escapedCsvField } from '../formats/csv/fields.ts';
