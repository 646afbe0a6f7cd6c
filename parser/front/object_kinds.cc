#include "parser/front/object_kinds.h"

#include "types/strings.h"

namespace freshet {
namespace {

using ast::ObjectKind;

constexpr std::pair<std::string_view, ObjectKind> kKinds[] = {
    {"masking policy", ObjectKind::kMaskingPolicy},
    {"row access policy", ObjectKind::kRowAccessPolicy},
    {"database", ObjectKind::kDatabase},
    {"schema", ObjectKind::kSchema},
    {"table", ObjectKind::kTable},
    {"view", ObjectKind::kView},
    {"materialized view", ObjectKind::kView},
    {"sequence", ObjectKind::kSequence},
    {"stream", ObjectKind::kStream},
    {"task", ObjectKind::kTask},
    {"dynamic table", ObjectKind::kDynamicTable},
    {"external table", ObjectKind::kExternalTable},
    {"tag", ObjectKind::kTag},
    {"data metric function", ObjectKind::kDataMetric},
    {"stage", ObjectKind::kStage},
    {"file format", ObjectKind::kFileFormat},
    {"warehouse", ObjectKind::kWarehouse},
    {"resource monitor", ObjectKind::kResourceMonitor},
    {"role", ObjectKind::kRole},
    {"user", ObjectKind::kUser},
    {"pipe", ObjectKind::kPipe},
    {"secret", ObjectKind::kSecret},
    {"connection", ObjectKind::kConnection},
    {"source", ObjectKind::kSource},
    {"alert", ObjectKind::kAlert},
    {"procedure", ObjectKind::kProcedure},
    {"function", ObjectKind::kUserFunction},
    {"storage integration", ObjectKind::kIntegration},
    {"notification integration", ObjectKind::kIntegration},
    {"catalog integration", ObjectKind::kIntegration},
    {"external volume", ObjectKind::kExternalVolume},
    {"integration", ObjectKind::kIntegration},
};

constexpr std::pair<std::string_view, ObjectKind> kListedKinds[] = {
    {"columns", ObjectKind::kColumn},
    {"functions", ObjectKind::kFunction},
    {"builtin functions", ObjectKind::kFunction},
    {"user functions", ObjectKind::kUserFunction},
    {"user procedures", ObjectKind::kProcedure},
    {"parameters", ObjectKind::kParameter},
    {"variables", ObjectKind::kVariable},
};

constexpr std::string_view kUnsupportedKinds[] = {
    "external function",
    "aggregate function",
    "api integration",
    "security integration",
    "external access integration",
    "database role",
    "network policy",
    "network rule",
    "password policy",
    "session policy",
    "authentication policy",
    "aggregation policy",
    "projection policy",
    "share",
    "listing",
    "external listing",
    "replication group",
    "failover group",
    "managed account",
    "account",
    "application package",
    "application role",
    "application",
    "streamlit",
    "notebook",
    "git repository",
    "hybrid table",
    "event table",
    "semantic view",
    "cortex search service",
    "compute pool",
    "service",
    "image repository",
    "model",
    "trigger",
    "type",
    "domain",
    "extension",
    "transaction",
    "lock",
    "imported key",
    "region",
};

// As in DROP FUNCTION f(TABLE(NUMBER)).
bool AtFunctionOfTable(Cursor cursor) {
  if (!cursor.Accept("function")) return false;
  cursor.ReadUntil({"("});
  return cursor.Is("( table (");
}

std::string Plural(std::string_view noun) {
  if (noun.ends_with("cy") || noun.ends_with("ry")) {
    return Concat(noun.substr(0, noun.size() - 1), "ies");
  }
  return Concat(noun, "s");
}

}  // namespace

std::optional<ObjectKind> TryReadKind(Cursor& cursor) {
  if (AtFunctionOfTable(cursor) && cursor.Accept("function")) return ObjectKind::kDataMetric;
  // These have no plural among the kinds, or a grant on ALL ICEBERG TABLES would open the others.
  if (cursor.Accept("iceberg table")) return ObjectKind::kTable;
  if (cursor.Accept("dynamic iceberg table")) return ObjectKind::kDynamicTable;
  if (const std::string_view words = UnsupportedKindAt(cursor); !words.empty()) {
    throw Unsupported(ToUpper(words)).At(cursor.offset());
  }
  for (const auto& [words, kind] : kKinds) {
    if (cursor.Accept(words)) return kind;
  }
  return std::nullopt;
}

std::string_view UnsupportedKindAt(const Cursor& cursor) {
  for (const std::string_view words : kUnsupportedKinds) {
    Cursor ahead = cursor;
    if (ahead.Accept(words) && !ahead.AtEnd() && !ahead.Is(".")) return words;
  }
  return {};
}

std::optional<ObjectKind> KindOfPlural(Cursor words) {
  for (const auto& [singular, kind] : kKinds) {
    if (words.Accept(Plural(singular))) return words.AtEnd() ? std::optional(kind) : std::nullopt;
  }
  return std::nullopt;
}

ObjectKind ReadKind(Cursor& cursor) {
  if (const std::optional<ObjectKind> kind = TryReadKind(cursor)) return *kind;
  if (cursor.Is("snowflake . ml")) throw Unsupported("SNOWFLAKE.ML").At(cursor.offset());
  throw cursor.SyntaxError();
}

std::optional<ObjectKind> TryReadPluralKind(Cursor& cursor) {
  for (const auto& [words, kind] : kListedKinds) {
    if (cursor.Accept(words)) return kind;
  }
  for (const auto& [words, kind] : kKinds) {
    if (cursor.Accept(Plural(words))) return kind;
  }
  for (const std::string_view words : kUnsupportedKinds) {
    if (const std::string plural = Plural(words); cursor.Is(plural)) {
      throw Unsupported(Concat("SHOW ", ToUpper(plural))).At(cursor.offset());
    }
  }
  return std::nullopt;
}

bool IsAccountKind(ObjectKind kind) {
  return kind == ObjectKind::kWarehouse || kind == ObjectKind::kResourceMonitor ||
         kind == ObjectKind::kRole || kind == ObjectKind::kUser;
}

}  // namespace freshet
