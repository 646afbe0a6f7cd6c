#include "server/postgres/catalog/definitions.h"

#include "absl/strings/str_split.h"
#include "planner/binder/scope.h"
#include "server/postgres/wire_types.h"
#include "types/strings.h"

namespace freshet {
namespace {

struct Definition {
  const char* name;
  int64_t oid;
  const char* columns;  // Each is a name and a type of pg_type, with `?` if it may be NULL.
};

constexpr Definition kTables[] = {
    {"pg_class", 1259,
     "oid oid, relname name, relnamespace oid, reltype oid, reloftype oid, relowner oid, "
     "relam oid, relfilenode oid, reltablespace oid, relpages int4, reltuples float4, "
     "relallvisible int4, reltoastrelid oid, relhasindex bool, relisshared bool, "
     "relpersistence char, relkind char, relnatts int2, relchecks int2, relhasrules bool, "
     "relhastriggers bool, relhassubclass bool, relrowsecurity bool, relforcerowsecurity bool, "
     "relispopulated bool, relreplident char, relispartition bool, relrewrite oid, "
     "relfrozenxid oid, relminmxid oid, relacl _text?, reloptions _text?, relpartbound text?"},
    {"pg_attribute", 1249,
     "attrelid oid, attname name, atttypid oid, attstattarget int4, attlen int2, attnum int2, "
     "attndims int4, attcacheoff int4, atttypmod int4, attbyval bool, attalign char, "
     "attstorage char, attcompression char, attnotnull bool, atthasdef bool, atthasmissing bool, "
     "attidentity char, attgenerated char, attisdropped bool, attislocal bool, attinhcount int4, "
     "attcollation oid, attacl _text?, attoptions _text?, attfdwoptions _text?, "
     "attmissingval _text?"},
    {"pg_attrdef", 2604, "oid oid, adrelid oid, adnum int2, adbin text"},
    {"pg_type", 1247,
     "oid oid, typname name, typnamespace oid, typowner oid, typlen int2, typbyval bool, "
     "typtype char, typcategory char, typispreferred bool, typisdefined bool, typdelim char, "
     "typrelid oid, typsubscript regproc, typelem oid, typarray oid, typinput regproc, "
     "typoutput regproc, typreceive regproc, typsend regproc, typmodin regproc, "
     "typmodout regproc, typanalyze regproc, typalign char, typstorage char, typnotnull bool, "
     "typbasetype oid, typtypmod int4, typndims int4, typcollation oid, typdefaultbin text?, "
     "typdefault text?, typacl _text?"},
    {"pg_proc", 1255,
     "oid oid, proname name, pronamespace oid, proowner oid, prolang oid, procost float4, "
     "prorows float4, provariadic oid, prosupport regproc, prokind char, prosecdef bool, "
     "proleakproof bool, proisstrict bool, proretset bool, provolatile char, proparallel char, "
     "pronargs int2, pronargdefaults int2, prorettype oid, proargtypes oidvector, "
     "proallargtypes _oid?, proargmodes _char?, proargnames _text?, proargdefaults text?, "
     "protrftypes _oid?, prosrc text, probin text?, prosqlbody text?, proconfig _text?, "
     "proacl _text?"},
    {"pg_index", 2610,
     "indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool, "
     "indnullsnotdistinct bool, indisprimary bool, indisexclusion bool, indimmediate bool, "
     "indisclustered bool, indisvalid bool, indcheckxmin bool, indisready bool, indislive bool, "
     "indisreplident bool, indkey int2vector, indcollation oidvector, indclass oidvector, "
     "indoption int2vector, indexprs text?, indpred text?"},
    {"pg_constraint", 2606,
     "oid oid, conname name, connamespace oid, contype char, condeferrable bool, "
     "condeferred bool, convalidated bool, conrelid oid, contypid oid, conindid oid, "
     "conparentid oid, confrelid oid, confupdtype char, confdeltype char, confmatchtype char, "
     "conislocal bool, coninhcount int4, connoinherit bool, conkey _int2?, confkey _int2?, "
     "conpfeqop _oid?, conppeqop _oid?, conffeqop _oid?, confdelsetcols _int2?, conexclop _oid?, "
     "conbin text?"},
    {"pg_namespace", 2615, "oid oid, nspname name, nspowner oid, nspacl _text?"},
    {"pg_description", 2609, "objoid oid, classoid oid, objsubid int4, description text"},
    {"pg_database", 1262,
     "oid oid, datname name, datdba oid, encoding int4, datlocprovider char, datistemplate bool, "
     "datallowconn bool, datconnlimit int4, datfrozenxid oid, datminmxid oid, dattablespace oid, "
     "datcollate text, datctype text, daticulocale text?, datcollversion text?, datacl _text?"},
    {"pg_am", 2601, "oid oid, amname name, amhandler regproc, amtype char"},
    {"pg_tablespace", 1213,
     "oid oid, spcname name, spcowner oid, spcacl _text?, spcoptions _text?"},
    {"pg_collation", 3456,
     "oid oid, collname name, collnamespace oid, collowner oid, collprovider char, "
     "collisdeterministic bool, collencoding int4, collcollate text?, collctype text?, "
     "colliculocale text?, collversion text?"},
    {"pg_language", 2612,
     "oid oid, lanname name, lanowner oid, lanispl bool, lanpltrusted bool, lanplcallfoid oid, "
     "laninline oid, lanvalidator oid, lanacl _text?"},
    {"pg_enum", 3501, "oid oid, enumtypid oid, enumsortorder float4, enumlabel name"},
    {"pg_range", 3541,
     "rngtypid oid, rngsubtype oid, rngmultitypid oid, rngcollation oid, rngsubopc oid, "
     "rngcanonical regproc, rngsubdiff regproc"},
    {"pg_inherits", 2611, "inhrelid oid, inhparent oid, inhseqno int4, inhdetachpending bool"},
    {"pg_policy", 3256,
     "oid oid, polname name, polrelid oid, polcmd char, polpermissive bool, polroles _oid, "
     "polqual text?, polwithcheck text?"},
    {"pg_statistic_ext", 3381,
     "oid oid, stxrelid oid, stxname name, stxnamespace oid, stxowner oid, stxstattarget int4, "
     "stxkeys int2vector, stxkind _char, stxexprs text?"},
    {"pg_publication", 6104,
     "oid oid, pubname name, pubowner oid, puballtables bool, pubinsert bool, pubupdate bool, "
     "pubdelete bool, pubtruncate bool, pubviaroot bool"},
    {"pg_publication_rel", 6106,
     "oid oid, prpubid oid, prrelid oid, prqual text?, prattrs int2vector?"},
    {"pg_publication_namespace", 6237, "oid oid, pnpubid oid, pnnspid oid"},
    {"pg_auth_members", 1261, "roleid oid, member oid, grantor oid, admin_option bool"},
    {"pg_sequence", 2224,
     "seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8, seqmin int8, "
     "seqcache int8, seqcycle bool"},
    {"pg_rewrite", 2618,
     "oid oid, rulename name, ev_class oid, ev_type char, ev_enabled char, is_instead bool, "
     "ev_qual text, ev_action text"},
    {"pg_depend", 2608,
     "classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid, refobjsubid int4, "
     "deptype char"},
    {"pg_extension", 3079,
     "oid oid, extname name, extowner oid, extnamespace oid, extrelocatable bool, "
     "extversion text, extconfig _oid?, extcondition _text?"},
    {"pg_trigger", 2620,
     "oid oid, tgrelid oid, tgparentid oid, tgname name, tgfoid oid, tgtype int2, tgenabled char, "
     "tgisinternal bool, tgconstrrelid oid, tgconstrindid oid, tgconstraint oid, "
     "tgdeferrable bool, tginitdeferred bool, tgnargs int2, tgattr int2vector, tgargs bytea, "
     "tgqual text?, tgoldtable name?, tgnewtable name?"},
    {"pg_shdescription", 2396, "objoid oid, classoid oid, description text"},
    {"pg_foreign_table", 3118, "ftrelid oid, ftserver oid, ftoptions _text?"},
    {"pg_foreign_server", 1417,
     "oid oid, srvname name, srvowner oid, srvfdw oid, srvtype text?, srvversion text?, "
     "srvacl _text?, srvoptions _text?"},
    {"pg_partitioned_table", 3350,
     "partrelid oid, partstrat char, partnatts int2, partdefid oid, partattrs int2vector, "
     "partclass oidvector, partcollation oidvector, partexprs text?"},
    {"pg_opclass", 2616,
     "oid oid, opcmethod oid, opcname name, opcnamespace oid, opcowner oid, opcfamily oid, "
     "opcintype oid, opcdefault bool, opckeytype oid"},
    {"pg_cast", 2605,
     "oid oid, castsource oid, casttarget oid, castfunc oid, castcontext char, castmethod char"},
    {"pg_init_privs", 3394,
     "objoid oid, classoid oid, objsubid int4, privtype char, initprivs _text"},
    {"pg_default_acl", 826,
     "oid oid, defaclrole oid, defaclnamespace oid, defaclobjtype char, defaclacl _text"},
    {"pg_transform", 3576,
     "oid oid, trftype oid, trflang oid, trffromsql regproc, trftosql regproc"},
    {"pg_operator", 2617,
     "oid oid, oprname name, oprnamespace oid, oprowner oid, oprkind char, oprcanmerge bool, "
     "oprcanhash bool, oprleft oid, oprright oid, oprresult oid, oprcom oid, oprnegate oid, "
     "oprcode regproc, oprrest regproc, oprjoin regproc"},
    {"pg_opfamily", 2753, "oid oid, opfmethod oid, opfname name, opfnamespace oid, opfowner oid"},
    {"pg_amop", 2602,
     "oid oid, amopfamily oid, amoplefttype oid, amoprighttype oid, amopstrategy int2, "
     "amoppurpose char, amopopr oid, amopmethod oid, amopsortfamily oid"},
    {"pg_amproc", 2603,
     "oid oid, amprocfamily oid, amproclefttype oid, amprocrighttype oid, amprocnum int2, "
     "amproc regproc"},
    {"pg_ts_parser", 3601,
     "oid oid, prsname name, prsnamespace oid, prsstart regproc, prstoken regproc, "
     "prsend regproc, prsheadline regproc, prslextype regproc"},
    {"pg_ts_template", 3764,
     "oid oid, tmplname name, tmplnamespace oid, tmplinit regproc, tmpllexize regproc"},
    {"pg_ts_dict", 3600,
     "oid oid, dictname name, dictnamespace oid, dictowner oid, dicttemplate oid, "
     "dictinitoption text?"},
    {"pg_ts_config", 3602, "oid oid, cfgname name, cfgnamespace oid, cfgowner oid, cfgparser oid"},
    {"pg_foreign_data_wrapper", 2328,
     "oid oid, fdwname name, fdwowner oid, fdwhandler oid, fdwvalidator oid, fdwacl _text?, "
     "fdwoptions _text?"},
    {"pg_conversion", 2607,
     "oid oid, conname name, connamespace oid, conowner oid, conforencoding int4, "
     "contoencoding int4, conproc regproc, condefault bool"},
    {"pg_event_trigger", 3466,
     "oid oid, evtname name, evtevent name, evtowner oid, evtfoid oid, evtenabled char, "
     "evttags _text?"},
    {"pg_subscription", 6100,
     "oid oid, subdbid oid, subname name, subowner oid, subenabled bool, subbinary bool, "
     "substream bool, subtwophasestate char, subdisableonerr bool, subconninfo text, "
     "subslotname name?, subsynccommit text, subpublications _text"},
    {"pg_largeobject_metadata", 2995, "oid oid, lomowner oid, lomacl _text?"},
};

// Any of their columns may be NULL. Snowflake's columns follow those of PostgreSQL.
constexpr Definition kViews[] = {
    {"pg_roles", 12000,
     "rolname name, rolsuper bool, rolinherit bool, rolcreaterole bool, rolcreatedb bool, "
     "rolcanlogin bool, rolreplication bool, rolconnlimit int4, rolpassword text, "
     "rolvaliduntil timestamptz, rolbypassrls bool, rolconfig _text, oid oid"},
    {"pg_user", 12014,
     "usename name, usesysid oid, usecreatedb bool, usesuper bool, userepl bool, "
     "usebypassrls bool, passwd text, valuntil timestamptz, useconfig _text"},
    {"pg_settings", 12104,
     "name text, setting text, unit text, category text, short_desc text, extra_desc text, "
     "context text, vartype text, source text, min_val text, max_val text, enumvals _text, "
     "boot_val text, reset_val text, sourcefile text, sourceline int4, pending_restart bool"},
    {"pg_tables", 12033,
     "schemaname name, tablename name, tableowner name, tablespace name, hasindexes bool, "
     "hasrules bool, hastriggers bool, rowsecurity bool"},
    {"pg_views", 12028, "schemaname name, viewname name, viewowner name, definition text"},
    {"pg_indexes", 12043,
     "schemaname name, tablename name, indexname name, tablespace name, indexdef text"},
    {"pg_stat_activity", 12'222,
     "datid oid, datname name, pid int4, leader_pid int4, usesysid oid, usename name, "
     "application_name text, client_addr text, client_hostname text, client_port int4, "
     "backend_start timestamptz, xact_start timestamptz, query_start timestamptz, "
     "state_change timestamptz, wait_event_type text, wait_event text, state text, "
     "backend_xid int8, backend_xmin int8, query_id int8, query text, backend_type text"},
    {"pg_stat_user_tables", 12161,
     "relid oid, schemaname name, relname name, seq_scan int8, seq_tup_read int8, idx_scan int8, "
     "idx_tup_fetch int8, n_tup_ins int8, n_tup_upd int8, n_tup_del int8, n_tup_hot_upd int8, "
     "n_live_tup int8, n_dead_tup int8, n_mod_since_analyze int8, n_ins_since_vacuum int8, "
     "last_vacuum timestamptz, last_autovacuum timestamptz, last_analyze timestamptz, "
     "last_autoanalyze timestamptz, vacuum_count int8, autovacuum_count int8, analyze_count int8, "
     "autoanalyze_count int8"},
    {"pg_seclabels", 12099,
     "objoid oid, classoid oid, objsubid int4, objtype text, objnamespace oid, objname text, "
     "provider text, label text"},
    {"pg_locks", 12073,
     "locktype text, database oid, relation oid, page int4, tuple int2, virtualxid text, "
     "transactionid int8, classid oid, objid oid, objsubid int2, virtualtransaction text, "
     "pid int4, mode text, granted bool, fastpath bool, waitstart timestamptz"},
    {"pg_timezone_names", 12122, "name text, abbrev text, utc_offset interval, is_dst bool"},
    {"pg_timezone_abbrevs", 12118, "abbrev text, utc_offset interval, is_dst bool"},
    {"pg_matviews", 12038,
     "schemaname name, matviewname name, matviewowner name, tablespace name, hasindexes bool, "
     "ispopulated bool, definition text"},
    {"information_schema.schemata", 13382,
     "catalog_name name, schema_name name, schema_owner name, default_character_set_catalog name, "
     "default_character_set_schema name, default_character_set_name name, sql_path varchar, "
     "created timestamptz, comment text"},
    {"information_schema.tables", 13425,
     "table_catalog name, table_schema name, table_name name, table_type varchar, "
     "self_referencing_column_name name, reference_generation varchar, "
     "user_defined_type_catalog name, user_defined_type_schema name, user_defined_type_name name, "
     "is_insertable_into varchar, is_typed varchar, commit_action varchar, table_owner name, "
     "is_dynamic varchar, is_transient varchar, is_temporary varchar, row_count int8, bytes int8, "
     "created timestamptz, last_altered timestamptz, comment text, clustering_key text, "
     "is_iceberg varchar"},
    {"information_schema.views", 13483,
     "table_catalog name, table_schema name, table_name name, view_definition varchar, "
     "check_option varchar, is_updatable varchar, is_insertable_into varchar, "
     "is_trigger_updatable varchar, is_trigger_deletable varchar, "
     "is_trigger_insertable_into varchar, created timestamptz, comment text"},
    {"information_schema.columns", 13295,
     "table_catalog name, table_schema name, table_name name, column_name name, "
     "ordinal_position int4, column_default varchar, is_nullable varchar, data_type varchar, "
     "character_maximum_length int4, character_octet_length int4, numeric_precision int4, "
     "numeric_precision_radix int4, numeric_scale int4, datetime_precision int4, "
     "interval_type varchar, interval_precision int4, character_set_catalog name, "
     "character_set_schema name, character_set_name name, collation_catalog name, "
     "collation_schema name, collation_name name, domain_catalog name, domain_schema name, "
     "domain_name name, udt_catalog name, udt_schema name, udt_name name, scope_catalog name, "
     "scope_schema name, scope_name name, maximum_cardinality int4, dtd_identifier name, "
     "is_self_referencing varchar, is_identity varchar, identity_generation varchar, "
     "identity_start varchar, identity_increment varchar, identity_maximum varchar, "
     "identity_minimum varchar, identity_cycle varchar, is_generated varchar, "
     "generation_expression varchar, is_updatable varchar, comment text, identity_ordered varchar, "
     "data_type_alias varchar"},
    {"information_schema.table_constraints", 13411,
     "constraint_catalog name, constraint_schema name, constraint_name name, table_catalog name, "
     "table_schema name, table_name name, constraint_type varchar, is_deferrable varchar, "
     "initially_deferred varchar, enforced varchar, nulls_distinct varchar"},
    {"information_schema.key_column_usage", 13329,
     "constraint_catalog name, constraint_schema name, constraint_name name, table_catalog name, "
     "table_schema name, table_name name, column_name name, ordinal_position int4, "
     "position_in_unique_constraint int4"},
    {"information_schema.constraint_column_usage", 13300,
     "table_catalog name, table_schema name, table_name name, column_name name, "
     "constraint_catalog name, constraint_schema name, constraint_name name"},
    {"information_schema.referential_constraints", 13339,
     "constraint_catalog name, constraint_schema name, constraint_name name, "
     "unique_constraint_catalog name, unique_constraint_schema name, unique_constraint_name name, "
     "match_option varchar, update_rule varchar, delete_rule varchar"},
    {"information_schema.table_storage_metrics", 13'600,
     "table_catalog name, table_schema name, table_name name, active_bytes int8, "
     "time_travel_bytes int8, table_dropped timestamptz, pinned_by text"},
    {"information_schema.pipeline_edges", 13'601,
     "source name, source_kind text, target name, target_kind text"},
    {"information_schema.pipeline_freshness", 13'602,
     "name name, schema_name name, database_name name, kind text, age_sec float8, "
     "worst_case_sec float8, bottleneck name, last_change_at timestamptz"},
    {"information_schema.pipeline_problems", 13'603,
     "name name, schema_name name, database_name name, kind text, problem text, detail text, "
     "hint text"},
    {"information_schema.pipeline_objects", 13'604,
     "name name, schema_name name, database_name name, kind text, qualified_name name, state text, "
     "age_sec float8, target_lag_sec float8, worst_case_sec float8, bottleneck name, "
     "slowest_source name, slowest_source_kind text, pending int8, runs int8, failures int8, "
     "last_change_at timestamptz, remote_warehouse name, iceberg_table_type text"},
    {"information_schema.pipeline_progress", 13'605,
     "pid int4, operation text, name name, schema_name name, database_name name, "
     "qualified_name name, started_at timestamptz, rows_done int8, rows_total int8, "
     "bytes_done int8, bytes_total int8"},
    {"information_schema.databases", 13'610,
     "database_name name, database_owner name, is_transient varchar, created timestamptz, "
     "comment text"},
    {"information_schema.stages", 13'611,
     "stage_catalog name, stage_schema name, stage_name name, stage_url text, stage_type varchar, "
     "stage_owner name, created timestamptz, comment text"},
    {"information_schema.procedures", 13'612,
     "procedure_catalog name, procedure_schema name, procedure_name name, procedure_owner name, "
     "argument_signature text, data_type text, procedure_language varchar, "
     "procedure_definition text, created timestamptz, comment text"},
    {"information_schema.functions", 13'613,
     "function_catalog name, function_schema name, function_name name, function_owner name, "
     "argument_signature text, data_type text, function_language varchar, "
     "function_definition text, created timestamptz, comment text"},
    {"information_schema.character_sets", 13250,
     "character_set_catalog name, character_set_schema name, character_set_name name, "
     "character_repertoire name, form_of_use name, default_collate_catalog name, "
     "default_collate_schema name, default_collate_name name"},
    {"information_schema.role_table_grants", 13421,
     "grantor name, grantee name, table_catalog name, table_schema name, table_name name, "
     "privilege_type varchar, is_grantable varchar, with_hierarchy varchar"},
};

CatalogRelation Define(const Definition& definition, ObjectKind kind) {
  const std::vector<std::string> path = absl::StrSplit(definition.name, '.');
  const bool is_standard = path.size() > 1;
  Object object{.kind = kind, .name = path.back()};
  for (const absl::string_view column : absl::StrSplit(definition.columns, ", ")) {
    const std::vector<std::string> words = absl::StrSplit(column, absl::ByAnyChar(" ?"));
    Type type = *FindPostgresType(words[1])->held_as;
    type.folds_case = is_standard && type.flavor == Flavor::kName;
    object.columns.push_back({.name = words[0],
                              .stored = {.type = type},
                              .not_null = kind == ObjectKind::kTable && words.size() == 2});
  }
  return {definition.oid,
          is_standard ? Namespace{kInformationSchemaOid, path[0]}
                      : Namespace{kPgCatalogOid, "pg_catalog"},
          std::make_shared<const Object>(std::move(object))};
}

std::vector<CatalogRelation> DefineAll() {
  std::vector<CatalogRelation> relations;
  for (const Definition& table : kTables) relations.push_back(Define(table, ObjectKind::kTable));
  for (const Definition& view : kViews) relations.push_back(Define(view, ObjectKind::kView));
  return relations;
}

}  // namespace

const std::vector<CatalogRelation>& SystemRelations() {
  static const std::vector<CatalogRelation> relations = DefineAll();
  return relations;
}

const CatalogRelation* FindSystemRelation(const ast::ObjectName& name) {
  const bool is_bare = name.parts.size() == 1;
  const std::string schema = is_bare ? "pg_catalog" : ToLower(name.parts.end()[-2].text);
  const std::string wanted = ToLower(name.last().text);
  for (const CatalogRelation& relation : SystemRelations()) {
    if (relation.object->name == wanted && relation.space.name == schema) return &relation;
  }
  return nullptr;
}

}  // namespace freshet
