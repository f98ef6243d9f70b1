/** Families of PostgreSQL's functions, by how their names begin. */
const FAMILIES =
  /^(array_|jsonb?_|pg_|regexp_|regr_|ts_|xml|xpath|range_|enum_|inet_|txid_|has_\w+_privilege|current_|uuid|make_|justify_|to_|lo_|bit_)/;

const NAMES: ReadonlySet<string> = new Set(
  `abbrev area box broadcast center circle col_description currval daterange diameter family format_type
  generate_subscripts hashtext height host hostmask int4range int8range isempty lastval line lower_inc lower_inf
  lseg masklen netmask network nextval npoints numrange obj_description parse_ident path phraseto_tsquery
  plainto_tsquery point polygon querytree radius set_config setseed setval setweight strip timeofday
  trim_array tsrange tstzrange upper_inc upper_inf version websearch_to_tsquery width`.split(/\s+/),
);

/** Tells a function that Quoin lacks from a slip of the pen. */
export function isPostgresFunction(name: string): boolean {
  return NAMES.has(name) || FAMILIES.test(name);
}
