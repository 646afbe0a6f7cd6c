// The rows of information_schema.
#include "server/postgres/catalog/contents.h"
#include "server/postgres/catalog/types.h"
#include "session/dropped_objects.h"
#include "session/engine.h"
#include "session/shown_names.h"
#include "statements/access/grant_listing.h"
#include "statements/tables/tables.h"
#include "types/collation.h"
#include "types/strings.h"

namespace freshet {
namespace {

const char* YesOrNo(bool flag) { return flag ? "YES" : "NO"; }

Cell CreatedOn(const Object* object) {
  return object == nullptr || object->id == 0 ? Cell() : Cell(Value::Instant(object->created_on));
}

// When its rows or its definition last changed, or else when it was made.
Cell LastAltered(const Object& table, const StatementRun& run) {
  const std::optional<Micros> changed =
      std::max(run.engine().store().LastChangeTime(table.id), table.altered_on);
  return changed ? Cell(Value::Instant(*changed)) : CreatedOn(&table);
}

void FillSchemata(CatalogRows& rows) {
  rows.Fix({{"catalog_name", rows.database.name}});
  rows.Vary({"schema_name", "created", "comment", "schema_owner"});
  for (const Namespace& space : NamespacesOf(rows.database, rows.run)) {
    rows.Add({space.name, CreatedOn(space.schema.get()),
              space.schema ? space.schema->comment : std::nullopt,
              space.schema ? OwnerName(*space.schema, rows.run.catalog()) : kAccountAdmin});
  }
}

const char* TableTypeOf(const CatalogRelation& relation) {
  if (relation.object->kind == ObjectKind::kExternalTable) return "EXTERNAL TABLE";
  if (!relation.is_table()) return "VIEW";
  return relation.object->session == 0 ? "BASE TABLE" : "LOCAL TEMPORARY";
}

void FillStandardTables(CatalogRows& rows) {
  rows.Fix({{"table_catalog", rows.database.name}, {"is_typed", "NO"}});
  rows.Vary({"table_schema", "table_name", "table_type", "is_insertable_into", "is_dynamic",
             "is_transient", "is_temporary", "row_count", "bytes", "created", "last_altered",
             "comment", "table_owner", "clustering_key", "is_iceberg"});
  for (const CatalogRelation& relation : RelationsOf(rows.database, rows.run)) {
    const Object& object = *relation.object;
    const bool has_rows = relation.is_table() && object.id != 0;
    const TableSize size = SizeOf(object, rows.run);
    rows.Add({relation.space.name, object.name, TableTypeOf(relation),
              YesOrNo(has_rows && object.kind == ObjectKind::kTable),
              YesOrNo(object.kind == ObjectKind::kDynamicTable), YesOrNo(object.is_transient),
              YesOrNo(object.session != 0),
              has_rows && !object.access.row_policy ? Cell(size.rows) : Cell(),
              has_rows ? Cell(size.bytes) : Cell(), CreatedOn(&object),
              LastAltered(object, rows.run), object.comment, OwnerName(object, rows.run.catalog()),
              object.cluster_by ? Cell("LINEAR" + *object.cluster_by) : Cell(),
              YesOrNo(object.iceberg.has_value())});
  }
}

// The streams and dynamic tables that keep the table's past.
Cell PinnersOf(const Object& table, NameCase name_case, const StatementRun& run) {
  std::string names;
  for (const ObjectId id : run.engine().store().PinnersOf(table.id)) {
    const ObjectPtr owner = run.catalog().Find(id);
    if (!owner || !run.resolver().Sees(*owner)) continue;
    names +=
        Concat(names.empty() ? "" : ", ", ShownQualifiedName(*owner, run.catalog(), name_case));
  }
  return names.empty() ? Cell() : Cell(names);
}

void AddDroppedTables(const DroppedObject& dropped, CatalogRows& rows) {
  for (const Object& table : dropped.objects) {
    if (table.kind != ObjectKind::kTable && table.kind != ObjectKind::kDynamicTable) continue;
    const ObjectPtr standing = rows.run.catalog().Find(table.parent);
    const auto fallen = std::ranges::find(dropped.objects, table.parent, &Object::id);
    const Object* schema = fallen != dropped.objects.end() ? &*fallen : standing.get();
    if (schema == nullptr || schema->parent != rows.database.id) continue;
    const TableSize size = SizeOf(table, rows.run);
    rows.Add({schema->name,
              table.name,
              0,
              size.bytes + size.dead_bytes,
              Value::Instant(dropped.dropped_on),
              {}});
  }
}

void FillStorageMetrics(CatalogRows& rows) {
  rows.Fix({{"table_catalog", rows.database.name}});
  rows.Vary({"table_schema", "table_name", "active_bytes", "time_travel_bytes", "table_dropped",
             "pinned_by"});
  for (const CatalogRelation& table : RelationsOf(rows.database, rows.run)) {
    if (!table.is_table() || table.object->id == 0) continue;
    const TableSize size = SizeOf(*table.object, rows.run);
    rows.Add({table.space.name,
              table.object->name,
              size.bytes,
              size.dead_bytes,
              {},
              PinnersOf(*table.object, rows.name_case, rows.run)});
  }
  for (const DroppedObject& dropped : ListDropped(rows.run.transaction())) {
    if (rows.run.resolver().Allows(dropped.objects[0], privilege::kOwnership))
      AddDroppedTables(dropped, rows);
  }
}

void FillStandardViews(CatalogRows& rows) {
  rows.Fix({{"table_catalog", rows.database.name},
            {"check_option", "NONE"},
            {"is_updatable", "NO"},
            {"is_insertable_into", "NO"}});
  rows.Vary({"table_schema", "table_name", "view_definition", "created", "comment"});
  for (const CatalogRelation& view : RelationsOf(rows.database, rows.run)) {
    if (view.is_table() || view.object->kind == ObjectKind::kExternalTable) continue;
    rows.Add({view.space.name, view.object->name, view.object->definition.text,
              CreatedOn(view.object.get()), view.object->comment});
  }
}

struct Digits {
  Cell precision;
  Cell radix;
  Cell scale;
};

std::string DataTypeOf(Type type, NameCase name_case) {
  if (name_case == NameCase::kLower) {
    const PostgresType& named = *FindPostgresType(WireTypeOf(type).oid);
    return named.category == 'A' ? "ARRAY" : named.sql_name;
  }
  const std::string name = Type(type.id).ToString();
  return type.id == TypeId::kText ? "TEXT" : name.substr(0, name.find('('));
}

Digits DigitsOf(Type type, NameCase name_case) {
  if (name_case == NameCase::kUpper) {
    return type.id == TypeId::kNumber ? Digits{type.precision, 10, type.scale} : Digits{};
  }
  const WireType wire = WireTypeOf(type);
  if (wire.oid == Oid::kNumeric) return {type.precision, 10, type.scale};
  if (type.id == TypeId::kNumber) return {wire.size * 8, 2, 0};
  return type.id == TypeId::kFloat ? Digits{53, 2} : Digits{};
}

Cell SecondDigitsOf(Type type) {
  if (type.id == TypeId::kDate) return 0;
  if (type.id == TypeId::kInterval) return 6;
  return HasSeconds(type.id) ? Cell(type.fraction_digits()) : Cell();
}

void AddColumn(const CatalogRelation& relation, size_t position, CatalogRows& rows) {
  const Column& column = relation.object->columns[position];
  const Type type = column.type();
  const PostgresType& named = *FindPostgresType(WireTypeOf(type).oid);
  const Digits digits = DigitsOf(type, rows.name_case);
  const bool is_virtual = !column.computed.empty();
  std::optional<ast::Identity> identity;
  if (column.identity_sequence != 0) identity = IdentityOf(column, rows.run.catalog());
  rows.Add({relation.space.name,
            relation.object->name,
            column.name,
            position + 1,
            is_virtual ? std::nullopt : ExpressionOf(column),
            YesOrNo(!column.not_null),
            DataTypeOf(type, rows.name_case),
            named.name,
            named.oid == Oid::kVarchar ? Cell(type.length) : Cell(),
            digits.precision,
            digits.radix,
            digits.scale,
            SecondDigitsOf(type),
            YesOrNo(identity.has_value()),
            identity ? Cell("BY DEFAULT") : Cell(),
            identity ? Cell(Concat(identity->start)) : Cell(),
            identity ? Cell(Concat(identity->increment)) : Cell(),
            is_virtual ? "ALWAYS" : "NEVER",
            is_virtual ? Cell(column.computed.text) : Cell(),
            YesOrNo(relation.object->kind == ObjectKind::kTable && !is_virtual),
            column.comment,
            type.IsCollated() ? Cell(Collation::Of(type).specification()) : Cell(),
            identity ? Cell("YES") : Cell()});
}

void FillColumns(CatalogRows& rows) {
  rows.Fix({{"table_catalog", rows.database.name},
            {"udt_catalog", rows.database.name},
            {"udt_schema", "pg_catalog"},
            {"is_self_referencing", "NO"},
            {"identity_cycle", "NO"}});
  rows.Vary({"table_schema",
             "table_name",
             "column_name",
             "ordinal_position",
             "column_default",
             "is_nullable",
             "data_type",
             "udt_name",
             "character_maximum_length",
             "numeric_precision",
             "numeric_precision_radix",
             "numeric_scale",
             "datetime_precision",
             "is_identity",
             "identity_generation",
             "identity_start",
             "identity_increment",
             "is_generated",
             "generation_expression",
             "is_updatable",
             "comment",
             "collation_name",
             "identity_ordered"});
  for (const CatalogRelation& relation : RelationsOf(rows.database, rows.run)) {
    for (size_t i = 0; i < relation.object->columns.size(); ++i) AddColumn(relation, i, rows);
  }
}

const char* KindName(const Key& key) {
  if (key.has_index()) return key.is_primary() ? "PRIMARY KEY" : "UNIQUE";
  return key.referenced ? "FOREIGN KEY" : "CHECK";
}

void FillTableConstraints(CatalogRows& rows) {
  rows.Fix({{"is_deferrable", "NO"}, {"initially_deferred", "NO"}});
  rows.Vary({"constraint_schema", "constraint_name", "table_schema", "table_name",
             "constraint_type", "enforced"});
  rows.Fix({{"constraint_catalog", rows.database.name}, {"table_catalog", rows.database.name}});
  ForEachKey(rows, [&](const Key& key, const CatalogRelation& table) {
    rows.Add({table.space.name, key.name, table.space.name, table.object->name, KindName(key),
              YesOrNo(!key.constraint->check.empty())});
  });
}

void AddKeyColumns(const Key& key, const CatalogRelation& table, CatalogRows& rows) {
  if (!key.has_index() && !key.referenced) return;
  const std::optional<Key> target =
      key.referenced ? ReferencedKey(key, rows.run.catalog()) : std::nullopt;
  for (size_t i = 0; i < key.positions.size(); ++i) {
    Cell place;
    if (target) {
      const std::vector<int64_t>& columns = target->positions;
      place = std::ranges::find(columns, key.referenced_positions[i]) - columns.begin() + 1;
    }
    rows.Add({table.space.name, key.name, table.space.name, table.object->name,
              table.object->columns[key.positions[i] - 1].name, i + 1, place});
  }
}

void FillKeyColumns(CatalogRows& rows) {
  rows.Vary({"constraint_schema", "constraint_name", "table_schema", "table_name", "column_name",
             "ordinal_position", "position_in_unique_constraint"});
  rows.Fix({{"constraint_catalog", rows.database.name}, {"table_catalog", rows.database.name}});
  ForEachKey(
      rows, [&](const Key& key, const CatalogRelation& table) { AddKeyColumns(key, table, rows); });
}

// For a foreign key, these are the columns that it refers to.
void FillConstrainedColumns(CatalogRows& rows) {
  rows.Vary({"constraint_schema", "constraint_name", "table_schema", "table_name", "column_name"});
  const auto add = [&](const Key& key, const CatalogRelation& table) {
    const Object& used = key.referenced ? *key.referenced : *table.object;
    for (const int64_t position : key.referenced ? key.referenced_positions : key.positions) {
      rows.Add({table.space.name, key.name, NamespaceOf(used, rows.run.catalog()).name, used.name,
                used.columns[position - 1].name});
    }
  };
  rows.Fix({{"constraint_catalog", rows.database.name}, {"table_catalog", rows.database.name}});
  ForEachKey(rows, add);
}

void FillReferences(CatalogRows& rows) {
  rows.Fix({{"match_option", "NONE"}, {"update_rule", "NO ACTION"}, {"delete_rule", "NO ACTION"}});
  rows.Vary({"constraint_schema", "constraint_name", "unique_constraint_schema",
             "unique_constraint_name"});
  const auto add = [&](const Key& key, const CatalogRelation& table) {
    if (!key.referenced) return;
    const std::optional<Key> target = ReferencedKey(key, rows.run.catalog());
    rows.Add({table.space.name, key.name, NamespaceOf(*key.referenced, rows.run.catalog()).name,
              target ? Cell(target->name) : Cell()});
  };
  rows.Fix({{"constraint_catalog", rows.database.name},
            {"unique_constraint_catalog", rows.database.name}});
  ForEachKey(rows, add);
}

void FillCharacterSets(CatalogRows& rows) {
  rows.Vary(
      {"character_set_name", "character_repertoire", "form_of_use", "default_collate_catalog"});
  rows.Add({"UTF8", "UCS", "UTF8", rows.database.name});
}

void FillGrants(CatalogRows& rows) {
  rows.Fix({{"table_catalog", rows.database.name}});
  rows.Vary({"grantor", "grantee", "table_schema", "table_name", "privilege_type", "is_grantable"});
  for (const CatalogRelation& relation : RelationsOf(rows.database, rows.run)) {
    if (relation.object->id == 0) continue;
    for (const ListedGrant& grant : GrantsOn(relation.object, rows.run.catalog())) {
      rows.Add({grant.grantor ? grant.grantor->name : "", grant.grantee->name, relation.space.name,
                relation.object->name, grant.privilege, YesOrNo(grant.has_option)});
    }
  }
}

}  // namespace

void AddInformationSchemaContents(ContentsByName& contents) {
  contents["schemata"] = {FillSchemata};
  contents["tables"] = {FillStandardTables, /*is_live=*/true};
  contents["table_storage_metrics"] = {FillStorageMetrics, /*is_live=*/true};
  contents["views"] = {FillStandardViews};
  contents["columns"] = {FillColumns};
  contents["table_constraints"] = {FillTableConstraints};
  contents["key_column_usage"] = {FillKeyColumns};
  contents["constraint_column_usage"] = {FillConstrainedColumns};
  contents["referential_constraints"] = {FillReferences};
  contents["character_sets"] = {FillCharacterSets};
  contents["role_table_grants"] = {FillGrants};
}

}  // namespace freshet
