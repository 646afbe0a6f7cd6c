#pragma once

#include <map>

#include "planner/binder/binder.h"
#include "session/recent_results.h"

namespace freshet {

class StatementRun;

// What the binder sees of a running statement, when it binds for that run alone. It hands the items
// of FROM that later layers own to their handlers.
class StatementEnvironment : public BindEnvironment {
 public:
  explicit StatementEnvironment(StatementRun& run) : run_(run) {}

  EvalContext& context() override;
  const Catalog& catalog() const override;
  const FunctionRegistry& functions() const override;
  HandlerRunner& handler_runner() const override;
  const OutsideTables& outside_tables() const override;
  Value Variable(const std::string& name) const override;
  ExprPtr NextValue(const Object& sequence) override;
  BoundQuery BindRelation(const ObjectPtr& relation, Binding& binding) override;
  void ReadRows(const PlanPtr& plan, const std::function<void(const Row&)>& visit) override;
  BoundQuery BindPast(const ast::TableRef& table, Binding& binding) override;
  BoundQuery BindStage(const ast::StageRef& stage, Binding& binding) override;
  std::optional<BoundQuery> BindTableCall(const ast::Call& call, Binding& binding) override;
  std::optional<BoundQuery> BindSystemRelation(const ast::ObjectName& name,
                                               Binding& binding) override;
  std::vector<Object> EarlierDefinitions(const Object& object) const override;

  // By call: the rows of the procedures in FROM, which run once however often it is bound.
  std::map<const ast::Call*, KeptResult>& procedure_rows() { return procedure_rows_; }

 protected:
  void RequireDeclaredTableFunction(const std::string& name) const;

 private:
  StatementRun& run_;
  std::map<const ast::Call*, KeptResult> procedure_rows_;
};

}  // namespace freshet
