// The functions on text. Both systems count and compare by code points.
#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "lake/warehouses/trino/expressions.h"
#include "lake/warehouses/trino/values.h"
#include "types/strings.h"

namespace freshet::trino {
namespace {

// By name, for the Snowflake dialect, and with text as the first argument.
constexpr std::pair<const char*, const char*> kTextPatterns[] = {
    {"length", "length($0)"},
    {"octet_length", "length(to_utf8($0))"},
    {"substr", "substr(substr($0, CAST(IF($1 = 0, 1, $1) AS BIGINT)), 1, CAST($2 AS BIGINT))"},
    {"left", "substr($0, 1, CAST($1 AS BIGINT))"},
    {"right", "substr($0, greatest(length($0) - CAST($1 AS BIGINT), 0) + 1)"},
    {"trim", "trim($0, $1)"},
    {"ltrim", "ltrim($0, $1)"},
    {"rtrim", "rtrim($0, $1)"},
    {"lpad",
     "IF($2 = '', substr($0, 1, CAST($1 AS BIGINT)), lpad($0, greatest(CAST($1 AS BIGINT), 0), "
     "$2))"},
    {"rpad",
     "IF($2 = '', substr($0, 1, CAST($1 AS BIGINT)), rpad($0, greatest(CAST($1 AS BIGINT), 0), "
     "$2))"},
    {"reverse", "reverse($0)"},
    {"replace", "IF($1 = '' AND $2 IS NOT NULL, $0, replace($0, $1, $2))"},
    {"contains", "(strpos($0, $1) > 0)"},
    {"startswith", "starts_with($0, $1)"},
    {"endswith", "starts_with(reverse($0), reverse($1))"},
    {"strpos", "strpos($0, $1)"},
    {"split_part",
     "IF($0 IS NOT NULL AND $1 IS NOT NULL AND $2 IS NOT NULL, COALESCE(element_at(IF($1 = '', "
     "ARRAY[$0], split($0, $1)), CAST(IF($2 = 0, 1, $2) AS BIGINT)), ''))"},
};

// The two systems map the case of other letters differently.
std::string InAscii(const Call& call, size_t argument) {
  const std::string failure = Failure(
      SqlState::kFeatureNotSupported,
      Concat("a warehouse computes ", ToUpper(call.name()), " only of ASCII text"), TypeId::kText);
  const std::string text = Concat("$", argument);
  return call.Fill(
      Concat("IF(length(to_utf8(", text, ")) <> length(", text, "), ", failure, ", ", text, ")"));
}

Sql PrintLetterCase(const Call& call) { return Concat(call.name(), "(", InAscii(call, 0), ")"); }

Sql PrintLike(const Call& call) {
  const std::optional<Value> escape = call.constant(2);
  if (!escape) return std::nullopt;
  const auto character = escape->Get<Text>();
  if (character.size() > 1 || (!character.empty() && absl::ascii_isalpha(character[0])) ||
      character == "%" || character == "_") {
    return std::nullopt;
  }
  const std::string end = character.empty() ? ")" : Concat(" ESCAPE ", TextLiteral(character), ")");
  if (call.name() == "like") return call.Fill("($0 LIKE $1") + end;
  const std::string text = InAscii(call, 0);
  return Concat("(lower(", text, ") LIKE lower(", InAscii(call, 1), ")", end);
}

Sql PrintConcatenation(const Call& call) {
  if (!call.expr.function->is_strict) return std::nullopt;
  const bool has_separator = call.name() == "concat_ws";
  std::vector<std::string> pieces;
  for (size_t i = has_separator ? 1 : 0; i < call.expr.arguments.size(); ++i) {
    pieces.push_back(Concat("$", i));
  }
  if (has_separator && pieces.size() == 1) return call.Fill("IF($0 IS NOT NULL, $1)");
  return call.Fill(Concat("(", absl::StrJoin(pieces, has_separator ? " || $0 || " : " || "), ")"));
}

Sql PrintPosition(const Call& call) {
  const std::optional<Value> start = call.constant(2);
  if (!start || start->Get<Int128>() != 1 || call.type(0).id != TypeId::kText) return std::nullopt;
  return call.Fill("strpos($1, $0)");
}

Sql PrintDigest(const Call& call) {
  const std::string algorithm = ToLower(call.detail());
  if (algorithm == "sha224" || algorithm == "sha384") return std::nullopt;
  return call.Fill(Concat("lower(to_hex(", algorithm,
                          call.type(0).id == TypeId::kText ? "(to_utf8($0))))" : "($0)))"));
}

}  // namespace

void AddTextRules(Rules& rules) {
  for (const auto& [name, pattern] : kTextPatterns) {
    rules[name] = [pattern = pattern](const Call& call) -> Sql {
      if (call.type(0).id != TypeId::kText || !call.detail().empty()) return std::nullopt;
      return call.Fill(pattern);
    };
  }
  rules["upper"] = rules["lower"] = PrintLetterCase;
  rules["like"] = rules["ilike"] = PrintLike;
  rules["||"] = rules["concat"] = rules["concat_ws"] = PrintConcatenation;
  rules["position"] = PrintPosition;
  rules["md5"] = rules["sha1"] = rules["sha2"] = PrintDigest;
}

}  // namespace freshet::trino
