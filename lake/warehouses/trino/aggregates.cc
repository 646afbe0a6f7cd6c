#include "lake/warehouses/trino/aggregates.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_join.h"
#include "functions/operators.h"
#include "lake/warehouses/query_engine.h"
#include "lake/warehouses/trino/values.h"
#include "types/strings.h"

namespace freshet::trino {
namespace {

using Unit = WindowFrame::Unit;

// One aggregate, over groups or over frames. Each of them skips the rows whose first argument is
// NULL, so that is how a filter is applied.
struct Aggregation {
  std::string name;
  std::vector<ExprPtr> arguments;
  Type type;
  bool distinct = false;
  std::vector<SortKey> order_by;
  std::string over;            // Empty over groups.
  bool slides = false;         // Whether rows leave its frame.
  const PlanColumns& columns;  // Of its input.
  ExpressionPrinter& printer;

  void Filter(const ExprPtr& condition) {
    if (arguments.empty()) arguments.push_back(MakeConstant(Value::Boolean(true)));
    arguments[0] =
        MakeCase({condition, arguments[0], MakeConstant(Value::Null(arguments[0]->type))});
  }
  std::string First() const { return printer.Print(*arguments[0]); }
  std::string Of(std::string_view function, std::string_view sql) const {
    return Concat(function, distinct ? "(DISTINCT " : "(", sql, ")", over);
  }
};

std::string WithoutNulls(std::string_view array) {
  return Concat("filter(", array, ", e -> e IS NOT NULL)");
}

std::string CountOf(const Aggregation& call) {
  if (call.arguments.size() < 2)
    return call.Of("count", call.arguments.empty() ? "*" : call.First());
  std::vector<std::string> values;
  std::vector<std::string> tests;
  for (const ExprPtr& argument : call.arguments) {
    values.push_back(call.printer.Print(*argument));
    tests.push_back(values.back() + " IS NOT NULL");
  }
  return call.Of("count", Concat("IF(", absl::StrJoin(tests, " AND "), ", ROW(",
                                 absl::StrJoin(values, ", "), "))"));
}

// Trino subtracts the rows that leave a frame, which in floating point leaves a residue.
std::string SumOf(const Aggregation& call) {
  if (call.type.id != TypeId::kFloat || !call.slides) return call.Of("sum", call.First());
  return Concat("reduce(", WithoutNulls(call.Of("array_agg", call.First())),
                ", CAST(NULL AS DOUBLE), (s, e) -> COALESCE(s + e, e), s -> s)");
}

std::string MeanOf(const Aggregation& call) {
  const std::string sum = SumOf(call);
  if (call.type.id == TypeId::kFloat) return Concat("(", sum, " / ", CountOf(call), ")");
  return call.printer.Quotient(sum, CastTo(CountOf(call), Type::Integer(19)), 0, call.type);
}

// The arguments are the key and the value. The whole row breaks ties, so that calls with one key
// take their values from one row.
std::string BestOf(const Aggregation& call) {
  std::string rank = "$0";
  for (const PlanColumn& column : call.columns) {
    const std::string name = call.printer.NameOf(column.id);
    rank += Concat(", ", name, " IS NULL, COALESCE(", name, ", ", AnyValue(column.type), ")");
  }
  rank = call.printer.Fill(Concat("IF($0 IS NOT NULL, ROW(", rank, "))"),
                           {call.printer.PrintComparable(*call.arguments[0])});
  return call.Of(call.name, Concat(call.printer.Print(*call.arguments[1]), ", ", rank));
}

Sql JoinedOf(const Aggregation& call) {
  const Expr& separator = *call.arguments[1];
  if (separator.kind != Expr::Kind::kConstant || separator.constant.is_null()) return std::nullopt;
  std::vector<SortKey> keys = call.order_by;
  keys.push_back({call.arguments[0], {}});
  std::string values =
      WithoutNulls(Concat("array_agg(", call.First(), OrderClause(keys, {}, call.printer), ")"));
  if (call.distinct) values = Concat("array_distinct(", values, ")");
  return Concat("IF(count(", call.First(), ") > 0, array_join(", values, ", ",
                Literal(separator.constant), ")", call.name == "listagg" ? ", VARCHAR '')" : ")");
}

std::string MedianOf(const Aggregation& call) {
  const std::string sorted =
      Concat("array_sort(", WithoutNulls(call.Of("array_agg", call.First())), ")");
  const std::string mean = call.printer.Quotient(
      "($0[(cardinality($0) + 1) / 2] + $0[cardinality($0) / 2 + 1])", "DECIMAL '2'", 0, call.type);
  return call.printer.Fill(Concat("IF(cardinality($0) > 0, ", mean, ")"), {sorted});
}

Sql TryPrintAggregation(const Aggregation& call) {
  const std::string& name = call.name;
  const bool is_of_groups = call.over.empty();
  if (name == "count") return CountOf(call);
  if (name == "sum") return SumOf(call);
  if (name == "avg") return MeanOf(call);
  if (name == "any_value") return call.Of("min", call.First());
  if (name == "booland_agg") return call.Of("bool_and", call.First());
  if (name == "boolor_agg") return call.Of("bool_or", call.First());
  if (name == "min" || name == "max") {
    return call.Of(name, call.printer.PrintComparable(*call.arguments[0]));
  }
  if ((name == "min_by" || name == "max_by") && call.arguments.size() == 2) return BestOf(call);
  if ((name == "listagg" || name == "string_agg") && is_of_groups) return JoinedOf(call);
  if (name == "median" && is_of_groups && call.type.id == TypeId::kNumber) return MedianOf(call);
  const bool is_spread =
      name == "stddev_samp" || name == "stddev_pop" || name == "var_samp" || name == "var_pop";
  if (is_spread && call.type.id == TypeId::kFloat) return call.Of(name, call.First());
  return std::nullopt;
}

std::string PrintAggregation(const Aggregation& call) {
  const Sql sql = TryPrintAggregation(call);
  if (sql) return CastTo(*sql, call.type);
  throw CannotSend(Concat(call.over.empty() ? "the aggregate function " : "the window function ",
                          ToUpper(call.name)));
}

std::string BoundText(const WindowFrame::Bound& bound, const char* if_unbounded) {
  if (bound.value) throw CannotSend("a RANGE frame with an offset");
  if (bound.unbounded) return Concat("UNBOUNDED ", if_unbounded);
  if (bound.offset == 0) return "CURRENT ROW";
  return Concat(std::abs(bound.offset), bound.offset < 0 ? " PRECEDING" : " FOLLOWING");
}

std::string FrameText(const WindowFrame& frame) {
  const char* unit = frame.unit == Unit::kRange ? " RANGE" : " GROUPS";
  return Concat(frame.unit == Unit::kRows ? " ROWS" : unit, " BETWEEN ",
                BoundText(frame.start, "PRECEDING"), " AND ", BoundText(frame.end, "FOLLOWING"));
}

class WindowPrinter {
 public:
  WindowPrinter(const WindowCall& call, const op::Window& window, const PlanColumns& columns,
                ExpressionPrinter& printer)
      : call_(call), window_(window), columns_(columns), printer_(printer) {}

  std::string Print() {
    const std::string& name = call_.function->name;
    if (name == "rank" || name == "dense_rank" || name == "percent_rank" || name == "cume_dist") {
      return Typed(Concat(name, "()", Over(/*orders_ties=*/false)));
    }
    if (name == "row_number") return Typed("row_number()" + Over(/*orders_ties=*/true));
    if (name == "ntile") return Typed(Concat("ntile(", Count(0), ")", Over(/*orders_ties=*/true)));
    if (name == "lag" || name == "lead") return Typed(PrintShift());
    if (name == "first_value" || name == "last_value" || name == "nth_value") {
      return Typed(PrintNth());
    }
    return PrintOverFrames();
  }

 private:
  std::string Typed(const std::string& sql) const {
    return CastTo(sql, call_.function->result_type);
  }
  std::string Argument(size_t position) { return printer_.Print(*call_.arguments[position]); }
  const char* NullsClause() const { return call_.ignore_nulls ? " IGNORE NULLS" : ""; }
  bool IsWholePartition() const { return call_.frame.start.unbounded && call_.frame.end.unbounded; }

  int64_t Count(size_t position) const {
    const Expr& count = *call_.arguments[position];
    if (count.kind == Expr::Kind::kConstant && !count.constant.is_null() &&
        count.type.id == TypeId::kNumber && count.type.scale == 0) {
      return count.constant.Get<int64_t>();
    }
    throw CannotSend(
        Concat(ToUpper(call_.function->name), " with a count that is no constant integer"));
  }

  std::string Over(bool orders_ties, std::string_view frame = "") {
    std::vector<std::string> keys;
    for (const ExprPtr& key : window_.partition_by) {
      keys.push_back(printer_.Print(*key) + (key->type.id == TypeId::kFloat ? " + 0e0" : ""));
    }
    std::string order =
        OrderClause(window_.order_by, orders_ties ? columns_ : PlanColumns(), printer_);
    // Trino wants an order for some functions and frames, even if all the rows tie.
    if (order.empty()) order = " ORDER BY TRUE";
    return Concat(" OVER (", keys.empty() ? "" : "PARTITION BY ", absl::StrJoin(keys, ", "),
                  keys.empty() ? order.substr(1) : order, frame, ")");
  }

  std::string PrintShift() {
    const int64_t steps = call_.function->direction * Count(1);
    std::string value = Argument(0);
    if (steps == 0) return value;
    return Concat(steps < 0 ? "lag(" : "lead(", Typed(value), ", ", std::abs(steps), ", ",
                  Typed(Argument(2)), ")", NullsClause(), Over(/*orders_ties=*/true));
  }

  std::string PrintNth() {
    if (call_.arguments.size() > 2) throw CannotSend("NTH_VALUE ... FROM LAST");
    const std::string value = Argument(0);
    const bool counts_rows = call_.frame.unit == Unit::kRows || IsWholePartition();
    return Concat(call_.function->name, "(", value,
                  call_.arguments.size() == 2 ? Concat(", ", Count(1)) : "", ")", NullsClause(),
                  Over(counts_rows, FrameText(call_.frame)));
  }

  std::string PrintOverFrames() {
    const std::string& name = call_.function->name;
    if (name.find(" distinct") != std::string::npos) throw CannotSend("DISTINCT over a window");
    const bool orders_ties = call_.frame.unit == Unit::kRows && !IsWholePartition();
    Aggregation aggregation{.name = name.substr(0, name.find(' ')),
                            .arguments = call_.arguments,
                            .type = call_.function->result_type,
                            .over = Over(orders_ties, FrameText(call_.frame)),
                            .slides = !call_.frame.start.unbounded,
                            .columns = columns_,
                            .printer = printer_};
    if (name.ends_with(" filtered")) {
      aggregation.arguments.pop_back();
      aggregation.Filter(call_.arguments.back());
    }
    return PrintAggregation(aggregation);
  }

  const WindowCall& call_;
  const op::Window& window_;
  const PlanColumns& columns_;
  ExpressionPrinter& printer_;
};

}  // namespace

std::string PrintAggregate(const AggregateCall& call, const PlanColumns& columns,
                           ExpressionPrinter& printer) {
  Aggregation aggregation{.name = call.function->name,
                          .arguments = call.arguments,
                          .type = call.function->result_type,
                          .distinct = call.distinct,
                          .order_by = call.order_by,
                          .columns = columns,
                          .printer = printer};
  if (call.filter) aggregation.Filter(call.filter);
  return PrintAggregation(aggregation);
}

std::string PrintWindowCall(const WindowCall& call, const op::Window& window,
                            const PlanColumns& columns, ExpressionPrinter& printer) {
  return WindowPrinter(call, window, columns, printer).Print();
}

std::string OrderClause(const std::vector<SortKey>& keys, const PlanColumns& columns,
                        ExpressionPrinter& printer) {
  std::vector<std::string> texts;
  for (const SortKey& key : keys) {
    if (key.expr->kind != Expr::Kind::kConstant) texts.push_back(printer.PrintKey(key));
  }
  for (const PlanColumn& column : columns) {
    const auto is_column = [&](const SortKey& key) { return SameExpr(*key.expr, *column.ref()); };
    if (std::ranges::none_of(keys, is_column)) texts.push_back(printer.NameOf(column.id));
  }
  return texts.empty() ? "" : " ORDER BY " + absl::StrJoin(texts, ", ");
}

}  // namespace freshet::trino
