#include "server/postgres/catalog/entities.h"

#include "absl/strings/str_join.h"
#include "catalog/resolver.h"
#include "planner/outside_tables.h"
#include "server/postgres/catalog/definitions.h"
#include "session/engine.h"
#include "session/session.h"
#include "types/strings.h"

namespace freshet {
namespace {

using ConstraintKind = ast::Constraint::Kind;

constexpr int64_t kPublicOid = 2200;
constexpr int64_t kFirstUserOid = 16'384;
constexpr int64_t kOidsPerObject = 64;

// In order.
constexpr std::string_view kReservedWords[] = {"all",
                                               "analyse",
                                               "analyze",
                                               "and",
                                               "any",
                                               "array",
                                               "as",
                                               "asc",
                                               "asymmetric",
                                               "both",
                                               "case",
                                               "cast",
                                               "check",
                                               "collate",
                                               "column",
                                               "constraint",
                                               "create",
                                               "cross",
                                               "current_catalog",
                                               "current_date",
                                               "current_role",
                                               "current_time",
                                               "current_timestamp",
                                               "current_user",
                                               "default",
                                               "deferrable",
                                               "desc",
                                               "distinct",
                                               "do",
                                               "else",
                                               "end",
                                               "except",
                                               "false",
                                               "fetch",
                                               "for",
                                               "foreign",
                                               "from",
                                               "full",
                                               "grant",
                                               "group",
                                               "having",
                                               "ilike",
                                               "in",
                                               "initially",
                                               "inner",
                                               "intersect",
                                               "into",
                                               "is",
                                               "join",
                                               "lateral",
                                               "leading",
                                               "left",
                                               "like",
                                               "limit",
                                               "localtime",
                                               "localtimestamp",
                                               "minus",
                                               "natural",
                                               "not",
                                               "null",
                                               "offset",
                                               "on",
                                               "only",
                                               "or",
                                               "order",
                                               "placing",
                                               "primary",
                                               "qualify",
                                               "references",
                                               "regexp",
                                               "returning",
                                               "right",
                                               "rlike",
                                               "select",
                                               "session_user",
                                               "some",
                                               "symmetric",
                                               "table",
                                               "then",
                                               "to",
                                               "trailing",
                                               "true",
                                               "union",
                                               "unique",
                                               "user",
                                               "using",
                                               "variadic",
                                               "when",
                                               "where",
                                               "window",
                                               "with"};

bool CanSee(const Object& object, const StatementRun& run) {
  return object.session == 0 || object.session == run.session().id();
}

std::vector<ObjectPtr> ObjectsOf(const Object& database, std::initializer_list<ObjectKind> kinds,
                                 const StatementRun& run) {
  std::vector<ObjectPtr> objects;
  for (const ObjectKind kind : kinds) {
    for (ObjectPtr& object : run.resolver().All(kind, run.session().id())) {
      const ObjectPtr schema = run.catalog().Find(object->parent);
      if (schema && schema->parent == database.id) objects.push_back(std::move(object));
    }
  }
  return objects;
}

// A stream's columns are its source's as they are now. One that cannot be read has none.
ObjectPtr WithStreamColumns(const ObjectPtr& stream, StatementRun& run) {
  Object described = *stream;
  try {
    Binding binding = run.NewBinding();
    const BoundQuery rows = run.environment().BindRelation(stream, binding);
    for (size_t i = 0; i < rows.names.size(); ++i) {
      described.columns.push_back({rows.names[i], {.type = rows.plan->columns[i].type}});
    }
  } catch (const SqlError&) {
    run.context().CheckCanceled();
  }
  return std::make_shared<const Object>(std::move(described));
}

Namespace NamespaceOfSchema(const ObjectPtr& schema) {
  return {OidOf(*schema), schema->name, schema};
}

Namespace TemporaryNamespace(int64_t session) {
  return {kTemporarySchemaOid, Concat("pg_temp_", session)};
}

std::vector<int64_t> PositionsOf(const Constraint& constraint, const Object& table) {
  std::vector<int64_t> positions;
  for (const StoredColumnId id : constraint.columns) {
    positions.push_back(table.ColumnWithId(id) - table.columns.data() + 1);
  }
  return positions;
}

std::string DefaultName(const Key& key, const Object& table) {
  if (key.is_primary()) return table.name + "_pkey";
  std::string name = table.name;
  for (const int64_t position : key.positions) name += "_" + table.columns[position - 1].name;
  if (key.constraint->kind == ConstraintKind::kCheck) return name + "_check";
  return name + (key.has_index() ? "_key" : "_fkey");
}

// The text `table (columns)` reads as a call, or as a name if the key is the table's primary one.
bool ResolveReference(Key& key, const Object& table, const Resolver& resolver) try {
  const ast::ExprPtr target = ParseExpression(key.constraint->references);
  const auto* call = target->As<ast::Call>();
  const auto* bare = target->As<ast::ColumnRef>();
  if (call == nullptr && bare == nullptr) return false;
  NameScope scope = resolver.catalog().ScopeOf(table);
  scope.schemas.emplace_back(kDefaultSchema);
  key.referenced = resolver.Find(ObjectKind::kTable, call ? call->name : bare->name, scope);
  if (!key.referenced) return false;
  for (const ast::Argument& argument : call ? call->arguments : std::vector<ast::Argument>()) {
    const auto* name = argument.value->As<ast::ColumnRef>();
    const auto position = name ? key.referenced->FindColumn(name->name.last()) : std::nullopt;
    if (position) key.referenced_positions.push_back(static_cast<int64_t>(*position) + 1);
  }
  for (const Constraint& other : key.referenced->constraints) {
    if (bare == nullptr || other.kind != ConstraintKind::kPrimaryKey) continue;
    key.referenced_positions = PositionsOf(other, *key.referenced);
  }
  return key.referenced_positions.size() == key.positions.size();
} catch (const SqlError&) {
  return false;
}

}  // namespace

int64_t OidOf(const Object& object) {
  if (IsServerOwner(object) || (IsSystemRole(object) && object.name == kAccountAdmin))
    return kOwnerOid;
  if (object.kind == ObjectKind::kSchema && object.name == kDefaultSchema) return kPublicOid;
  if (object.kind == ObjectKind::kSchema && object.name == "information_schema") {
    return kInformationSchemaOid;
  }
  return kFirstUserOid + kOidsPerObject * static_cast<int64_t>(object.id);
}

std::string PostgresRoleName(const Object& role) {
  return OidOf(role) == kOwnerOid ? kOwner : role.name;
}

int64_t OwnerOidOf(const Object* object, const Catalog& catalog) {
  const ObjectPtr owner = object != nullptr ? OwnerOf(object->access, catalog) : nullptr;
  return owner ? OidOf(*owner) : kOwnerOid;
}

std::string PostgresOwnerName(const Object* object, const Catalog& catalog) {
  const ObjectPtr owner = object != nullptr ? OwnerOf(object->access, catalog) : nullptr;
  return owner ? PostgresRoleName(*owner) : kOwner;
}

ObjectPtr ObjectWithOid(int64_t oid, const StatementRun& run) {
  if (oid == kPublicOid) {
    return run.resolver().Find(ObjectKind::kSchema, {{{kDefaultSchema}}}, run.session().scope());
  }
  if (oid < kFirstUserOid) return nullptr;
  const ObjectPtr object = run.catalog().Find((oid - kFirstUserOid) / kOidsPerObject);
  return object && CanSee(*object, run) ? run.resolver().Shown(object) : nullptr;
}

std::vector<Namespace> NamespacesOf(const Object& database, const StatementRun& run) {
  std::vector<Namespace> spaces = {{kPgCatalogOid, "pg_catalog"}};
  for (const ObjectPtr& schema : run.resolver().Children(database.id)) {
    spaces.push_back(NamespaceOfSchema(schema));
  }
  if (!run.catalog().Temporary(run.session().id()).empty()) {
    spaces.push_back(TemporaryNamespace(run.session().id()));
  }
  return spaces;
}

Namespace NamespaceOf(const Object& object, const Catalog& catalog) {
  if (object.session != 0) return TemporaryNamespace(object.session);
  return NamespaceOfSchema(catalog.Find(object.parent));
}

std::optional<CatalogRelation> RelationWithOid(int64_t oid, const StatementRun& run) {
  if (const ObjectPtr object = ObjectWithOid(oid, run)) {
    if (!IsRelation(object->kind) || OidOf(*object) != oid) return std::nullopt;
    return CatalogRelation{oid, NamespaceOf(*object, run.catalog()), object};
  }
  const auto found = std::ranges::find(SystemRelations(), oid, &CatalogRelation::oid);
  return found == SystemRelations().end() ? std::nullopt : std::optional(*found);
}

std::vector<CatalogRelation> RelationsOf(const Object& database, StatementRun& run) {
  using enum ObjectKind;
  std::vector<CatalogRelation> relations = SystemRelations();
  for (const ObjectPtr& object :
       ObjectsOf(database, {kTable, kDynamicTable, kExternalTable, kView, kStream}, run)) {
    relations.push_back({OidOf(*object), NamespaceOf(*object, run.catalog()),
                         object->kind == kStream ? WithStreamColumns(object, run) : object});
  }
  return relations;
}

std::vector<ObjectPtr> RoutinesOf(const Object& database, const StatementRun& run) {
  return ObjectsOf(database, {ObjectKind::kUserFunction, ObjectKind::kProcedure}, run);
}

bool IsVisible(const CatalogRelation& relation, const StatementRun& run) {
  if (relation.oid < kFirstUserOid) return relation.space.oid == kPgCatalogOid;
  const ast::ObjectName name{{{relation.object->name, /*quoted=*/true}}};
  const ObjectPtr found = run.resolver().Find(ObjectKind::kTable, name, run.session().scope());
  return found && found->id == relation.object->id;
}

std::string ShortName(const CatalogRelation& relation, const StatementRun& run) {
  const std::string name = QuoteIdentifier(relation.object->name);
  return IsVisible(relation, run) ? name : Concat(QuoteIdentifier(relation.space.name), ".", name);
}

TableSize SizeOf(const Object& table, const StatementRun& run) {
  TableSize size;
  const std::shared_ptr<Table> stored = run.engine().store().FindTable(table.id);
  if (!stored) return size;
  for (const Partition& partition : stored->Partitions([](const Partition&) { return true; })) {
    const size_t rows = partition.live_rows();
    const size_t bytes = partition.segment->bytes();
    const size_t live_bytes = rows == 0 ? 0 : bytes * rows / partition.segment->rows();
    size.rows += static_cast<int64_t>(rows);
    size.bytes += static_cast<int64_t>(live_bytes);
    size.dead_bytes += static_cast<int64_t>(bytes - live_bytes);
  }
  if (IsForeignIceberg(table))
    size.rows = run.environment().outside_tables().EstimateRows(table.id, {}, run.transaction());
  return size;
}

std::vector<Key> KeysOf(const Object& table, const Resolver& resolver) {
  std::vector<Key> keys;
  std::map<std::string, int> uses;
  const int64_t count = std::min(std::ssize(table.constraints), kOidsPerObject - 1);
  for (int64_t i = 0; i < count; ++i) {
    const Constraint& constraint = table.constraints[i];
    Key key{OidOf(table) + i + 1, constraint.name, &constraint, PositionsOf(constraint, table)};
    if (key.name.empty()) key.name = DefaultName(key, table);
    if (const int earlier = uses[key.name]++; earlier > 0) key.name += Concat(earlier);
    if (constraint.kind != ConstraintKind::kForeignKey || ResolveReference(key, table, resolver)) {
      keys.push_back(std::move(key));
    }
  }
  return keys;
}

std::optional<Key> KeyWithOid(int64_t oid, const StatementRun& run) {
  const ObjectPtr table = ObjectWithOid(oid, run);
  if (!table) return std::nullopt;
  for (const Key& key : KeysOf(*table, run.resolver())) {
    if (key.oid == oid) return key;
  }
  return std::nullopt;
}

std::optional<Key> ReferencedKey(const Key& foreign, const Catalog& catalog) {
  for (const Key& key : KeysOf(*foreign.referenced, Resolver(catalog))) {
    if (key.has_index() &&
        std::ranges::is_permutation(key.positions, foreign.referenced_positions)) {
      return key;
    }
  }
  return std::nullopt;
}

std::string ColumnList(const Object& table, const std::vector<int64_t>& positions) {
  return absl::StrJoin(positions, ", ", [&](std::string* out, int64_t position) {
    *out += QuoteIdentifier(table.columns[position - 1].name);
  });
}

// psql shows what follows USING, so it must be there.
std::string IndexDefinition(const Key& key, const Object& table, const Catalog& catalog) {
  return Concat("CREATE UNIQUE INDEX ", QuoteIdentifier(key.name), " ON ",
                QuoteIdentifier(NamespaceOf(table, catalog).name), ".", QuoteIdentifier(table.name),
                " USING btree (", ColumnList(table, key.positions), ")");
}

std::string QuoteIdentifier(std::string_view name) {
  return std::ranges::binary_search(kReservedWords, name) ? Quoted(name) : SqlName(name);
}

std::span<const std::string_view> ReservedWords() { return kReservedWords; }

}  // namespace freshet
