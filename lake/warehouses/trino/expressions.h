// Expressions in Trino's SQL. Each gives the value that Freshet would, or fails the query.
//
// Only the functions in the lists of this folder are printed, and each has its cases in
// tests/trino/same_values.txt.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planner/plan.h"
#include "types/time_settings.h"

namespace freshet::trino {

// For one query. All of it throws 0A000 for what cannot be sent.
class ExpressionPrinter {
 public:
  explicit ExpressionPrinter(TimeSettings settings) : settings_(std::move(settings)) {}

  // Each column has one name in the whole query.
  std::string NameOf(ColumnId column);
  std::string Print(const Expr& expr);
  // For a value that is compared or sorted. Trino's NaN equals nothing, so a FLOAT gets a guard.
  std::string PrintComparable(const Expr& expr);
  std::string PrintKey(const SortKey& key);
  // What `define` makes of the arguments, which it may use many times.
  std::string PrintComposite(const std::vector<ExprPtr>& arguments,
                             const std::function<ExprPtr(const std::vector<ExprPtr>&)>& define);

  // Puts the arguments in the place of $0, $1 and so on. A long one that is used twice is bound to
  // a name, so the text grows only as the expression does.
  std::string Fill(std::string_view pattern, std::vector<std::string> arguments);
  // Of two NUMBERs, rounded once.
  std::string Quotient(std::string dividend, std::string divisor, int divisor_scale, Type result);

  const TimeSettings& settings() const { return settings_; }
  void NoteArithmetic() { has_arithmetic_ = true; }
  // Whether the query relies on the scales that Trino gives to the results of arithmetic.
  bool has_arithmetic() const { return has_arithmetic_; }

 private:
  std::string PrintAll(const Expr& expr, std::string_view before, std::string_view between);
  std::string PrintCase(const Expr& expr);
  std::string PrintCall(const Expr& expr);

  TimeSettings settings_;
  std::map<ColumnId, size_t> numbers_;
  int bound_names_ = 0;
  bool has_arithmetic_ = false;
};

// A call, as the rule of its function sees it.
struct Call {
  const Expr& expr;
  ExpressionPrinter& printer;

  const std::string& name() const { return expr.function->name; }
  const std::string& detail() const { return expr.function->detail; }
  Type type(size_t argument) const { return expr.arguments.at(argument)->type; }
  // Nothing unless the argument is a constant, and not NULL.
  std::optional<Value> constant(size_t argument) const;
  // ExpressionPrinter::Fill() with the call's arguments. Each is printed only if it is used.
  std::string Fill(std::string_view pattern) const;
};

// Gives nothing for a form of the function that cannot be sent.
using Sql = std::optional<std::string>;
using Rule = std::function<Sql(const Call&)>;
using Rules = std::map<std::string, Rule, std::less<>>;

void AddCastRules(Rules& rules);
void AddLogicRules(Rules& rules);
void AddNumberRules(Rules& rules);
void AddTextRules(Rules& rules);
void AddTimeRules(Rules& rules);
// + and - with a date or a timestamp on the left.
Sql PrintTimeArithmetic(const Call& call);

}  // namespace freshet::trino
