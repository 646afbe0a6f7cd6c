#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/object.h"
#include "pipeline/runtime/background.h"
#include "planner/plan.h"
#include "types/generator.h"

namespace freshet {

class StatementRun;

// The values of a row by column name. A column that is not named is NULL.
using NamedValues = std::map<std::string, Value, std::less<>>;

Value InstantOrNull(std::optional<Micros> instant);
// name, schema_name, database_name and qualified_name.
NamedValues NamesOf(const Object& object, const Catalog& catalog);
// An OBJECT, without the members that are NULL.
Value ObjectOf(const NamedValues& members);
Value ArrayOfValues(const std::vector<Value>& elements);
Row ToRow(const Fields& fields, const NamedValues& values);

// A function's argument names an object as SQL does, with any qualifiers, or else is its bare name
// as it stands. Case does not matter. `path` is the names of its database, its schema and itself,
// as far as it has those.
ExprPtr MakeNameTest(Text argument, const std::vector<ExprPtr>& path);
bool IsNamedBy(Text argument, const std::vector<std::string>& path);

// A hidden table of events, which commit with the work that they tell of and are kept for a week.
// A column is stored under its position, so new ones go at the end. Safe to call from any thread.
class History {
 public:
  // Builds a condition, given a way to name the columns.
  using ColumnNamed = std::function<ExprPtr(std::string_view name)>;
  using Condition = std::function<ExprPtr(const ColumnNamed& column)>;

  // The objects whose events these are, and the columns that have the parts of their names.
  struct Subject {
    ObjectKind kind = ObjectKind::kTable;
    std::vector<const char*> path = {"database_name", "schema_name", "name"};
  };

  // The events that were committed after a version, and whose times are in [from, to).
  struct Span {
    Version after = 0;
    Micros from = INT64_MIN;
    Micros to = INT64_MAX;
  };

  static constexpr Micros kKeptFor = 7 * kDay;

  // `time_column` decides the order and the age.
  History(Background& background, std::string name, Fields fields, std::string_view time_column,
          Subject subject);

  const Fields& fields() const { return fields_; }
  size_t PositionOf(std::string_view column) const;
  void Append(const NamedValues& event, Transaction& transaction);
  // Newest first, and only of the objects whose history the session may read. `unstored` rows take
  // part as if they were the last to be appended.
  std::vector<Row> Newest(const Condition& condition, int64_t limit, StatementRun& run,
                          std::vector<Row> unstored = {}) const;
  // In no order. The run must outlive the result.
  Generator<Batch> All(StatementRun& run) const;
  // Visits the named columns and then the row id, in no order and whoever may read them. Events of
  // other times may be among them.
  void Read(const Transaction& transaction, Span span, const std::vector<std::string_view>& columns,
            const std::function<void(const Batch&)>& visit) const;

 private:
  // The fields, then the row id and the address.
  PlanPtr Scan(ColumnPool& columns) const;
  ExprPtr ShownTo(const StatementRun& run, const ColumnNamed& column, const ExprPtr& time) const;
  void Purge();

  Background& background_;
  std::string name_;
  Fields fields_;
  std::vector<StoredColumn> stored_;
  size_t time_column_;
  Subject subject_;
  ObjectId table_ = 0;
};

// The optional, named arguments of a history function, as values.
class HistoryArguments {
 public:
  HistoryArguments(const std::vector<Field>& parameters, const Row& values);

  // Null if it was not given, or was NULL.
  const Value* Find(std::string_view name) const;
  bool IsTrue(std::string_view name) const;
  // RESULT_LIMIT, checked against its range.
  int64_t Limit(int64_t by_default = 100) const;

 private:
  std::map<std::string, Value, std::less<>> values_;
};

// Each `list` below gives only what the statement's resolver lets the session see.
// Gives a view of the system catalogs its rows.
void AddLiveView(Engine& engine, const std::string& name,
                 std::function<std::vector<NamedValues>(StatementRun&)> list);

// Registers a table function of INFORMATION_SCHEMA that lists rows.
void AddHistoryFunction(
    Engine& engine, const std::string& name, const Fields& parameters, const Fields& columns,
    const std::function<std::vector<Row>(const HistoryArguments&, StatementRun&)>& list);

}  // namespace freshet
