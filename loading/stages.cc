// STAGE objects, which keep their options as properties.
#include "loading/stages.h"

#include <re2/re2.h>

#include "loading/copy_options.h"
#include "loading/files/folder_store.h"
#include "loading/named_formats.h"
#include "loading/options.h"
#include "loading/statements.h"
#include "session/engine.h"
#include "session/session.h"
#include "session/statements/show.h"
#include "types/strings.h"

namespace freshet {
namespace {

SqlError InternalStage() {
  return Unsupported("an internal stage")
      .Hint("Create a stage with URL = 'file://folder/', which lies under --stage-root.");
}

Location LocationOfUrl(const std::string& url, const StatementRun& run) {
  if (!ToLower(url).starts_with(kFolderScheme)) {
    const size_t scheme_end = url.find("://");
    if (scheme_end != std::string::npos) {
      throw Unsupported(Concat("a stage on ", url.substr(0, scheme_end), "://"));
    }
    throw SqlError(SqlState::kInvalidParameter,
                   Concat("URL ", Quoted(url), " does not start with ", kFolderScheme));
  }
  const std::optional<std::filesystem::path>& root = run.engine().options().stage_root;
  if (!root) {
    throw SqlError(SqlState::kInsufficientPrivilege,
                   "a file:// stage needs a server that was started with --stage-root");
  }
  auto store = std::make_unique<FolderStore>(*root);
  std::string prefix = url.substr(kFolderScheme.size());
  store->Resolve(prefix);  // Throws if it lies outside.
  return {std::move(store), std::move(prefix)};
}

std::string UrlOf(const Object& stage) {
  return ast::FindOption(KeptOptions(stage), "url")->AsText();
}

// A stage's format is sought beside the stage first.
NameScope FormatScope(const Object& stage, const StatementRun& run) {
  NameScope scope = run.catalog().ScopeOf(stage);
  const NameScope of_session = run.session().scope();
  scope.schemas.insert(scope.schemas.end(), of_session.schemas.begin(), of_session.schemas.end());
  scope.session = of_session.session;
  return scope;
}

bool SetOption(const ast::Option& option, Object& stage, StatementRun& run) {
  const std::string& name = option.name;
  if (name == "url") {
    LocationOfUrl(option.AsText(), run);
  } else if (name == "file_format") {
    CheckFormatOptions(ResolveFormat(option, run.catalog(), FormatScope(stage, run)));
  } else if (name == "copy_options") {
    CheckCopyOptions(NestedOptions(option));
  } else if (name == "directory") {
    const ast::Option* enable = ast::FindOption(NestedOptions(option), "enable");
    if (enable != nullptr && enable->AsBoolean()) throw Unsupported("a stage's DIRECTORY table");
    return true;
  } else if (name == "credentials" || name == "storage_integration" || name == "endpoint") {
    throw Unsupported(Concat("a stage with ", ToUpper(name)));
  } else {
    return name == "encryption";  // It changes nothing, and may hold a key.
  }
  KeepOption(option, stage);
  return true;
}

void Check(Object& stage, const Object* /*before*/, CatalogEdit& /*edit*/, StatementRun& /*run*/) {
  if (!stage.Property("url")) throw InternalStage();
}

std::vector<Row> Show(const Object& stage, StatementRun& run) {
  return {ShowRow(stage, run.catalog(),
                  {Value::String(UrlOf(stage)), Value::String(kOwner), StringOrNull(stage.comment),
                   Value::String("EXTERNAL")})};
}

std::vector<Row> Describe(const Object& stage, StatementRun& run) {
  std::vector<Row> rows;
  const auto add = [&](Text parent, const FormatProperty& property) {
    Row& row = rows.emplace_back(PropertyRow(property));
    row.insert(row.begin(), Value::String(parent));
  };
  for (const FormatProperty& property : FormatProperties(StageFormatOptions(stage, run))) {
    add("STAGE_FILE_FORMAT", property);
  }
  add("STAGE_LOCATION", {"URL", "String", UrlOf(stage), ""});
  return rows;
}

}  // namespace

std::vector<StoredFile> Location::List(const ast::Option* pattern) const {
  if (pattern == nullptr) return store->List(prefix);
  const RE2 expression(DecodedText(*pattern), RE2::Quiet);
  if (!expression.ok()) {
    throw SqlError(SqlState::kInvalidRegularExpression, "invalid PATTERN: " + expression.error())
        .Hint("It is a regular expression for the whole path, such as '.*[.]csv'.")
        .At(pattern->value.offset);
  }
  std::vector<StoredFile> files = store->List(prefix);
  std::erase_if(files,
                [&](const StoredFile& file) { return !RE2::FullMatch(file.key, expression); });
  return files;
}

Location ResolveLocation(const ast::StageLocation& location, const StatementRun& run) {
  using Kind = ast::StageLocation::Kind;
  if (location.kind == Kind::kUrl) return LocationOfUrl(location.path, run);
  if (location.kind != Kind::kNamed) throw InternalStage().At(location.offset);
  ObjectPtr stage = run.catalog().Get(ObjectKind::kStage, location.name, run.session().scope());
  std::string url = UrlOf(*stage);
  if (!url.ends_with('/')) url += '/';
  Location result = LocationOfUrl(url + location.path, run);
  result.stage = std::move(stage);
  return result;
}

ast::Options StageFormatOptions(const Object& stage, const StatementRun& run) {
  const ast::Options options = KeptOptions(stage);
  const ast::Option* format = ast::FindOption(options, "file_format");
  if (format == nullptr) return {};
  return ResolveFormat(*format, run.catalog(), FormatScope(stage, run));
}

void RegisterStages(Handlers& handlers) {
  KindHooks& hooks = handlers.Kind(ObjectKind::kStage);
  hooks.set_option = SetOption;
  hooks.on_store = Check;
  hooks.show = {ShowFields({{"url", TypeId::kText},
                            {"owner", Type::Name()},
                            {"comment", TypeId::kText},
                            {"type", TypeId::kText}}),
                Show};
  hooks.describe = {PropertyFields(), Describe};
  hooks.describe.columns.insert(hooks.describe.columns.begin(), {"parent_property", Type::Name()});
}

}  // namespace freshet
