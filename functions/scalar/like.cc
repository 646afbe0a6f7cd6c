#include "functions/scalar/like.h"

#include <utility>

#include "absl/strings/str_replace.h"
#include "functions/arguments.h"
#include "functions/families.h"
#include "functions/scalar/letter_case.h"
#include "functions/vectorize.h"
#include "types/cancel_scope.h"
#include "types/strings.h"
#include "types/utf8.h"
#include "types/value_text.h"

namespace freshet {
namespace {

// The pieces between a pattern's % signs. The first must start the text and the last must end it;
// taking each other piece at its first match never loses one, so there is no backtracking.
class LikePattern {
 public:
  LikePattern(Text pattern, Text escape, bool ignores_case)
      : pieces_(LikePieces(pattern, escape, ignores_case)) {}

  bool Matches(Text text) const {
    if (!TakePrefix(text, pieces_.front())) return false;
    if (pieces_.size() == 1) return text.empty();
    for (size_t i = 1; i + 1 < pieces_.size(); ++i) {
      if (!TakeThrough(text, pieces_[i])) return false;
    }
    const Text last = pieces_.back();
    if (last.find(kAnyCharacter) == Text::npos) return text.ends_with(last);
    const size_t length = CountCharacters(text);
    if (length < CountCharacters(last)) return false;
    text = SkipCharacters(text, length - CountCharacters(last));
    return TakePrefix(text, last);
  }

 private:
  // A piece may nearly match at each place, so the search for a longer one must be able to stop.
  static constexpr size_t kMostSoughtBytes = 64;

  static bool TakePrefix(Text& text, Text piece) {
    Text rest = text;
    for (const char byte : piece) {
      if (rest.empty() || (byte != kAnyCharacter && byte != rest.front())) return false;
      rest = byte == kAnyCharacter ? SkipCharacters(rest, 1) : rest.substr(1);
    }
    text = rest;
    return true;
  }

  // Drops the text up to the end of the piece's first match.
  static bool TakeThrough(Text& text, Text piece) {
    const Text literal_start = piece.substr(0, piece.find(kAnyCharacter));
    while (true) {
      const size_t candidate = text.find(literal_start.substr(0, kMostSoughtBytes));
      if (candidate == Text::npos) return false;
      text.remove_prefix(candidate);
      if (TakePrefix(text, piece)) return true;
      if (piece.size() > kMostSoughtBytes) CancelScope::Poll();
      if (TakeCharacter(text).empty()) return false;
    }
  }

  std::vector<std::string> pieces_;
};

ExprPtr BindLike(const CallSite& call) {
  RequireArguments(call, 2, 3);
  // Tools escape the names that they look up in the catalogs as PostgreSQL does.
  const Type type = call.arguments[0]->type;
  const bool is_name = type.folds_case || type.flavor == Flavor::kName;
  const bool ignores_case = type.folds_case || call.name == "ilike";
  const Text default_escape = is_name || call.dialect == Dialect::kPostgres ? "\\" : "";
  ExprPtr escape = call.arguments.size() == 3 ? AsText(call.arguments[2])
                                              : MakeConstant(Value::String(default_escape));
  return MakeRowCall(
      {.name = ignores_case ? "ilike" : "like"}, TypeId::kBoolean,
      {AsText(call.arguments[0]), AsText(call.arguments[1]), std::move(escape)},
      [ignores_case](KernelScope& scope, Text text, Text pattern, Text escape_character) {
        const auto compile = [&] { return LikePattern(pattern, escape_character, ignores_case); };
        const LikePattern& like = scope.Cached(pattern, escape_character, compile);
        return ignores_case ? like.Matches(LowerCase(text)) : like.Matches(text);
      });
}

}  // namespace

std::vector<std::string> LikePieces(Text pattern, Text escape, bool ignores_case) {
  // Snowflake's scripts double each backslash in a string, as in ESCAPE '\\'.
  std::string undoubled;
  if (escape == R"(\\)") {
    undoubled = absl::StrReplaceAll(std::string(pattern), {{R"(\\)", R"(\)"}});
    pattern = undoubled;
    escape.remove_suffix(1);
  }
  if (CountCharacters(escape) > 1) {
    throw InvalidArgument(Concat("the escape ", QuotedValue(escape), " is not one character"));
  }
  std::vector<std::string> pieces(1);
  for (Text rest = pattern; !rest.empty();) {
    Text character = TakeCharacter(rest);
    if (character == escape) {
      if (rest.empty()) {
        throw InvalidArgument(Concat("the pattern ", QuotedValue(pattern), " ends in its escape"));
      }
      character = TakeCharacter(rest);
    } else if (character == "%") {
      pieces.emplace_back();
      continue;
    } else if (character == "_") {
      pieces.back() += kAnyCharacter;
      continue;
    }
    pieces.back() += ignores_case ? LowerCase(character) : std::string(character);
  }
  return pieces;
}

void RegisterLikeFunctions(FunctionRegistry& registry) {
  for (const char* name : {"like", "ilike"}) registry.AddScalar(name, BindLike);
}

}  // namespace freshet
