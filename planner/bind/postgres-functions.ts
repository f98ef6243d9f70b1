/** Families of PostgreSQL's functions, by how their names begin. */
const FAMILIES =
  /^(array_|jsonb?_|pg_|regexp_|regr_|ts_|xml|xpath|range_|enum_|inet_|txid_|has_\w+_privilege|current_|uuid|make_|justify_|to_|lo_|bit_)/;

const NAMES: ReadonlySet<string> = new Set(
  `abbrev acos acosd acosh age any_value area ascii asin asind asinh atan atan2 atan2d atand atanh box broadcast btrim
  cardinality casefold cbrt ceil ceiling center char_length character_length chr circle clock_timestamp col_description
  concat concat_ws convert convert_from convert_to corr cos cosd cosh cot cotd covar_pop covar_samp crc32 crc32c
  cume_dist currval date_add date_bin date_part date_subtract date_trunc daterange decode degrees dense_rank diameter
  div encode erf erfc every exp factorial family format format_type gamma gcd gen_random_uuid generate_subscripts
  get_bit get_byte height host hostmask initcap int4range int8range is_normalized isempty isfinite lastval lcm left
  lgamma line ln log log10 lower_inc lower_inf lpad lseg ltrim masklen md5 min_scale mod mode netmask network nextval
  normalize npoints num_nonnulls num_nulls numrange obj_description octet_length overlaps overlay parse_ident path
  percent_rank phraseto_tsquery pi plainto_tsquery point polygon pow querytree quote_ident quote_literal quote_nullable
  radians radius random random_normal repeat replace reverse right row_to_json rpad rtrim scale set_bit set_byte
  set_config setseed setval setweight sha224 sha256 sha384 sha512 sign similar_to_escape sin sind sinh split_part
  starts_with string_to_array string_to_table strip strpos substr tan tand tanh timeofday timezone translate trim_array
  trim_scale trunc tsrange tstzrange unicode_assigned unistr unnest upper_inc upper_inf version websearch_to_tsquery
  width width_bucket`.split(/\s+/),
);

/** Tells a function that Quoin lacks from a slip of the pen. */
export function isPostgresFunction(name: string): boolean {
  return NAMES.has(name) || FAMILIES.test(name);
}
