import { QuoinError } from '../../core/errors.ts';
import { parseEscapedBytes, parseHex } from '../../core/types/parse-value.ts';
import { BYTEA, INTEGER, TEXT, UUID } from '../../core/types/sql-type.ts';
import { invalidText, quoteText } from '../../core/types/value-errors.ts';
import { hosted, NEVER_FAILS, scalar } from './define.ts';
import type { ScalarFunction } from './definition.ts';
import { MD5 } from './md5.ts';

// Functions of byte strings.

/** Loaded on first use, since it takes some milliseconds. */
const crypto = (): typeof import('node:crypto') => process.getBuiltinModule('node:crypto');

const randomUuid = hosted(() => parseHex(crypto().randomUUID().replaceAll('-', '')));

function unknownEncoding(name: string): QuoinError {
  return new QuoinError(
    'invalid_parameter_value',
    `The encoding ${quoteText(name)} is not known. Use 'hex', 'base64' or 'escape'.`,
  );
}

function encode(bytes: Uint8Array, encoding: string): string {
  const buffer = Buffer.from(bytes);
  switch (encoding.toLowerCase()) {
    case 'hex':
      return buffer.toString('hex');
    case 'base64':
      return buffer.toString('base64').replace(/.{75}[^=]/g, '$&\n');
    case 'escape':
      return buffer
        .toString('latin1')
        .replace(
          /[\0\x80-\xff\\]/g,
          (byte) => `\\${byte === '\\' ? byte : byte.charCodeAt(0).toString(8).padStart(3, '0')}`,
        );
    default:
      throw unknownEncoding(encoding);
  }
}

function decode(text: string, encoding: string): Uint8Array {
  switch (encoding.toLowerCase()) {
    case 'hex':
      return parseHex(text);
    case 'base64': {
      const digits = text.replace(/[ \t\n\r]/g, '');
      if (digits.length % 4 !== 0 || !/^[a-z\d+/]*={0,2}$/i.test(digits))
        throw invalidText(text, BYTEA, 'expected base64', 'invalid_parameter_value');
      return Buffer.from(digits, 'base64');
    }
    case 'escape':
      return parseEscapedBytes(text);
    default:
      throw unknownEncoding(encoding);
  }
}

function requireUtf8(encoding: string): void {
  if (/^utf-?8$/i.test(encoding)) return;
  throw new QuoinError('UNSUPPORTED', `The character set ${quoteText(encoding)} is not supported. Use 'UTF8'.`);
}

function convertTo(text: string, encoding: string): Uint8Array {
  requireUtf8(encoding);
  return Buffer.from(text);
}

function convertFrom(bytes: Uint8Array, encoding: string): string {
  requireUtf8(encoding);
  const text = Buffer.from(bytes).toString();
  if (bytes.includes(0) || !Buffer.from(text).equals(bytes))
    throw new QuoinError('character_not_in_repertoire', 'The bytes are not UTF-8 text.');
  return text;
}

function getByte(bytes: Uint8Array, index: bigint): bigint {
  if (index >= 0n && index < bytes.length) return BigInt(bytes[Number(index)]);
  throw new QuoinError(
    'array_subscript_error',
    `There is no byte number ${index} among ${bytes.length}. They count from 0.`,
  );
}

export const BINARY: readonly ScalarFunction[] = [
  scalar('md5', ['text'], TEXT, MD5, NEVER_FAILS),
  scalar('md5', ['bytea'], TEXT, MD5, NEVER_FAILS),
  ...['sha224', 'sha256', 'sha384', 'sha512'].map((name) => {
    const digest = hosted((bytes: Uint8Array) => crypto().hash(name, bytes, 'buffer'));
    return scalar(name, ['bytea'], BYTEA, digest, NEVER_FAILS);
  }),
  scalar('encode', ['bytea', 'text'], TEXT, hosted(encode)),
  scalar('decode', ['text', 'text'], BYTEA, hosted(decode)),
  scalar('convert_to', ['text', 'text'], BYTEA, hosted(convertTo)),
  scalar('convert_from', ['bytea', 'text'], TEXT, hosted(convertFrom)),
  scalar('get_byte', ['bytea', 'integer'], INTEGER, hosted(getByte)),
  ...['gen_random_uuid', 'uuidv4'].map((name) =>
    scalar(name, [], UUID, randomUuid, { volatile: true, canFail: false }),
  ),
];
