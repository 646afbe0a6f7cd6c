// SHOW and DESCRIBE. They find the objects; each kind's Listing says what to tell of one.
#include "statements/listings/show.h"

#include <algorithm>
#include <utility>

#include "catalog/resolver.h"
#include "functions/evaluator.h"
#include "session/dropped_objects.h"
#include "session/engine.h"
#include "session/objects.h"
#include "session/session.h"
#include "session/shown_names.h"
#include "statements/listings/foreign_keys.h"
#include "statements/register.h"
#include "types/strings.h"
#include "types/value_text.h"

namespace freshet {
namespace {

using ShowScope = ast::Show::Scope;

// A row of SHOW before it is made, with what the statement's clauses test.
struct Entry {
  std::string name;
  std::function<std::vector<Row>()> rows;
};

struct Entries {
  Fields columns;
  std::vector<Entry> entries;

  void Add(std::string name, Row row) {
    entries.push_back({std::move(name), [row = std::move(row)] { return std::vector<Row>{row}; }});
  }
};

const Listing& ShowListing(ObjectKind kind, const StatementRun& run) {
  const Listing& listing = HooksOf(kind, run).show;
  if (!listing.rows) throw Unsupported(ActionOn("SHOW", kind) + "S");
  return listing;
}

// The object in which to look, or null for the whole server.
ObjectPtr FindContainer(const ast::Show& show, const StatementRun& run) {
  const Catalog& catalog = run.catalog();
  const NameScope scope = run.session().scope();
  const ast::ObjectName& name = show.scope_name;
  const auto get = [&](ObjectKind kind) {
    return run.resolver().Get(kind, name, scope, privilege::kAny);
  };
  const ObjectPtr database = catalog.FindIn(0, ObjectKind::kDatabase, {scope.database, true});
  const ObjectPtr schema = run.resolver().CurrentSchema(scope);
  switch (show.scope) {
    case ShowScope::kAccount:
      return nullptr;
    case ShowScope::kDefault:
      if (show.kind == ObjectKind::kSchema || show.kind == ObjectKind::kStream) return database;
      return schema ? schema : database;
    case ShowScope::kDatabase:
      return name.empty() ? database : get(ObjectKind::kDatabase);
    case ShowScope::kSchema:
      if (name.empty()) return schema ? schema : database;
      return get(ObjectKind::kSchema);
    case ShowScope::kTable:
      if (name.empty()) throw SqlError(SqlState::kSyntaxError, "IN TABLE needs the table's name");
      return get(ObjectKind::kTable);
    case ShowScope::kUser:
      return name.empty() ? run.rights().user() : get(ObjectKind::kUser);
    case ShowScope::kTask:
      return get(ObjectKind::kTask);
    case ShowScope::kUnnamed:
      break;
  }
  if (show.kind == ObjectKind::kSchema) return get(ObjectKind::kDatabase);
  const bool is_of_tables = show.kind == ObjectKind::kColumn || show.keys;
  const ObjectKind first = is_of_tables ? ObjectKind::kTable : ObjectKind::kSchema;
  for (const ObjectKind kind : {first, ObjectKind::kSchema, ObjectKind::kDatabase}) {
    if (ObjectPtr found = run.resolver().Find(kind, name, scope)) return found;
  }
  return get(first);
}

bool IsListed(const Object& object, const Object* container, const StatementRun& run) {
  const ObjectPtr parent = run.catalog().Find(object.parent);
  if (parent && IsRelation(parent->kind)) return false;
  if (container == nullptr || !parent) return true;
  return container->id == object.id || container->id == parent->id ||
         container->id == parent->parent;
}

// In order of their full names.
std::vector<ObjectPtr> FindObjects(const ast::Show& show, std::initializer_list<ObjectKind> kinds,
                                   const StatementRun& run) {
  const ObjectPtr container = FindContainer(show, run);
  std::multimap<std::vector<std::string>, ObjectPtr> by_path;
  for (const ObjectKind kind : kinds) {
    for (const ObjectPtr& object : run.resolver().All(kind, run.session().id())) {
      if (!IsListed(*object, container.get(), run)) continue;
      by_path.emplace(run.catalog().PathOf(*object), object);
    }
  }
  std::vector<ObjectPtr> objects;
  for (const auto& [path, object] : by_path) objects.push_back(object);
  return objects;
}

// Adds the column dropped_on, and the objects that UNDROP could bring back.
void AddDropped(const ast::Show& show, const Listing& listing, StatementRun& run, Entries& list) {
  const ObjectPtr container = FindContainer(show, run);
  const auto add = [&](const std::string& name, std::vector<Row> rows, const Value& dropped_on) {
    rows[0].push_back(dropped_on);
    list.Add(name, rows[0]);
  };
  list.columns.push_back({"dropped_on", TypeId::kTimestampLtz});
  for (const Entry& entry : std::exchange(list.entries, {})) add(entry.name, entry.rows(), Value());
  for (const DroppedObject& dropped : ListDropped(run.transaction())) {
    const Object& object = dropped.objects[0];
    const bool has_place = object.parent == 0 || run.catalog().Find(object.parent);
    if (object.kind == show.kind && dropped.expires_on > run.now() && has_place &&
        run.resolver().Sees(object) && IsListed(object, container.get(), run)) {
      add(object.name, listing.rows(object, run), Value::Instant(dropped.dropped_on));
    }
  }
  std::ranges::stable_sort(list.entries, {}, &Entry::name);
}

const Listing& ListingFor(const ast::Show& show, const StatementRun& run) {
  const KindHooks& hooks = HooksOf(show.kind, run);
  if (hooks.show_category.contains(show.category)) return hooks.show_category.at(show.category);
  return show.terse && hooks.terse.rows ? hooks.terse : ShowListing(show.kind, run);
}

Entries ListObjects(const ast::Show& show, StatementRun& run) {
  const Listing& listing = ListingFor(show, run);
  const auto& is_root = HooksOf(show.kind, run).is_root;
  if (show.root_only && !is_root)
    throw Unsupported(ActionOn("SHOW", show.kind) + "S with ROOT ONLY");
  const std::vector<ObjectPtr> objects =
      show.kind == ObjectKind::kTable
          ? FindObjects(show, {ObjectKind::kTable, ObjectKind::kDynamicTable}, run)
          : FindObjects(show, {show.kind}, run);
  Entries list{listing.columns};
  for (const ObjectPtr& object : objects) {
    if (show.root_only && !is_root(*object, run.catalog())) continue;
    if (!show.category.empty() && HooksOf(show.kind, run).category(*object) != show.category) {
      continue;
    }
    list.entries.push_back(
        {object->BareName(), [&listing, &run, object] { return listing.rows(*object, run); }});
  }
  if (show.history) AddDropped(show, listing, run, list);
  return list;
}

std::vector<ObjectPtr> FindRelations(const ast::Show& show, const StatementRun& run) {
  return FindObjects(show,
                     {ObjectKind::kTable, ObjectKind::kView, ObjectKind::kDynamicTable,
                      ObjectKind::kExternalTable},
                     run);
}

Entries ListTablesAndViews(const ast::Show& show, StatementRun& run) {
  Entries list{ShowFields({{"kind", TypeId::kText},
                           {"comment", TypeId::kText},
                           {"rows", Type::Integer()},
                           {"owner", Type::Name()},
                           {"is_dynamic", TypeId::kText},
                           {"is_iceberg", TypeId::kText}})};
  for (const ObjectPtr& relation : FindRelations(show, run)) {
    const auto rows = [relation, &run] {
      const bool is_view = relation->kind == ObjectKind::kView;
      const bool has_rows = !is_view && relation->kind != ObjectKind::kExternalTable;
      const Row more = {Value::String(is_view ? "VIEW" : "TABLE"),
                        Value::String(relation->comment.value_or("")),
                        has_rows ? CountRows(*relation, run) : Value::Integer(0),
                        OwnerValue(*relation, run),
                        Value::String(relation->kind == ObjectKind::kDynamicTable ? "Y" : "N"),
                        Value::String(relation->iceberg ? "Y" : "N")};
      return std::vector<Row>{ShowRow(*relation, run.catalog(), more)};
    };
    list.entries.push_back({relation->name, rows});
  }
  return list;
}

// A row for each column of each key.
Entries ListKeys(const ast::Show& show, const StatementRun& run) {
  Entries list{{{"created_on", TypeId::kTimestampLtz},
                {"database_name", Type::Name()},
                {"schema_name", Type::Name()},
                {"table_name", Type::Name()},
                {"column_name", Type::Name()},
                {"key_sequence", Type::Integer()},
                {"constraint_name", Type::Name()}}};
  for (const ObjectPtr& table : FindRelations(show, run)) {
    const std::vector<std::string> path = run.catalog().PathOf(*table);
    for (const Constraint& key : table->constraints) {
      if (key.kind != show.keys) continue;
      for (int64_t i = 0; i < std::ssize(key.columns); ++i) {
        const Column& column = *table->ColumnWithId(key.columns[i]);
        list.Add(table->name,
                 {Value::Instant(table->created_on), Value::String(path[0]), Value::String(path[1]),
                  Value::String(table->name), Value::String(column.name), Value::Integer(i + 1),
                  key.name.empty() ? Value() : Value::String(key.name)});
      }
    }
  }
  return list;
}

Entries ListImportedKeys(const ast::Show& show, const StatementRun& run) {
  Entries list{ImportedKeyFields()};
  const NameCase name_case = run.session().settings().conventions().name_case;
  for (const ObjectPtr& table : FindRelations(show, run)) {
    for (const Row& row : ImportedKeyRows(*table, run.resolver(), name_case))
      list.Add(table->name, row);
  }
  return list;
}

// In Snowflake only hybrid tables have any.
Entries ListIndexes(const ast::Show& show, const StatementRun& run) {
  FindContainer(show, run);
  return {{{"created_on", TypeId::kTimestampLtz},
           {"name", Type::Name()},
           {"is_unique", TypeId::kText},
           {"columns", TypeId::kText},
           {"included_columns", TypeId::kText},
           {"table", Type::Name()},
           {"database_name", Type::Name()},
           {"schema_name", Type::Name()},
           {"owner", Type::Name()}}};
}

Entries ListColumns(const ast::Show& show, StatementRun& run) {
  Entries list{{{"table_name", Type::Name()},
                {"schema_name", Type::Name()},
                {"column_name", Type::Name()},
                {"data_type", TypeId::kText},
                {"null?", TypeId::kText},
                {"default", TypeId::kText},
                {"kind", TypeId::kText},
                {"expression", TypeId::kText},
                {"comment", TypeId::kText},
                {"database_name", Type::Name()}}};
  for (const ObjectPtr& relation : FindRelations(show, run)) {
    const std::vector<std::string> path = run.catalog().PathOf(*relation);
    for (const Column& column : relation->columns) {
      list.Add(column.name, {Value::String(relation->name), Value::String(path[1]),
                             Value::String(column.name), Value::String(column.TypeText()),
                             Value::String(column.not_null ? "NOT_NULL" : "true"),
                             Value::String(column.default_value.text),
                             Value::String(column.computed.empty() ? "COLUMN" : "VIRTUAL_COLUMN"),
                             Value::String(column.computed.text), StringOrNull(column.comment),
                             Value::String(path[0])});
    }
  }
  return list;
}

Entries ListFunctions(const StatementRun& run) {
  Entries list{{{"name", Type::Name()}, {"kind", TypeId::kText}, {"family", TypeId::kText}}};
  for (const FunctionListing& function : run.engine().functions().List()) {
    list.Add(function.name, {Value::String(function.name), Value::String(function.kind),
                             Value::String(function.family)});
  }
  return list;
}

Entries ListParameters(const ast::Show& show, const StatementRun& run) {
  ParameterLevel level = kSessionLevel;
  ParameterValues values = run.session().settings().Parameters();
  if (show.scope != ShowScope::kDefault) {
    const ObjectPtr holder = FindContainer(show, run);
    level = holder ? holder->kind : ObjectKind::kAccount;
    if (show.scope == ShowScope::kUser) level = ObjectKind::kUser;
    values = ParametersOf(ParameterHolders(holder, run.catalog()));
  }
  Entries list{{{"key", Type::Name()},
                {"value", TypeId::kText},
                {"default", TypeId::kText},
                {"level", TypeId::kText}}};
  for (const std::string& name : ListedParameters(level, values)) {
    std::string value = ParameterDefault(name);
    std::string set_by;
    if (const auto set = values.find(name); set != values.end()) {
      value = set->second.value;
      set_by = set->second.level ? ToUpper(ast::KindName(*set->second.level)) : "SESSION";
    }
    if (level == kSessionLevel && Settings::IsConvention(name)) {
      value = run.session().Setting(name);
    }
    list.Add(name, {Value::String(ToUpper(name)), Value::String(value),
                    Value::String(ParameterDefault(name)), Value::String(set_by)});
  }
  return list;
}

Entries ListVariables(const StatementRun& run) {
  Entries list{{{"name", Type::Name()}, {"value", TypeId::kText}, {"type", TypeId::kText}}};
  for (const auto& [name, value] : run.session().variables()) {
    const Value text = value.is_null()
                           ? Value::Null(TypeId::kText)
                           : Value::String(ValueToText(value, run.context().time_zone()));
    list.Add(name, {Value::String(name), text, Value::String(value.type().ToString())});
  }
  return list;
}

Entries List(const ast::Show& show, StatementRun& run) {
  const bool has_history = show.kind == ObjectKind::kTable || show.kind == ObjectKind::kSchema ||
                           show.kind == ObjectKind::kDatabase;
  if (show.history && !has_history) throw Unsupported(ActionOn("SHOW", show.kind) + "S HISTORY");
  if (show.history && (show.with_views || show.keys || !show.category.empty())) {
    throw Unsupported("HISTORY in this SHOW");
  }
  if (show.lists_indexes) return ListIndexes(show, run);
  if (show.with_views) return ListTablesAndViews(show, run);
  if (show.keys == ast::Constraint::Kind::kForeignKey) return ListImportedKeys(show, run);
  if (show.keys) return ListKeys(show, run);
  if (show.kind == ObjectKind::kColumn) return ListColumns(show, run);
  if (show.kind == ObjectKind::kFunction) return ListFunctions(run);
  if (show.kind == ObjectKind::kParameter) return ListParameters(show, run);
  if (show.kind == ObjectKind::kVariable) return ListVariables(run);
  return ListObjects(show, run);
}

bool IsLike(const std::string& name, const std::string& pattern, StatementRun& run) {
  const ExprPtr text = MakeConstant(Value::Of(Type::Name(), name));
  const CallSite call{.name = "ilike",
                      .arguments = {text, MakeConstant(Value::String(pattern))},
                      .context = run.context()};
  return EvaluateConstant(*run.engine().functions().BindScalar(call), run.context()).Get<bool>();
}

// Scripts write names in upper case, as Snowflake stores them, so every clause ignores case.
bool Passes(const std::string& name, const ast::Show& show, StatementRun& run) {
  if (show.starts_with && !ToLower(name).starts_with(ToLower(*show.starts_with))) return false;
  if (show.from && ToLower(name) <= ToLower(*show.from)) return false;
  return !show.like || IsLike(name, *show.like, run);
}

std::vector<size_t> ShownPositions(const Fields& columns, bool terse) {
  static constexpr std::string_view kTerse[] = {"created_on",    "name",        "kind",
                                                "database_name", "schema_name", "comment",
                                                "tableOn",       "dropped_on"};
  const bool is_cut = terse && columns[0].name == "created_on" && columns[1].name == "name";
  std::vector<size_t> positions;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!is_cut || std::ranges::count(kTerse, columns[i].name) > 0) positions.push_back(i);
  }
  return positions;
}

template <typename Item>
std::vector<Item> Pick(const std::vector<Item>& items, const std::vector<size_t>& positions) {
  std::vector<Item> picked;
  picked.reserve(positions.size());
  for (const size_t position : positions) picked.push_back(items[position]);
  return picked;
}

Result WithAction(const char* action, Result result) {
  result.completion.action = action;
  return result;
}

std::vector<Row> InSessionsCase(std::vector<Row> rows, const Fields& columns,
                                const StatementRun& run) {
  const Session& session = run.session();
  return WithShownNames(std::move(rows), columns, session.settings().conventions().name_case,
                        run.catalog(), session.scope());
}

Result RunShow(const ast::Show& show, StatementRun& run) {
  const Entries list = List(show, run);
  const std::vector<size_t> positions = ShownPositions(list.columns, show.terse);
  std::vector<Row> rows;
  for (const Entry& entry : list.entries) {
    if (show.limit && std::ssize(rows) >= *show.limit) break;
    if (!Passes(entry.name, show, run)) continue;
    std::ranges::move(entry.rows(), std::back_inserter(rows));
  }
  // Foreign keys name two tables, and spell those themselves.
  if (show.keys != ast::Constraint::Kind::kForeignKey)
    rows = InSessionsCase(std::move(rows), list.columns, run);
  for (Row& row : rows) row = Pick(row, positions);
  return WithAction("SHOW", Result::Table(Pick(list.columns, positions), rows));
}

std::optional<Fields> FieldsOfShow(const ast::Show& show, StatementRun& run) {
  const Fields columns = List(show, run).columns;
  return Pick(columns, ShownPositions(columns, show.terse));
}

// DESCRIBE TABLE and DESCRIBE VIEW take any relation.
std::pair<ObjectPtr, const Listing*> FindDescribed(const ast::Describe& describe,
                                                   StatementRun& run) {
  const bool takes_any = describe.kind == ObjectKind::kTable || describe.kind == ObjectKind::kView;
  const Resolver resolver = run.resolver();
  ObjectPtr object = resolver.Shown(
      resolver.Get(describe.kind, describe.name, run.session().scope(), privilege::kAny));
  if (!takes_any && object->kind != describe.kind) {
    throw SqlError(SqlState::kWrongObjectType,
                   Concat(object->Label(), " is not a ", ast::KindName(describe.kind)))
        .At(describe.name.offset());
  }
  const Listing& own = HooksOf(object->kind, run).describe;
  return {object, own.rows ? &own : &ShowListing(object->kind, run)};
}

Result Describe(const ast::Describe& describe, StatementRun& run) {
  const auto [object, listing] = FindDescribed(describe, run);
  std::vector<Row> rows = listing->rows(*object, run);
  // The others list the object's columns or properties, and spell those themselves.
  const bool names_object = std::ranges::count(listing->columns, "created_on", &Field::name) > 0;
  if (names_object) rows = InSessionsCase(std::move(rows), listing->columns, run);
  return WithAction("DESCRIBE", Result::Table(listing->columns, rows));
}

std::optional<Fields> FieldsOfDescribe(const ast::Describe& describe, StatementRun& run) {
  return FindDescribed(describe, run).second->columns;
}

}  // namespace

void RegisterShow(Engine& engine) {
  engine.handlers().Add<ast::Show>({Effect::kReads, RunShow, FieldsOfShow}, Access::kByResolver);
  engine.handlers().Add<ast::Describe>({Effect::kReads, Describe, FieldsOfDescribe},
                                       Access::kByResolver);
}

}  // namespace freshet
