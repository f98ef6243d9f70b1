/** Families of PostgreSQL's functions, by how their names begin. */
const FAMILIES =
  /^(array_|jsonb?_|pg_|regexp_|regr_|ts_|xml|xpath|range_|enum_|inet_|txid_|has_\w+_privilege|current_|uuid|make_|justify_|to_|lo_|bit_)/;

const NAMES: ReadonlySet<string> = new Set(
  `abbrev acosd area asind atan2d atand box broadcast casefold center circle col_description convert cosd cotd crc32
  crc32c currval daterange diameter erf erfc family format_type gamma generate_subscripts get_bit hashtext height host
  hostmask int4range int8range is_normalized isempty lastval lgamma line lower_inc lower_inf lseg masklen min_scale
  netmask network nextval npoints numrange obj_description parse_ident path phraseto_tsquery plainto_tsquery point
  polygon querytree quote_ident radius random_normal scale set_bit set_byte set_config setseed setval
  setweight sind strip tand timeofday trim_array trim_scale tsrange tstzrange unicode_assigned unistr upper_inc
  upper_inf version websearch_to_tsquery width`.split(/\s+/),
);

/** Tells a function that Quoin lacks from a slip of the pen. */
export function isPostgresFunction(name: string): boolean {
  return NAMES.has(name) || FAMILIES.test(name);
}
