#include "session/statement_environment.h"

#include <algorithm>
#include <utility>

#include "catalog/earlier_definitions.h"
#include "executor/execution.h"
#include "session/engine.h"
#include "session/sequences.h"
#include "session/session.h"
#include "session/statement_run.h"
#include "types/strings.h"

namespace freshet {

EvalContext& StatementEnvironment::context() { return run_.context(); }

const Catalog& StatementEnvironment::catalog() const { return run_.catalog(); }

const FunctionRegistry& StatementEnvironment::functions() const {
  return run_.engine().functions();
}

const OutsideTables& StatementEnvironment::outside_tables() const {
  return *run_.engine().handlers().outside_tables;
}

HandlerRunner& StatementEnvironment::handler_runner() const {
  return *run_.engine().handlers().handler_runner;
}

Value StatementEnvironment::Variable(const std::string& name) const {
  return run_.session().Variable(name);
}

ExprPtr StatementEnvironment::NextValue(const Object& sequence) {
  return run_.engine().sequences().NextValueCall(sequence);
}

BoundQuery StatementEnvironment::BindRelation(const ObjectPtr& relation, Binding& binding) {
  return std::as_const(run_.engine().handlers()).Kind(relation->kind).bind(relation, binding, run_);
}

// In an execution of its own, since the statement may yet move to a later snapshot.
void StatementEnvironment::ReadRows(const PlanPtr& plan,
                                    const std::function<void(const Row&)>& visit) {
  Execution own(run_.engine().resources(), run_.transaction(), run_.context());
  const SourcePtr source = own.Open(own.Optimize(plan));
  for (const Batch& batch : own.Materialize(*source)) {
    for (size_t row = 0; row < batch.size; ++row) visit(batch.GetRow(row));
  }
}

BoundQuery StatementEnvironment::BindPast(const ast::TableRef& table, Binding& binding) {
  return run_.engine().handlers().bind_past(table, binding, run_);
}

BoundQuery StatementEnvironment::BindStage(const ast::StageRef& stage, Binding& binding) {
  const auto& bind = run_.engine().handlers().bind_stage;
  return bind ? bind(stage, binding, run_) : BindEnvironment::BindStage(stage, binding);
}

void StatementEnvironment::RequireDeclaredTableFunction(const std::string& name) const {
  const Handlers& handlers = run_.engine().handlers();
  if (handlers.bind_table_function.contains(name) ||
      functions().KindOf(name) == FunctionKind::kTable) {
    RequireDeclared(handlers.AccessOf(name), *actors().current, ToUpper(name));
  }
}

std::optional<BoundQuery> StatementEnvironment::BindTableCall(const ast::Call& call,
                                                              Binding& binding) {
  const Handlers& handlers = run_.engine().handlers();
  const std::string name = ToLower(call.name.last().text);
  RequireDeclaredTableFunction(name);
  const auto found = handlers.bind_table_function.find(name);
  if (found != handlers.bind_table_function.end()) return found->second(call, binding, run_);
  return handlers.bind_table_procedure(call, binding, run_);
}

std::optional<BoundQuery> StatementEnvironment::BindSystemRelation(const ast::ObjectName& name,
                                                                   Binding& binding) {
  const SystemCatalogHooks& hooks = run_.engine().handlers().system_catalog;
  if (!hooks.has || !hooks.has(name)) return std::nullopt;
  return hooks.bind(name, binding, run_);
}

std::vector<Object> StatementEnvironment::EarlierDefinitions(const Object& object) const {
  std::vector<Object> definitions = DefinitionsReplacedAfter(object.id, 0, run_.transaction());
  std::ranges::reverse(definitions);
  return definitions;
}

}  // namespace freshet
