// Everything that a query may be made of. What is not written here is refused, so a newer parser cannot widen it.

const words = (text: string) => new Set(text.trim().split(/\s+/));

/** The parse tree's node kinds, each with the fields that it may have. */
export const NODES = new Map(
  Object.entries({
    SelectStmt: `distinctClause targetList fromClause whereClause groupClause groupDistinct havingClause windowClause
      valuesLists sortClause limitOffset limitCount limitOption withClause op all larg rarg`,
    WithClause: 'ctes recursive',
    CommonTableExpr: 'ctename aliascolnames ctematerialized ctequery',
    ResTarget: 'name val',
    SortBy: 'node sortby_dir sortby_nulls',
    GroupingSet: 'kind content',
    GroupingFunc: 'args',
    WindowDef: 'name refname partitionClause orderClause frameOptions startOffset endOffset',
    RangeVar: 'schemaname relname inh relpersistence alias',
    RangeSubselect: 'lateral subquery alias',
    RangeFunction: 'lateral ordinality functions alias',
    JoinExpr: 'jointype isNatural larg rarg usingClause join_using_alias quals alias',
    Alias: 'aliasname colnames',
    ColumnRef: 'fields',
    A_Star: '',
    A_Const: 'ival fval boolval sval bsval isnull',
    A_Expr: 'kind name lexpr rexpr rexpr_list_start rexpr_list_end',
    A_ArrayExpr: 'elements list_start list_end',
    A_Indirection: 'arg indirection',
    A_Indices: 'is_slice lidx uidx',
    BoolExpr: 'boolop args',
    BooleanTest: 'arg booltesttype',
    NullTest: 'arg nulltesttype',
    CaseExpr: 'arg args defresult',
    CaseWhen: 'expr result',
    CoalesceExpr: 'args',
    MinMaxExpr: 'op args',
    RowExpr: 'args row_format',
    SubLink: 'subLinkType testexpr operName subselect',
    FuncCall: 'funcname args agg_order agg_filter over agg_within_group agg_star agg_distinct funcformat',
    NamedArgExpr: 'arg name argnumber',
    SQLValueFunction: 'op typmod',
    TypeCast: 'arg typeName',
    TypeName: 'names typmods typemod arrayBounds',
    CollateClause: 'arg collname',
    List: 'items',
    String: 'sval',
    Integer: 'ival',
  }).map(([kind, fields]) => [kind, words(`location ${fields}`)]),
);

/** Fields that hold a node without naming its kind. */
export const IMPLIED_KINDS: Record<string, string> = {
  'SelectStmt.larg': 'SelectStmt',
  'SelectStmt.rarg': 'SelectStmt',
  'SelectStmt.withClause': 'WithClause',
  'RangeVar.alias': 'Alias',
  'RangeSubselect.alias': 'Alias',
  'RangeFunction.alias': 'Alias',
  'JoinExpr.alias': 'Alias',
  'JoinExpr.join_using_alias': 'Alias',
  'FuncCall.over': 'WindowDef',
  'TypeCast.typeName': 'TypeName',
};

/** None of these reads a table, a file, a setting or the catalog by name, runs text as SQL, or changes anything. */
export const FUNCTIONS = words(`
  count sum avg min max bool_and bool_or every any_value array_agg string_agg mode percentile_cont percentile_disc
  stddev stddev_pop stddev_samp variance var_pop var_samp corr covar_pop covar_samp regr_slope regr_intercept regr_r2

  row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value

  abs ceil ceiling floor round trunc sign mod div power pow sqrt cbrt exp ln log log10 pi random width_bucket
  sin cos tan asin acos atan atan2 radians degrees trim_scale num_nulls num_nonnulls

  length char_length character_length octet_length lower upper initcap btrim ltrim rtrim lpad rpad left right
  substr substring position strpos overlay replace translate reverse split_part starts_with concat concat_ws format
  ascii chr md5 to_char to_number like_escape similar_to_escape regexp_count regexp_like regexp_match regexp_matches
  regexp_replace regexp_substr regexp_split_to_array regexp_split_to_table string_to_array

  now age date date_bin date_part date_trunc extract isfinite overlaps timezone to_date to_timestamp
  make_date make_time make_timestamp make_timestamptz make_interval justify_days justify_hours justify_interval

  generate_series unnest cardinality array_length array_lower array_upper array_position array_append array_prepend
  array_cat array_remove array_to_string

  to_json to_jsonb row_to_json array_to_json json_agg jsonb_agg json_object_agg jsonb_object_agg
  json_build_object jsonb_build_object json_build_array jsonb_build_array json_typeof jsonb_typeof
  json_array_length jsonb_array_length json_array_elements jsonb_array_elements json_array_elements_text
  jsonb_array_elements_text json_each jsonb_each json_each_text jsonb_each_text json_object_keys jsonb_object_keys
  json_extract_path jsonb_extract_path json_extract_path_text jsonb_extract_path_text
`);

/** The parser turns LIKE and ILIKE into the `~~` family, and gives each BETWEEN its words as a name. */
export const OPERATORS = new Set([
  ...words('= <> < > <= >= + - * / % ^ || & | ~ ~* !~ !~* ~~ ~~* !~~ !~~* -> ->> #> #>> @> <@ && ? ?| ?&'),
  ...['BETWEEN', 'NOT BETWEEN', 'BETWEEN SYMMETRIC', 'NOT BETWEEN SYMMETRIC'],
]);

/** No `regclass` or its kin, which look names up in the catalog, and no table's row type. */
export const TYPES = words(`
  bool int2 int4 int8 numeric float4 float8 text varchar bpchar uuid json jsonb
  date time timetz timestamp timestamptz interval
`);

/** CURRENT_DATE and the like, but not CURRENT_USER or CURRENT_SCHEMA. */
export const VALUE_FUNCTIONS = /^SVFOP_(CURRENT_DATE|(CURRENT_|LOCAL)TIME(STAMP)?(_N)?)$/;
