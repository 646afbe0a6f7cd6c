#include "statements/tables/tables.h"

#include <algorithm>
#include <utility>

#include "catalog/fed_tables.h"
#include "catalog/retention.h"
#include "functions/operators.h"
#include "parser/tokens/lexer.h"
#include "parser/type_names.h"
#include "session/engine.h"
#include "session/objects.h"
#include "session/parameters.h"
#include "session/sequences.h"
#include "session/statement_run.h"
#include "session/tag_values.h"
#include "statements/dml.h"
#include "statements/register.h"
#include "statements/tables/table_details.h"
#include "types/collation.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr size_t kMostColumns = 10'000;

bool SetTableOption(const ast::Option& option, Object& table, StatementRun& run) {
  if (option.name == "cluster_by") {
    table.cluster_by = option.AsText();
  } else if (option.name == "change_tracking") {
    table.Edit<TableDetails>().change_tracking = option.AsBoolean();
  } else if (option.name == "enable_schema_evolution") {
    table.Edit<TableDetails>().enable_schema_evolution = option.AsBoolean();
  } else {
    return SetRetentionOption(option, table, run);
  }
  return true;
}

}  // namespace

Column& ColumnNamed(Object& relation, const ast::Identifier& name) {
  if (const std::optional<size_t> position = relation.FindColumn(name)) {
    return relation.columns[*position];
  }
  throw SqlError(SqlState::kUndefinedColumn,
                 Concat("column ", Quoted(name.text), " of ", relation.Label(), " does not exist"))
      .At(name.offset);
}

void CheckColumnNameIsFree(const std::string& name, const Object& relation) {
  if (std::ranges::count(relation.columns, name, &Column::name) == 0) return;
  throw SqlError(SqlState::kDuplicateColumn,
                 Concat("column ", Quoted(name), " appears twice in ", relation.Label()))
      .Hint("Give each column a name of its own, as with AS.");
}

ast::Identity IdentityOf(const Column& column, const Catalog& catalog) {
  const auto& sequence = catalog.Find(column.identity_sequence)->As<SequenceDetails>();
  return {sequence.first(), sequence.step()};
}

CollationId DefaultCollation(const Object& table, const Catalog& catalog) {
  if (table.kind != ObjectKind::kTable) return kNoCollation;
  const ParameterValues values =
      ParametersOf(ParameterHolders(std::make_shared<const Object>(table), catalog));
  const auto found = values.find("default_ddl_collation");
  return found == values.end() ? kNoCollation : Collation::Intern(found->second.value);
}

void AddColumn(Column column, Object& relation) {
  CheckColumnNameIsFree(column.name, relation);
  if (relation.columns.size() == kMostColumns) {
    throw SqlError(SqlState::kLimitExceeded,
                   Concat("a table has at most ", kMostColumns, " columns"));
  }
  column.stored.type = ColumnTypeIn(relation, column.type());
  column.stored.id = ++relation.last_column_id;
  relation.columns.push_back(std::move(column));
}

BoundQuery AddColumnsOfQuery(const BoundQuery& query,
                             const std::vector<ast::ColumnDefinition>& listed, Object& relation,
                             Binding& binding) {
  if (!listed.empty() && listed.size() != query.names.size()) {
    throw SqlError(SqlState::kSyntaxError,
                   Concat(relation.Label(), " lists ", listed.size(),
                          " columns, but its query has ", query.names.size()));
  }
  const CollationId by_default = DefaultCollation(relation, binding.environment.catalog());
  BoundQuery cast;
  op::Project casts;
  PlanColumns columns;
  for (size_t i = 0; i < query.names.size(); ++i) {
    Column column{.name = query.names[i]};
    ExprPtr value = query.plan->columns[i].ref();
    Type type = value->type.Storable();
    bool names_collation = type.IsCollated() || value->type.has_explicit_collation;
    if (!listed.empty()) {
      column = {.name = listed[i].name.text,
                .not_null = listed[i].not_null,
                .comment = listed[i].comment,
                .is_quoted = listed[i].name.quoted};
      if (!listed[i].tags.empty()) {
        column.tags = TagValuesOf(listed[i].tags, StatementRun::Of(binding.environment.context()));
      }
      if (const std::optional<ast::TypeName>& written = listed[i].type) {
        type = ResolveType(*written, binding.dialect);
        column.structure = written->structure;
        names_collation = written->collation.has_value();
      }
    }
    if (type.id == TypeId::kText && !names_collation) type.collation = by_default;
    column.stored.type = type = ColumnTypeIn(relation, type);
    casts.exprs.push_back(MakeCast(std::move(value), type));
    columns.push_back(binding.columns.Add(column.name, type));
    cast.names.push_back(column.name);
    AddColumn(std::move(column), relation);
  }
  cast.plan = MakePlan(std::move(casts), {query.plan}, columns);
  return cast;
}

void MarkQuotedColumns(const StoredSql& query, const std::vector<ObjectPtr>& reads,
                       Object& relation) {
  std::map<std::string, bool> is_quoted;
  for (const ObjectPtr& read : reads) {
    for (const Column& column : read->columns) is_quoted.emplace(column.name, column.is_quoted);
  }
  const std::vector<Token> tokens = Lexer(query.text, query.parse_options()).NextPiece();
  for (size_t i = 1; i < tokens.size(); ++i) {
    if (!tokens[i - 1].Is("as") || !tokens[i].IsName()) continue;
    is_quoted[tokens[i].text] = tokens[i].kind == TokenKind::kQuotedName;
  }
  for (Column& column : relation.columns) column.is_quoted = is_quoted[column.name];
}

bool SetRetentionOption(const ast::Option& option, Object& object, StatementRun& /*run*/) {
  if (option.name != kRetentionDays && option.name != kExtensionDays) return false;
  if (option.AsInteger() < 0 || option.AsInteger() > kMostRetentionDays) {
    throw SqlError(SqlState::kInvalidParameter,
                   Concat(ToUpper(option.name), " must be from 0 to ", kMostRetentionDays));
  }
  object.parameters[option.name] = Concat(option.AsInteger());
  return true;
}

void RegisterTables(Engine& engine) {
  KindHooks& hooks = engine.handlers().Kind(ObjectKind::kTable);
  hooks.set_option = SetTableOption;
  hooks.unset_option = UnsetTagged<TableDetails>;
  hooks.on_clone = [](const Object& source, Object& copy, const Cloning& cloning) {
    RequireReadable(source);
    copy.fed_by = 0;
    for (Column& column : copy.columns) {
      column.identity_sequence = cloning.Follow(column.identity_sequence);
    }
    cloning.run.transaction().CloneTable(source.id, cloning.version, copy.id);
    return true;
  };
  hooks.before_drop = [](const Object& table, bool /*cascades*/, StatementRun& /*run*/) {
    RefuseIfFed(table, "drop");
    return std::vector<ObjectPtr>();
  };
  hooks.on_drop = [](const Object& table, CatalogEdit& edit) {
    edit.transaction().DropTable(table.id);
    edit.transaction().DeleteRecords(LoadMarkPrefix(table.id));
  };
}

}  // namespace freshet
