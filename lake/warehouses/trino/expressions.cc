#include "lake/warehouses/trino/expressions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "functions/evaluator.h"
#include "lake/warehouses/query_engine.h"
#include "lake/warehouses/trino/values.h"
#include "types/strings.h"

namespace freshet::trino {
namespace {

constexpr size_t kLongestRepeated = 300;
// The columns from here on are the arguments of a composite call.
constexpr ColumnId kFirstPlaceholder = 0xFF00'0000;

const Rules& AllRules() {
  static const Rules kRules = [] {
    Rules rules;
    for (const auto add :
         {AddCastRules, AddLogicRules, AddNumberRules, AddTextRules, AddTimeRules}) {
      add(rules);
    }
    return rules;
  }();
  return kRules;
}

// The pattern, with what `replace` gives for each $ and its number.
std::string Substituted(std::string_view pattern,
                        const std::function<std::string(size_t)>& replace) {
  std::string text;
  for (size_t at = 0; at < pattern.size();) {
    if (pattern[at] != '$') {
      text += pattern[at++];
      continue;
    }
    size_t number = 0;
    for (++at; at < pattern.size() && absl::ascii_isdigit(pattern[at]); ++at) {
      number = number * 10 + (pattern[at] - '0');
    }
    text += replace(number);
  }
  return text;
}

std::vector<int> CountUses(std::string_view pattern, size_t arguments) {
  std::vector<int> uses(arguments);
  Substituted(pattern, [&](size_t number) {
    ++uses.at(number);
    return "";
  });
  return uses;
}

bool IsInstant(const ExprPtr& expr) { return expr->type.id == TypeId::kTimestampLtz; }

bool ReadsZone(const Expr& call) {
  static constexpr std::array kOfInstants = {
      "=", "<>", "<", "<=", ">", ">=", "<=>", "in", "is_null", "greatest", "least", "nullif"};
  const bool gives_instant = call.type.id == TypeId::kTimestampLtz;
  if (!gives_instant && std::ranges::none_of(call.arguments, IsInstant)) return false;
  if (call.IsCallTo("cast")) return !gives_instant || !IsInstant(call.arguments[0]);
  return std::ranges::count(kOfInstants, call.function->name) == 0;
}

SqlError CannotSendCall(const Expr& call, bool is_listed) {
  const std::string& name = call.function->name;
  std::vector<std::string> types;
  for (const ExprPtr& argument : call.arguments) types.push_back(argument->type.ToString());
  if (name == "cast" || name == "try_cast") {
    return CannotSend(Concat(ToUpper(name), " from ", types[0], " to ", call.type.ToString()));
  }
  const char* kind = absl::ascii_isalpha(name[0]) ? "the function " : "the operator ";
  if (!is_listed) return CannotSend(Concat(kind, ToUpper(name)));
  return CannotSend(Concat("this form of ", kind, ToUpper(name)))
      .Detail(Concat("Its arguments have the types ", absl::StrJoin(types, ", "), "."));
}

}  // namespace

std::string ExpressionPrinter::NameOf(ColumnId column) {
  if (column >= kFirstPlaceholder) return Concat("$", column - kFirstPlaceholder);
  return Concat("v", numbers_.try_emplace(column, numbers_.size() + 1).first->second);
}

std::string ExpressionPrinter::Print(const Expr& expr) {
  switch (expr.kind) {
    case Expr::Kind::kColumn:
      return NameOf(expr.column);
    case Expr::Kind::kConstant:
      return Literal(expr.constant);
    case Expr::Kind::kCall:
      return PrintCall(expr);
    case Expr::Kind::kAnd:
      return PrintAll(expr, "(", " AND ");
    case Expr::Kind::kOr:
      return PrintAll(expr, "(", " OR ");
    case Expr::Kind::kCase:
      return PrintCase(expr);
    case Expr::Kind::kCoalesce:
      return PrintAll(expr, "COALESCE(", ", ");
    case Expr::Kind::kSlot:
      break;
  }
  FRESHET_UNREACHABLE();
}

std::string ExpressionPrinter::PrintComparable(const Expr& expr) {
  if (expr.type.id != TypeId::kFloat) return Print(expr);
  if (expr.kind == Expr::Kind::kConstant) {
    if (expr.constant.is_null() || !std::isnan(expr.constant.Get<double>())) return Print(expr);
    throw CannotSend("a comparison with NaN");
  }
  const std::string failure =
      Failure(SqlState::kFeatureNotSupported, "a warehouse cannot compare or sort NaN", expr.type);
  // Adding zero makes the two zeros one.
  return Fill(Concat("IF(is_nan($0), ", failure, ", $0 + 0e0)"), {Print(expr)});
}

std::string ExpressionPrinter::PrintKey(const SortKey& key) {
  return Concat(PrintComparable(*key.expr), key.order.descending ? " DESC" : "",
                key.order.nulls_first ? " NULLS FIRST" : " NULLS LAST");
}

std::string ExpressionPrinter::PrintComposite(
    const std::vector<ExprPtr>& arguments,
    const std::function<ExprPtr(const std::vector<ExprPtr>&)>& define) {
  std::vector<ExprPtr> inputs = arguments;
  std::vector<std::string> texts;
  for (ExprPtr& input : inputs) {
    if (input->kind == Expr::Kind::kConstant) continue;
    texts.push_back(Print(*input));
    input = MakeColumn(kFirstPlaceholder + texts.size() - 1, input->type);
  }
  // A constant may need a cast, as a date that is written as text does.
  const ExprPtr body = Rewrite(define(inputs), [&](const ExprPtr& part) -> ExprPtr {
    const std::optional<Value> value = FoldLiteral(*part, settings_);
    return value ? MakeConstant(*value) : nullptr;
  });
  return Fill(Print(*body), std::move(texts));
}

std::string ExpressionPrinter::Fill(std::string_view pattern, std::vector<std::string> arguments) {
  const std::vector<int> uses = CountUses(pattern, arguments.size());
  std::string before;
  std::string after;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (uses[i] < 2 || arguments[i].size() <= kLongestRepeated) continue;
    const std::string name = Concat("x", ++bound_names_);
    before += Concat("transform(ARRAY[", std::exchange(arguments[i], name), "], ", name, " -> ");
    after += ")[1]";
  }
  return Concat(before, Substituted(pattern, [&](size_t number) { return arguments[number]; }),
                after);
}

// Trino rounds a quotient to the larger scale of the two sides.
std::string ExpressionPrinter::Quotient(std::string dividend, std::string divisor,
                                        int divisor_scale, Type result) {
  NoteArithmetic();
  if (divisor_scale > result.scale) {
    const std::string factor =
        Concat(" * DECIMAL '1", std::string(divisor_scale - result.scale, '0'), "'");
    dividend += factor;
    divisor = CastTo(divisor + factor, Type::Number(kMaxPrecision, result.scale));
  }
  return Concat("(", CastTo(dividend, Type::Number(kMaxPrecision, result.scale)), " / ", divisor,
                ")");
}

std::string ExpressionPrinter::PrintAll(const Expr& expr, std::string_view before,
                                        std::string_view between) {
  std::string sql(before);
  for (const ExprPtr& argument : expr.arguments) {
    sql += Concat(sql.size() == before.size() ? "" : between, Print(*argument));
  }
  return sql + ")";
}

std::string ExpressionPrinter::PrintCase(const Expr& expr) {
  std::string sql = "CASE";
  for (size_t i = 0; i + 1 < expr.arguments.size(); i += 2) {
    sql += " WHEN " + Print(*expr.arguments[i]);
    sql += " THEN " + Print(*expr.arguments[i + 1]);
  }
  return Concat(sql, " ELSE ", Print(*expr.arguments.back()), " END");
}

std::string ExpressionPrinter::PrintCall(const Expr& expr) {
  const auto rule = AllRules().find(expr.function->name);
  if (rule == AllRules().end() || expr.function->volatility != Volatility::kImmutable) {
    throw CannotSendCall(expr, /*is_listed=*/false);
  }
  const std::string& zone = settings_.zone().name();
  if (zone != "UTC" && zone != "Etc/UTC" && ReadsZone(expr)) {
    throw CannotSend(Concat("computing with a TIMESTAMP_LTZ in the time zone ", zone));
  }
  const Sql sql = rule->second({expr, *this});
  if (!sql) throw CannotSendCall(expr, /*is_listed=*/true);
  const std::string typed = CastTo(*sql, expr.type);
  return expr.type.id == TypeId::kNumber ? typed : *sql;
}

std::optional<Value> Call::constant(size_t argument) const {
  const Expr& given = *expr.arguments.at(argument);
  if (given.kind != Expr::Kind::kConstant || given.constant.is_null()) return std::nullopt;
  return given.constant;
}

std::string Call::Fill(std::string_view pattern) const {
  const std::vector<int> uses = CountUses(pattern, expr.arguments.size());
  std::vector<std::string> arguments(uses.size());
  for (size_t i = 0; i < uses.size(); ++i) {
    if (uses[i] > 0) arguments[i] = printer.Print(*expr.arguments[i]);
  }
  return printer.Fill(pattern, std::move(arguments));
}

}  // namespace freshet::trino
