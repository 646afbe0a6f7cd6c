// Comparisons, and the functions that choose among their arguments.
#include "absl/strings/str_join.h"
#include "functions/operators.h"
#include "lake/warehouses/trino/expressions.h"
#include "lake/warehouses/trino/values.h"
#include "types/strings.h"

namespace freshet::trino {
namespace {

std::vector<std::string> Comparables(const Call& call) {
  std::vector<std::string> texts;
  for (const ExprPtr& argument : call.expr.arguments) {
    texts.push_back(call.printer.PrintComparable(*argument));
  }
  return texts;
}

Sql PrintComparison(const Call& call) {
  return Concat("(", absl::StrJoin(Comparables(call), Concat(" ", call.name(), " ")), ")");
}

Sql PrintMembership(const Call& call) {
  const std::vector<std::string> texts = Comparables(call);
  return Concat("(", texts[0], " IN (", absl::StrJoin(texts.begin() + 1, texts.end(), ", "), "))");
}

// In both systems a NULL argument gives NULL.
Sql PrintExtreme(const Call& call) {
  if (!call.expr.function->is_strict) return std::nullopt;
  return Concat(call.name(), "(", absl::StrJoin(Comparables(call), ", "), ")");
}

Sql PrintNullIf(const Call& call) {
  return call.printer.PrintComposite(call.expr.arguments, [&](const std::vector<ExprPtr>& inputs) {
    return MakeCase({MakeComparison("=", inputs[0], inputs[1]),
                     MakeConstant(Value::Null(call.expr.type)), inputs[0]});
  });
}

Sql PrintIsAmong(const Call& call) {
  return call.printer.PrintComposite(call.expr.arguments, [&](const std::vector<ExprPtr>& inputs) {
    return MakeIn(inputs[0], {inputs.begin() + 1, inputs.end()}, call.printer.settings());
  });
}

Sql PrintOnlyRow(const Call& call) {
  const std::string failure =
      Failure(SqlState::kCardinalityViolation,
              "a subquery used as an expression returned more than one row", call.expr.type);
  return call.Fill(Concat("IF($1 > 1, ", failure, ", $0)"));
}

}  // namespace

void AddLogicRules(Rules& rules) {
  for (const char* op : {"=", "<>", "<", "<=", ">", ">="}) rules[op] = PrintComparison;
  rules["<=>"] = [](const Call& call) { return call.Fill("($0 IS NOT DISTINCT FROM $1)"); };
  rules["not"] = [](const Call& call) { return call.Fill("(NOT $0)"); };
  rules["is_null"] = [](const Call& call) { return call.Fill("($0 IS NULL)"); };
  rules["in"] = PrintMembership;
  rules["is_among"] = PrintIsAmong;
  rules["greatest"] = rules["least"] = PrintExtreme;
  rules["nullif"] = PrintNullIf;
  rules["only_row"] = PrintOnlyRow;
  // Of the types that can be sent, only FLOAT has several forms.
  rules["exact_form"] = [](const Call& call) {
    return call.Fill("from_big_endian_64(to_ieee754_64($0))");
  };
  rules["from_exact_form"] = [](const Call& call) {
    return call.Fill("from_ieee754_64(to_big_endian_64($0))");
  };
}

}  // namespace freshet::trino
