#include "lake/warehouses/trino/queries.h"

#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "lake/warehouses/trino/aggregates.h"
#include "lake/warehouses/trino/expressions.h"
#include "lake/warehouses/trino/values.h"
#include "types/strings.h"

namespace freshet::trino {
namespace {

// A release of Trino that gives these another scale would round where Freshet does not.
constexpr Text kHasKnownArithmetic =
    "typeof(CAST(1 AS DECIMAL(38,8)) * CAST(1 AS DECIMAL(38,2))) = 'decimal(38,10)' AND "
    "typeof(CAST(1 AS DECIMAL(38,12)) / CAST(1 AS DECIMAL(38,2))) = 'decimal(38,12)' AND "
    "typeof(CAST(1 AS DECIMAL(38,12)) + CAST(1 AS DECIMAL(38,12))) = 'decimal(38,12)'";

using Texts = std::vector<std::string>;

std::string Listed(const Texts& texts) { return absl::StrJoin(texts, ", "); }

std::string SourceName(const std::string& catalog, const EngineTable& table) {
  if (!table.file_values) return TableName(catalog, table);
  return Concat(TableName(catalog, table), " AS f JOIN ",
                TableName(catalog, {table.schema, table.file_values->name}), R"( ON f."$path" = )",
                QuotedName(table.file_values->url_column));
}

class PlanPrinter {
 public:
  PlanPrinter(const std::string& catalog, const EngineQuery& query)
      : catalog_(catalog), query_(query), printer_(query.settings) {}

  std::string Print() {
    const std::string rows = Define(query_.plan);
    Texts outputs;
    for (const PlanColumn& column : query_.plan->columns) {
      std::string value = CastTo(printer_.NameOf(column.id), column.type);
      if (column.type.id == TypeId::kTimestampLtz)
        value = Concat("with_timezone(", value, ", 'UTC')");
      outputs.push_back(Concat(value, " AS c", outputs.size() + 1));
    }
    std::string sql = Concat("WITH\n  ", absl::StrJoin(definitions_, ",\n  "), "\nSELECT ",
                             Listed(outputs), " FROM ", rows);
    if (!printer_.has_arithmetic()) return sql;
    const std::string failure =
        Failure(SqlState::kFeatureNotSupported,
                "this release of Trino has other rules for decimals", TypeId::kBoolean);
    return Concat(sql, "\nWHERE IF(", kHasKnownArithmetic, ", TRUE, ", failure, ")");
  }

 private:
  // Gives the name of the node's rows.
  std::string Define(const PlanPtr& plan) {
    if (plan->As<op::Shared>() != nullptr) return Define(plan->inputs[0]);
    const std::string sql = std::visit([&](const auto& op) { return Rows(op, *plan); }, plan->op);
    for (const PlanColumn& column : plan->columns) TypeName(column.type);
    std::string name = Concat("q", definitions_.size() + 1);
    definitions_.push_back(Concat(name, " AS (", sql, ")"));
    return name;
  }

  // `added` has the values of the last columns. The others are passed on.
  std::string Select(const PlanColumns& columns, const Texts& added = {}) {
    const size_t passed = columns.size() - added.size();
    std::set<ColumnId> seen;
    Texts items;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!seen.insert(columns[i].id).second) continue;
      const std::string name = printer_.NameOf(columns[i].id);
      const bool is_passed = i < passed || added[i - passed] == name;
      items.push_back(is_passed ? name : Concat(added[i - passed], " AS ", name));
    }
    return "SELECT " + (items.empty() ? "TRUE AS nothing" : Listed(items));
  }

  Texts Names(const PlanColumns& columns) {
    Texts names;
    for (const PlanColumn& column : columns) names.push_back(printer_.NameOf(column.id));
    return names;
  }

  Texts PrintEach(const std::vector<ExprPtr>& exprs) {
    Texts texts;
    for (const ExprPtr& expr : exprs) texts.push_back(printer_.Print(*expr));
    return texts;
  }

  std::string Constants(const Plan& plan, const Texts& rows) {
    if (rows.empty()) {
      Texts nulls;
      for (const PlanColumn& column : plan.columns) nulls.push_back(CastTo("NULL", column.type));
      return Select(plan.columns, nulls) + " WHERE FALSE";
    }
    // A last column lets there be no other.
    Texts names = Names(plan.columns);
    names.emplace_back("nothing");
    return Concat(Select(plan.columns), " FROM (VALUES ", Listed(rows), ") AS t (", Listed(names),
                  ")");
  }

  static std::string RowOf(Texts values) {
    values.emplace_back("TRUE");
    return Concat("ROW(", Listed(values), ")");
  }

  std::string Rows(const op::Scan& scan, const Plan& plan) {
    const EngineTable table = query_.table_of(scan);
    if (table.is_empty) return Constants(plan, {});
    Texts values;
    for (const StoredColumn& column : scan.stored) {
      std::string value = QuotedName(table.columns.at(column.id));
      if (column.type.id == TypeId::kTimestampLtz) value += " AT TIME ZONE 'UTC'";
      values.push_back(CastTo(value, column.type));
    }
    return Concat(Select(plan.columns, values), " FROM ", SourceName(catalog_, table));
  }

  std::string Rows(const op::Values& values, const Plan& plan) {
    Texts rows;
    for (const std::vector<ExprPtr>& row : values.rows) rows.push_back(RowOf(PrintEach(row)));
    return Constants(plan, rows);
  }

  std::string Rows(const op::Rows& held, const Plan& plan) {
    Texts rows;
    for (const Batch& batch : *held.batches) {
      for (size_t row = 0; row < batch.size; ++row) {
        Texts values;
        for (const size_t position : held.positions) {
          values.push_back(Literal(batch.columns[position].GetValue(row)));
        }
        rows.push_back(RowOf(std::move(values)));
      }
    }
    return Constants(plan, rows);
  }

  // These print their own expressions first, so that an error names the function and not the type
  // of what it reads.
  std::string Over(const Plan& plan, const Texts& added, std::string_view rest = "") {
    const std::string input = Define(plan.inputs[0]);
    return Concat(Select(plan.columns, added), " FROM ", input, rest);
  }

  std::string Rows(const op::Filter& filter, const Plan& plan) {
    return Over(plan, {}, " WHERE " + printer_.Print(*filter.condition));
  }

  std::string Rows(const op::Project& project, const Plan& plan) {
    return Over(plan, PrintEach(project.exprs));
  }

  std::string Rows(const op::Aggregate& aggregate, const Plan& plan) {
    Texts values = PrintEach(aggregate.keys);
    Texts places;
    for (size_t i = 0; i < values.size(); ++i) places.push_back(Concat(i + 1));
    for (const AggregateCall& call : aggregate.calls) {
      values.push_back(PrintAggregate(call, plan.inputs[0]->columns, printer_));
    }
    return Over(plan, values, " GROUP BY " + (places.empty() ? "()" : Listed(places)));
  }

  std::string Rows(const op::Window& window, const Plan& plan) {
    Texts values;
    for (const WindowCall& call : window.calls) {
      values.push_back(PrintWindowCall(call, window, plan.inputs[0]->columns, printer_));
    }
    return Over(plan, values);
  }

  std::string Rows(const op::Limit& limit, const Plan& plan) {
    const auto* sort = plan.inputs[0]->As<op::Sort>();
    std::string rest =
        OrderClause(sort != nullptr ? sort->keys : std::vector<SortKey>(), plan.columns, printer_);
    if (limit.offset > 0) rest += Concat(" OFFSET ", limit.offset);
    if (limit.count) rest += Concat(" LIMIT ", *limit.count);
    return Over(plan, {}, rest);
  }

  // The limit above it has its keys.
  std::string Rows(const op::Sort& /*sort*/, const Plan& plan) { return Over(plan, {}); }

  std::string Rows(const op::UnionAll& /*all*/, const Plan& plan) {
    Texts branches;
    for (const PlanPtr& input : plan.inputs) {
      const std::string name = Define(input);
      branches.push_back(Concat(Select(plan.columns, Names(input->columns)), " FROM ", name));
    }
    return absl::StrJoin(branches, " UNION ALL ");
  }

  // Trino would test IS NOT DISTINCT FROM for each pair of rows, but it hashes equalities.
  std::string JoinCondition(const ExprPtr& condition) {
    Texts tests;
    for (const ExprPtr& conjunct : Conjuncts(condition)) {
      if (!conjunct->IsCallTo("<=>") || conjunct->arguments[0]->type.id == TypeId::kFloat) {
        tests.push_back(printer_.Print(*conjunct));
        continue;
      }
      const std::string other = AnyValue(conjunct->arguments[0]->type);
      tests.push_back(printer_.Fill(Concat("(COALESCE($0, ", other, ") = COALESCE($1, ", other,
                                           ") AND ($0 IS NULL) = ($1 IS NULL))"),
                                    PrintEach(conjunct->arguments)));
    }
    return tests.empty() ? "TRUE" : absl::StrJoin(tests, " AND ");
  }

  std::string Rows(const op::Join& join, const Plan& plan) {
    if (join.nearest) throw CannotSend("ASOF JOIN");
    const std::string condition = JoinCondition(join.condition);
    const std::string right = Define(plan.inputs[1]);
    const std::string exists = Concat("EXISTS (SELECT 1 FROM ", right, " WHERE ", condition, ")");
    const std::string joined = Concat(" JOIN ", right, " ON ", condition);
    switch (join.kind) {
      case JoinKind::kInner:
        return Over(plan, {}, joined);
      case JoinKind::kLeft:
        return Over(plan, {}, " LEFT" + joined);
      case JoinKind::kFull:
        return Over(plan, {}, " FULL" + joined);
      case JoinKind::kSemi:
        return Over(plan, {}, " WHERE " + exists);
      case JoinKind::kAnti:
        return Over(plan, {}, " WHERE NOT " + exists);
      case JoinKind::kMark:
        return Over(plan, {exists});
    }
    FRESHET_UNREACHABLE();
  }

  static std::string Rows(const op::TableCall& call, const Plan& /*plan*/) {
    throw CannotSend("the table function " + ToUpper(call.call.function->name));
  }

  // A plan that is sent has none of the other operators.
  template <typename Op>
  static std::string Rows(const Op& /*op*/, const Plan& /*plan*/) {
    FRESHET_UNREACHABLE();
  }

  const std::string& catalog_;
  const EngineQuery& query_;
  ExpressionPrinter printer_;
  Texts definitions_;
};

}  // namespace

std::string TableName(const std::string& catalog, const EngineTable& table) {
  if (table.schema.empty()) return QuotedName(table.name);
  return Concat(QuotedName(catalog), ".", QuotedName(table.schema), ".", QuotedName(table.name));
}

std::string QueryText(const std::string& catalog, const EngineQuery& query) {
  return PlanPrinter(catalog, query).Print();
}

// A FLOAT is grouped by its bits, since 0 and -0 are equal and yet not the same.
std::string DifferenceText(const std::string& catalog, const std::vector<Type>& types,
                           const EngineTable& before, const EngineTable& after) {
  Texts names;
  Texts forms;
  Texts values;
  for (const Type type : types) {
    const std::string& name = names.emplace_back(Concat("c", names.size() + 1));
    const auto applied = [&](const char* function) {
      return type.id == TypeId::kFloat ? Concat(function, "(", name, ") AS ", name) : name;
    };
    forms.push_back(applied("to_ieee754_64"));
    values.push_back(applied("from_ieee754_64"));
  }
  const auto weighed = [&](const EngineTable& table, int weight) {
    return Concat("SELECT ", Listed(forms), ", ", weight, " AS w FROM ",
                  SourceName(catalog, table));
  };
  return Concat("SELECT ", Listed(values), ", ", CastTo("sum(w)", Type::Integer()), " AS c",
                types.size() + 1, " FROM (", weighed(after, 1), " UNION ALL ", weighed(before, -1),
                ") GROUP BY ", Listed(names), " HAVING sum(w) <> 0");
}

}  // namespace freshet::trino
