// Plans: immutable trees of relational operators, which the binder makes, the optimiser and the
// change pass rewrite, EXPLAIN prints and the executor runs. A node may have several parents.
//
// Expressions name columns by id, never by position. The only rule for ids is local: the columns
// that one node sees from its inputs are all different.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "functions/aggregate.h"
#include "functions/expr.h"
#include "functions/table_function.h"
#include "functions/window.h"
#include "storage/row_set.h"
#include "types/keys.h"

namespace freshet {

class OutsideTables;

struct PlanColumn {
  ColumnId id = 0;
  Type type;

  ExprPtr ref() const { return MakeColumn(id, type); }
};
using PlanColumns = std::vector<PlanColumn>;

// Hands out a statement's column ids, and remembers a name for each, for EXPLAIN.
class ColumnPool {
 public:
  PlanColumn Add(std::string name, Type type);
  const std::string& NameOf(ColumnId id) const;

  // Rewrites that have no pool take their ids from here on. Those columns all have one name.
  static constexpr ColumnId kFirstUnnamed = ColumnId{1} << 31;

 private:
  std::vector<std::string> names_;
};

struct SortKey {
  ExprPtr expr;
  SortOrder order;
};

struct AggregateCall {
  std::shared_ptr<const AggregateFunction> function;
  std::vector<ExprPtr> arguments;
  bool distinct = false;
  ExprPtr filter;  // May be null.
  std::vector<SortKey> order_by;
};

struct WindowFrame {
  enum class Unit : uint8_t { kRows, kRange, kGroups };
  struct Bound {
    bool unbounded = false;
    int64_t offset = 0;  // Rows or groups from the current one; negative is PRECEDING.
    // For RANGE, the value of the only order key at the bound, such as `key - 5`, in that key's
    // TypeId and scale. Null for CURRENT ROW.
    ExprPtr value;
  };

  Unit unit = Unit::kRange;
  Bound start{.unbounded = true};
  Bound end;
};

struct WindowCall {
  std::shared_ptr<const WindowFunction> function;
  std::vector<ExprPtr> arguments;
  WindowFrame frame;
  bool ignore_nulls = false;
};

// There is no right join: columns have ids, so a left join with its inputs swapped is the same.
enum class JoinKind : uint8_t {
  kInner,
  kLeft,
  kFull,
  kSemi,  // The left rows that have a match.
  kAnti,  // The left rows that have none.
  kMark,  // The left rows, and a last column that says whether each has a match. Never NULL.
};

// Each operator says what its node's columns are.
namespace op {

// One for each of `stored`.
struct Scan {
  ObjectId table = 0;
  std::string name;
  RowSet rows;
  std::vector<StoredColumn> stored;
  // A policy reads the table, in a query of the past or of changes. This scan stays in the present.
  bool is_of_policy = false;
  const OutsideTables* outside = nullptr;  // Set if the rows are not in storage.
};

// One for each expression of a row. They read no column.
struct Values {
  std::vector<std::vector<ExprPtr>> rows;
};

// Rows that are already in memory; one for each of `positions` in the batches.
struct Rows {
  std::string name;
  std::shared_ptr<const std::vector<Batch>> batches;
  std::vector<size_t> positions;
};

// The input's. It keeps their order, as Project and Limit do.
struct Filter {
  ExprPtr condition;
  // Set for a barrier, whose condition is TRUE. What lies below it reads rows or values that the
  // session may not see, so nothing that could fail moves there, and EXPLAIN prints only this.
  std::string barrier;
};

// One for each expression. A column that only passes through may keep its id.
struct Project {
  std::vector<ExprPtr> exprs;
};

// The left input's, then for an inner, left or full join the right's.
struct Join {
  JoinKind kind = JoinKind::kInner;
  ExprPtr condition;
  // For ASOF: a comparison (<, <=, >, >=) of an expression of the left with one of the right. Of
  // the right rows that satisfy it and the condition, only the nearest matches. Requires: kLeft.
  ExprPtr nearest;
  ExprPtr tie_break;  // Orders the right rows that are equally near. May be null.
};

// The keys, then the calls. Without keys it gives exactly one row.
struct Aggregate {
  std::vector<ExprPtr> keys;
  std::vector<AggregateCall> calls;
};

// The input's, then the calls.
struct Window {
  std::vector<ExprPtr> partition_by;
  std::vector<SortKey> order_by;
  std::vector<WindowCall> calls;
  // From the optimiser: rows whose rank, the only call, is above this are left out.
  std::optional<int64_t> rank_bound;
  ExprPtr tie_break;  // Orders the rows that are peers, which they stay. May be null.
};

// The input's.
struct Sort {
  std::vector<SortKey> keys;
  std::optional<int64_t> first;  // From the optimiser: only so many rows are needed.
};

// The input's.
struct Limit {
  std::optional<int64_t> count;
  int64_t offset = 0;
};

// One for each position of the inputs, which agree on the number of columns and their types.
struct UnionAll {};

// The input's, then the function's.
struct TableCall {
  BoundTableFunction call;
  bool outer = false;  // An input row for which the function gives nothing is padded with NULLs.
};

// The input's. It is computed once, however many parents this node has. Two parents that meet in a
// join must first give the columns new ids. The optimiser removes it if it has one parent.
struct Shared {};

// Inputs: the anchor, then the step, which reads the last round's rows through a WorkTable of the
// same number. Columns as for UnionAll.
struct Recursion {
  uint32_t number = 0;
  bool distinct = false;
};
struct WorkTable {
  uint32_t number = 0;
};

// Inputs: lost rows, then gained rows, alike in shape, with their row id first. Drops each pair
// with the same id and values. Columns as for UnionAll, then `is_gained` and `is_update`.
struct NetChanges {};

}  // namespace op

struct Plan;
using PlanPtr = std::shared_ptr<const Plan>;

struct Plan {
  using Operator =
      std::variant<op::Scan, op::Values, op::Rows, op::Filter, op::Project, op::Join, op::Aggregate,
                   op::Window, op::Sort, op::Limit, op::UnionAll, op::TableCall, op::Shared,
                   op::Recursion, op::WorkTable, op::NetChanges>;

  Operator op;
  std::vector<PlanPtr> inputs;
  PlanColumns columns;

  // The operator if it is of this kind, else null.
  template <typename Op>
  const Op* As() const {
    return std::get_if<Op>(&op);
  }
  bool HasColumn(ColumnId id) const;
  // Requires: HasColumn(id).
  size_t PositionOf(ColumnId id) const;
};

// For std::visit with a lambda for each operator.
template <typename... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};
template <typename... Lambdas>
Overloaded(Lambdas...) -> Overloaded<Lambdas...>;

// Builders. `added` are the columns that the operator adds to those which it passes on from its
// input: all of them for a scan, projection, aggregate or union, none for a filter.
PlanPtr MakePlan(Plan::Operator op, std::vector<PlanPtr> inputs, const PlanColumns& added = {});
PlanPtr MakeFilter(PlanPtr input, ExprPtr condition);  // The input itself for TRUE.
PlanPtr MakeJoin(JoinKind kind, PlanPtr left, PlanPtr right, ExprPtr condition);
// Just these columns of the input, in this order.
PlanPtr MakeSelect(PlanPtr input, const PlanColumns& columns);
// The input's columns, then these expressions.
PlanPtr MakeExtend(PlanPtr input, const PlanColumns& added, const std::vector<ExprPtr>& exprs);
// The input's columns under new ids, by position.
PlanPtr MakeRename(PlanPtr input, const PlanColumns& columns);
PlanPtr MakeSingleRow();  // Of no columns.
PlanPtr MakeEmpty(const PlanColumns& columns);
PlanPtr MakeRows(std::string name, std::vector<Batch> batches, const PlanColumns& columns);

std::vector<ExprPtr> RefsTo(const PlanColumns& columns);
std::vector<Type> TypesOf(const PlanColumns& columns);
PlanColumns AddedColumns(const Plan& plan);
bool IsBarrier(const Plan& plan);
bool HasBarrier(const PlanPtr& root);
bool IsEmpty(const Plan& plan);  // Whether it is a MakeEmpty().

// The same node over other inputs, which may have gained or lost columns.
PlanPtr WithInputs(const Plan& plan, std::vector<PlanPtr> inputs);
// The same operator with each of its expressions replaced.
Plan::Operator MapExprs(Plan::Operator op, const std::function<ExprPtr(const ExprPtr&)>& map);
void ForEachExpr(const Plan& plan, const std::function<void(const ExprPtr&)>& visit);
// Visits each node once, inputs first.
void ForEachNode(const PlanPtr& root, const std::function<void(const PlanPtr&)>& visit);
// Rebuilds each node once, inputs first. `rewrite` gets it over its rebuilt inputs.
PlanPtr RewriteNodes(const PlanPtr& root, const std::function<PlanPtr(const PlanPtr&)>& rewrite);

}  // namespace freshet
