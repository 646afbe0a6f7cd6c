#include "lake/table_statements.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "lake/volumes/catalog_integrations.h"
#include "loading/options.h"
#include "parser/parser.h"
#include "session/object_guards.h"
#include "session/objects.h"
#include "session/parameters.h"
#include "session/statement_run.h"

namespace freshet {
namespace {

constexpr std::string_view kIcebergOptions[] = {
    "catalog",           "external_volume",    "base_location",
    "catalog_namespace", "catalog_table_name", "metadata_file_path",
    "auto_refresh",      "iceberg_version",    "storage_serialization_policy",
    "target_file_size"};
constexpr size_t kMostLocationBytes = 500;

// Every engine must read the URL alike, so it has no character that needs escaping.
std::string BaseLocationIn(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, '/', absl::SkipEmpty());
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || Text("_-./=$").find(c) != Text::npos;
  };
  const auto is_hidden = [](const std::string& part) { return part.starts_with('.'); };
  if (text.size() <= kMostLocationBytes && std::ranges::all_of(text, is_plain) &&
      std::ranges::none_of(parts, is_hidden)) {
    return absl::StrJoin(parts, "/");
  }
  throw SqlError(SqlState::kInvalidParameter, Concat(Quoted(text), " cannot be a BASE_LOCATION"))
      .Hint(
          "It is a path of up to 500 letters, digits and _ - . = $ /, in which no name starts with "
          "a dot.");
}

ObjectId CatalogNamed(const ast::ObjectName& name, const StatementRun& run) {
  if (name.parts.size() == 1 && EqualsIgnoreCase(name.last().text, "snowflake")) return 0;
  const ObjectPtr integration =
      run.resolver().Get(ObjectKind::kIntegration, name, {}, privilege::kUsage);
  if (IsCatalogIntegration(*integration)) return integration->id;
  throw SqlError(SqlState::kWrongObjectType,
                 integration->Label() + " is not a catalog integration");
}

ObjectId VolumeNamed(const ast::ObjectName& name, const StatementRun& run) {
  return run.resolver().Get(ObjectKind::kExternalVolume, name, {}, privilege::kUsage)->id;
}

// What its schema, its database or the account sets.
std::optional<std::string> InheritedText(const Object& table, const char* parameter,
                                         const StatementRun& run) {
  const ParameterValues values =
      ParametersOf(ParameterHolders(run.catalog().Find(table.parent), run.catalog()));
  const auto found = values.find(parameter);
  return found == values.end() || found->second.value.empty() ? std::nullopt
                                                              : std::optional(found->second.value);
}

void SetIcebergOption(const ast::Option& option, Object& table, StatementRun& run) {
  const std::string& name = option.name;
  if (!table.iceberg) {
    throw SqlError(SqlState::kSyntaxError, ToUpper(name) + " is an option of Iceberg tables")
        .Hint("Write CREATE ICEBERG TABLE or CREATE DYNAMIC ICEBERG TABLE.");
  }
  IcebergOptions& options = *table.iceberg;
  if (name == "catalog" &&
      CatalogNamed(NameIn(option, "a catalog"), run) != options.catalog_integration) {
    throw Unsupported("writing a table of another catalog, or moving a table to one,")
        .Hint(
            "Leave out the columns to read a table that is there, or write CATALOG = 'SNOWFLAKE'.");
  }
  if (name == "metadata_file_path") {
    throw SqlError(SqlState::kSyntaxError,
                   "METADATA_FILE_PATH is for creating a table of another catalog")
        .Hint("ALTER ICEBERG TABLE ... REFRESH 'path' moves one to another metadata file.");
  }
  if (name == "external_volume") options.volume = VolumeNamed(NameIn(option, "a volume"), run);
  if (name == "base_location") options.base_location = BaseLocationIn(option.AsText());
  if (name == "catalog_namespace") options.catalog_namespace = option.AsText();
  if (name == "catalog_table_name") options.catalog_table_name = option.AsText();
  if (name == "auto_refresh") options.auto_refresh = option.AsBoolean();
  if (name == "iceberg_version" && option.AsInteger() != 2) throw UnsupportedValue(option);
}

void CheckManaged(const Object& table) {
  const IcebergOptions& options = *table.iceberg;
  if (!options.catalog_table_name.empty() || !options.catalog_namespace.empty() ||
      options.auto_refresh) {
    throw SqlError(SqlState::kSyntaxError,
                   "CATALOG_TABLE_NAME, CATALOG_NAMESPACE and AUTO_REFRESH are for the tables of "
                   "another catalog");
  }
  if (table.access.has_policies()) RefusePolicyIfPublished(table);
  PublishedSchema(table, /*is_copy=*/false);
  for (const Column& column : table.columns) {
    if (column.type() == ColumnTypeIn(table, column.type())) continue;
    throw Unsupported(
        Concat("column ", Quoted(column.name), ", which has nanoseconds, in an Iceberg table"))
        .Hint("CREATE ICEBERG TABLE ... AS SELECT cuts its values to microseconds.");
  }
}

void CheckForeign(const Object& table, const Catalog& catalog) {
  const ObjectPtr integration = catalog.Find(table.iceberg->catalog_integration);
  if (table.iceberg->auto_refresh && integration && !CatalogIntegration(*integration).rest) {
    throw Unsupported("AUTO_REFRESH with an OBJECT_STORE catalog")
        .Hint("Only a REST catalog can tell of a new metadata file.");
  }
}

void InheritVolume(Object& table, const StatementRun& run) {
  if (table.iceberg->volume != 0) return;
  const std::optional<std::string> name = InheritedText(table, "external_volume", run);
  if (!name) {
    throw SqlError(SqlState::kSyntaxError, table.Label() + " needs an EXTERNAL_VOLUME")
        .Hint("Name one here, or set that parameter on the schema, the database or the account.");
  }
  table.iceberg->volume = VolumeNamed(ParseObjectName(*name), run);
}

// What a table names stays for its life.
void CheckUnchanged(const Object& table, const Object& before) {
  std::optional<IcebergOptions> kept = before.iceberg;
  if (kept && table.iceberg) kept->auto_refresh = table.iceberg->auto_refresh;
  if (table.iceberg == kept) return;
  throw SqlError(
      SqlState::kWrongState,
      Concat("whether ", table.Label(),
             " is an Iceberg table, and its catalog, volume and location, cannot be changed"))
      .Hint("Use CREATE OR REPLACE.");
}

void CheckStoredIceberg(Object& table, const Object* before, CatalogEdit& edit, StatementRun& run) {
  if (!table.iceberg) return before == nullptr ? void() : CheckUnchanged(table, *before);
  if (table.session != 0) throw Unsupported("a temporary Iceberg table");
  if (before == nullptr) {
    InheritVolume(table, run);
    // A clone names the volume of its source.
    if (const ObjectPtr volume = edit.catalog().Find(table.iceberg->volume))
      run.resolver().Require(*volume, privilege::kUsage);
  } else {
    // CREATE OR ALTER may leave out what was inherited.
    if (before->iceberg && table.iceberg->volume == 0)
      table.iceberg->volume = before->iceberg->volume;
    if (before->iceberg && table.iceberg->base_location.empty())
      table.iceberg->base_location = before->iceberg->base_location;
    CheckUnchanged(table, *before);
  }
  if (IsForeignIceberg(table)) return CheckForeign(table, edit.catalog());
  CheckManaged(table);
  if (before != nullptr) return;
  const Volume volume(table.iceberg->volume, edit.catalog(), run.engine(), [] {});
  volume.CheckWritable();
  const std::optional<std::string> prefix = InheritedText(table, "base_location_prefix", run);
  if (prefix && table.iceberg->base_location.empty())
    table.iceberg->base_location = BaseLocationIn(Concat(*prefix, "/", table.name));
}

Result CreateForeignTable(const ast::CreateForeignTable& statement, StatementRun& run,
                          const SnapshotFollower& follower) {
  if (statement.mode.or_alter) throw Unsupported("OR ALTER for a table of another catalog");
  // No other statement may set these two.
  ast::Create rest = statement;
  std::erase_if(rest.options, [](const ast::Option& option) {
    return option.name == "catalog" || option.name == "metadata_file_path";
  });
  Creation creation(rest, run);
  if (creation.is_needless()) return creation.result();
  Object& table = creation.object();
  if (const ast::Option* catalog = ast::FindOption(statement.options, "catalog")) {
    table.iceberg->catalog_integration = CatalogNamed(NameIn(*catalog, "a catalog"), run);
  } else if (const std::optional<std::string> inherited = InheritedText(table, "catalog", run)) {
    table.iceberg->catalog_integration = CatalogNamed(ParseObjectName(*inherited), run);
  }
  if (!IsForeignIceberg(table)) {
    throw SqlError(SqlState::kSyntaxError,
                   table.Label() + " needs columns, a query, or the CATALOG that has it");
  }
  InheritVolume(table, run);
  const ast::Option* path = ast::FindOption(statement.options, "metadata_file_path");
  follower.Follow(table, path == nullptr ? std::nullopt : std::optional(path->AsText()), run);
  return creation.Commit();
}

Result RefreshForeignTable(const ast::Alter& statement, StatementRun& run,
                           SnapshotFollower& follower) {
  if (const ObjectPtr table =
          FindObject(statement.kind, statement.name, statement.if_exists, run)) {
    if (!IsForeignIceberg(*table)) {
      throw SqlError(SqlState::kWrongObjectType, Concat("cannot refresh ", table->Label(),
                                                        ": it is no table of another catalog"));
    }
    const ast::Options& path = statement.options;
    follower.Refresh(table->id, path.empty() ? std::nullopt : std::optional(path.front().AsText()),
                     run);
  }
  return Result::Done("ALTER TABLE");
}

void AddIcebergHooks(KindHooks& hooks) {
  const KindHooks plain = hooks;
  hooks.set_option = [plain](const ast::Option& option, Object& table, StatementRun& run) {
    if (std::ranges::count(kIcebergOptions, option.name) == 0)
      return plain.set_option(option, table, run);
    SetIcebergOption(option, table, run);
    return true;
  };
  hooks.unset_option = [plain](const std::string& name, Object& table) {
    if (table.iceberg && name == "auto_refresh") table.iceberg->auto_refresh = false;
    plain.unset_option(name, table);
  };
  hooks.on_store = [plain](Object& table, const Object* before, CatalogEdit& edit,
                           StatementRun& run) {
    CheckStoredIceberg(table, before, edit, run);
    plain.on_store(table, before, edit, run);
  };
}

}  // namespace

void RegisterIcebergTables(Engine& engine, SnapshotFollower& follower) {
  Handlers& handlers = engine.handlers();
  AddIcebergHooks(handlers.Kind(ObjectKind::kTable));
  AddIcebergHooks(handlers.Kind(ObjectKind::kDynamicTable));
  const auto create = [&](const ast::CreateForeignTable& statement, StatementRun& run) {
    return CreateForeignTable(statement, run, follower);
  };
  handlers.Add<ast::CreateForeignTable>({Effect::kDefines, create}, Access::kByResolver);
  handlers.Kind(ObjectKind::kTable).refresh.run = [&](const ast::Alter& statement,
                                                      StatementRun& run) {
    return RefreshForeignTable(statement, run, follower);
  };
}

}  // namespace freshet
