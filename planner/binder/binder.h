// Turns the syntax tree into plans: resolves names, types expressions, expands views and turns
// subqueries into joins. Binding changes nothing, so Describe can use it.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "catalog/resolver.h"
#include "functions/eval_context.h"
#include "functions/registry.h"
#include "parser/ast/expressions.h"
#include "parser/ast/queries.h"
#include "planner/bound_statement.h"

namespace freshet {

struct Binding;
class HandlerRunner;

// Where a value comes from that the text of a statement leaves open.
struct InputName {
  enum class Kind : uint8_t { kParameter, kScriptVariable, kSessionVariable };

  Kind kind = Kind::kParameter;
  size_t position = 0;  // Of a parameter, from 0.
  std::string name;     // Of a variable.

  bool operator==(const InputName&) const = default;
};

// What the binder asks of the session and of later layers.
class BindEnvironment {
 public:
  virtual ~BindEnvironment() = default;

  // That in which constants are folded and functions are bound.
  virtual EvalContext& context() = 0;
  virtual const Catalog& catalog() const = 0;
  Resolver resolver() const { return Resolver(catalog(), record_, actors_.current); }
  // They must be set before anything is bound. While a view or its kin is bound, they are its own.
  const Actors& actors() const { return actors_; }
  void SetActors(Actors actors) { actors_ = std::move(actors); }
  // From now on, what the resolver relies on is noted there.
  void RecordIn(Dependencies* record) { record_ = record; }
  virtual const FunctionRegistry& functions() const = 0;
  // It lasts as long as any plan.
  virtual HandlerRunner& handler_runner() const = 0;
  // Likewise.
  virtual const OutsideTables& outside_tables() const = 0;
  // `$name`. Throws if it is not set.
  virtual Value Variable(const std::string& name) const = 0;
  // A parameter or variable, given its present value. By default it is that constant.
  virtual ExprPtr BindInput(const InputName& /*name*/, const Value& value) {
    return MakeConstant(value);
  }
  // `sequence.NEXTVAL`, as a volatile call.
  virtual ExprPtr NextValue(const Object& sequence) = 0;
  // The rows of a stream or dynamic table. For the latter this is BindScan(), once it is filled.
  virtual BoundQuery BindRelation(const ObjectPtr& relation, Binding& binding) = 0;
  // Runs a plan, for the values of a dynamic PIVOT.
  virtual void ReadRows(const PlanPtr& plan, const std::function<void(const Row&)>& visit) = 0;

  // Items of FROM that only a statement of a session can read. By default they are 0A000.
  // A table with AT, BEFORE or CHANGES.
  virtual BoundQuery BindPast(const ast::TableRef& table, Binding& binding);
  virtual BoundQuery BindStage(const ast::StageRef& stage, Binding& binding);
  // TABLE(name(...)), if the name is no function's: a procedure's, say. Else nothing.
  virtual std::optional<BoundQuery> BindTableCall(const ast::Call& call, Binding& binding);
  // A relation of pg_catalog or information_schema, if the name is one's.
  virtual std::optional<BoundQuery> BindSystemRelation(const ast::ObjectName& name,
                                                       Binding& binding) = 0;
  // Those that are still kept, newest first. By default there are none.
  virtual std::vector<Object> EarlierDefinitions(const Object& /*object*/) const { return {}; }

 private:
  Dependencies* record_ = nullptr;
  Actors actors_;
};

struct Parameters {
  // While a statement is described there are no values, a parameter binds as a NULL, and the
  // binder fills in each missing type from the parameter's place, or else with text.
  std::vector<std::optional<Type>> types;
  std::optional<std::vector<Value>> values;

  // In a script: the value of a variable, by its lower-case name, if there is one.
  std::function<std::optional<Value>(const std::string& name)> variable;
  // Whether a variable needs no colon outside subqueries, as in a script's own expressions.
  bool takes_bare_names = false;

  // Set if the values are literals that were taken out of the statement. Gives it with them.
  std::function<const ast::Statement&()> as_written;
};

// 42703, for a variable of a script.
SqlError UndefinedVariable(std::string_view name);

// The state of binding one statement.
struct Binding {
  BindEnvironment& environment;
  NameScope scope;  // While a view or a default is bound, its own; the dialect likewise.
  Dialect dialect = Dialect::kSnowflake;
  Parameters* parameters = nullptr;
  NameCase name_case = NameCase::kLower;  // Like the dialect, that of the text being bound.
  ColumnPool columns;
  // Each relation that the statement names for reading, also under views, once. Views and user
  // functions are listed.
  std::vector<ObjectPtr> reads;
  // The plans that BindRelation() gave, as they stand in the statement's.
  std::vector<std::pair<ObjectPtr, PlanPtr>> relations;
  bool reads_past = false;  // While the scans that are bound will read earlier versions too.

  bool is_in_policy = false;

  // The binder's own, to bound its work.
  std::vector<ObjectId> open_definitions;
  int depth = 0;
  int plan_parts = 0;
  std::set<std::string> quoted_aliases;  // Of the select lists that have been bound.
};

// The value of a literal that a pattern has for a parameter. A number's type has room for others
// of its kind, so that they can share a plan. Nothing for a number that is not exact.
std::optional<Value> ValueForPattern(const ast::Literal& literal, Dialect dialect);

// The plan has exactly the visible columns, all with different ids.
BoundQuery BindQuery(const ast::Query& query, Binding& binding);

// INSERT in all its forms, UPDATE, DELETE or MERGE. A target that is no table is 42809.
BoundWrite BindWrite(const ast::Statement& statement, Binding& binding);

// An INSERT of `source`, whose columns go by position to the named ones, or to all if none is
// named.
BoundWrite BindInsertFrom(const ObjectPtr& table, const std::vector<ast::Identifier>& columns,
                          const BoundQuery& source, Binding& binding);

// An expression that reads no column and has no subquery.
ExprPtr BindStandalone(const ast::Expr& expr, Binding& binding);

// An expression that reads no table's column, but may have subqueries: `expr` over the one row of
// `input`, which is null if it needs none.
struct BoundValue {
  ExprPtr expr;
  PlanPtr input;
};
BoundValue BindValue(const ast::Expr& expr, Binding& binding);
// An expression without subqueries over the columns of `source`, such as a CHECK's.
ExprPtr BindOver(const ast::Expr& expr, const BoundQuery& source, Binding& binding);
// The same, of SQL text that a table keeps.
ExprPtr BindStoredOver(const StoredSql& sql, const Object& table, const BoundQuery& row,
                       Binding& binding);

// These two give the true rows. A reader gets them only through Protect().
// The current rows of a table or dynamic table, virtual columns included.
BoundQuery BindScan(const ObjectPtr& table, Binding& binding);

// A view's query. Throws 42P17 if the view reaches itself.
BoundQuery BindView(const ObjectPtr& view, Binding& binding);

}  // namespace freshet
