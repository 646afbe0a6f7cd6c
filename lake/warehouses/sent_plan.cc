#include "lake/warehouses/sent_plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "functions/evaluator.h"
#include "lake/warehouses/query_engine.h"
#include "planner/conditions.h"
#include "planner/optimizer/optimizer.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr size_t kMostSentOperators = 2000;

// What is published obeys no policy, and the engine sees the whole plan.
void RefuseWhatIsProtected(const PlanPtr& query, const Binding& binding) {
  for (const ObjectPtr& read : binding.reads) {
    if (binding.environment.resolver().AccessOf(*read).has_policies()) {
      throw CannotSend(read->Label() + ", which has a policy,");
    }
    if (read->access.is_secure) throw CannotSend("secure " + read->Label());
  }
  if (HasBarrier(query)) throw CannotSend("what a policy or a secure view hides");
}

bool HasRoundingCall(const Plan& plan) {
  if (const auto* window = plan.As<op::Window>()) {
    return std::ranges::any_of(
        window->calls, [](const WindowCall& call) { return call.function->exact != nullptr; });
  }
  const auto* aggregate = plan.As<op::Aggregate>();
  return aggregate != nullptr &&
         std::ranges::any_of(aggregate->calls,
                             [](const AggregateCall& call) { return call.function->rounds; });
}

// Whether it takes some of the rows that tie, which an engine tells apart by their other columns.
bool BreaksTies(const Plan& plan) {
  if (plan.As<op::Limit>() != nullptr || plan.As<op::Window>() != nullptr) return true;
  const auto* aggregate = plan.As<op::Aggregate>();
  return aggregate != nullptr &&
         std::ranges::any_of(aggregate->calls, [](const AggregateCall& call) {
           return call.function->name.ends_with("_by");
         });
}

// The nodes that the root reaches by several paths, and that an engine therefore computes again.
std::set<const Plan*> RepeatedNodes(const PlanPtr& root) {
  std::vector<const Plan*> nodes;
  ForEachNode(root, [&](const PlanPtr& node) { nodes.push_back(node.get()); });
  std::set<const Plan*> reached;
  std::set<const Plan*> repeated;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    for (const PlanPtr& input : (*node)->inputs) {
      if (!reached.insert(input.get()).second || repeated.contains(*node))
        repeated.insert(input.get());
    }
  }
  return repeated;
}

// A plan, which may have gained columns, and the order of its rows in terms of its columns.
struct OrderedPlan {
  PlanPtr plan;
  std::vector<SortKey> order;
};

class Cutter {
 public:
  Cutter(const PlanPtr& root, Binding& binding)
      : binding_(binding), repeated_(RepeatedNodes(root)) {}

  OrderedPlan Cut(const PlanPtr& plan) {
    if (++operators_ > kMostSentOperators) {
      throw CannotSend(Concat("a query of more than ", kMostSentOperators, " operators"));
    }
    if (const PlanPtr scan = TryScanAsComputed(plan)) return {scan};
    OrderedPlan cut = CutOperator(plan);
    if (!repeated_.contains(plan.get())) return cut;
    // Two computations might differ in their last digits, and then not be equal to each other.
    if (HasRoundingCall(*plan)) throw CannotSend("a FLOAT sum that the query reads twice");
    // They take the same rows only if they have the same columns, and none of these is pruned.
    if (BreaksTies(*plan)) cut.plan = MakePlan(op::Shared(), {cut.plan});
    return cut;
  }

  std::vector<ComputedInput> TakeComputed() { return std::move(computed_); }

 private:
  OrderedPlan CutOperator(const PlanPtr& plan) {
    if (const auto* scan = plan->As<op::Scan>()) RequireSelect(*scan);
    if (plan->As<op::Recursion>() != nullptr) throw CannotSend("a recursive query");
    if (plan->As<op::Shared>() != nullptr) return Cut(plan->inputs[0]);
    if (const auto* sort = plan->As<op::Sort>()) return CutSort(*sort, Cut(plan->inputs[0]));
    if (const auto* project = plan->As<op::Project>()) return CutProject(*project, *plan);
    if (plan->As<op::Filter>() != nullptr || plan->As<op::Limit>() != nullptr) {
      OrderedPlan input = Cut(plan->inputs[0]);
      if (plan->As<op::Limit>() != nullptr && !input.order.empty()) {
        input.plan = MakePlan(op::Sort{input.order}, {input.plan});
      }
      return {WithInputs(*plan, {input.plan}), input.order};
    }
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) {
      inputs.push_back(MakeSelect(Cut(input).plan, input->columns));
    }
    return {inputs.empty() ? plan : WithInputs(*plan, std::move(inputs))};
  }

  // Null unless only Freshet can list the node's rows.
  PlanPtr TryScanAsComputed(const PlanPtr& plan) {
    ComputedInput input{.rows = plan};
    for (const auto& [relation, rows] : binding_.relations) {
      if (rows == plan && relation->kind != ObjectKind::kDynamicTable) input.relation = relation;
    }
    const auto* scan = plan->As<op::Scan>();
    if (input.relation) {
      input.name = binding_.environment.catalog().QualifiedName(*input.relation);
    } else if (scan != nullptr && scan->rows.kind != RowSet::Kind::kCurrent) {
      RequireSelect(*scan);
      input.name = "earlier rows of " + scan->name;
    } else if (plan->As<op::NetChanges>() != nullptr) {
      throw CannotSend("a CHANGES clause");
    } else {
      return nullptr;
    }
    const auto [index, is_new] = indexes_.try_emplace(plan.get(), computed_.size());
    op::Scan stand_in{.table = IdOfComputed(index->second), .name = input.name};
    for (const PlanColumn& column : plan->columns) {
      stand_in.stored.push_back(
          {static_cast<StoredColumnId>(stand_in.stored.size() + 1), column.type});
    }
    if (is_new) computed_.push_back(std::move(input));
    return MakePlan(std::move(stand_in), {}, plan->columns);
  }

  void RequireSelect(const op::Scan& scan) const {
    const Resolver resolver = binding_.environment.resolver();
    const ObjectPtr table = resolver.Find(scan.table);
    if (!table) throw CannotSend("a table that has been dropped");
    if (resolver.Allows(*table, privilege::kSelect)) return;
    throw SqlError(SqlState::kInsufficientPrivilege,
                   "permission denied: a query that is sent to a warehouse needs SELECT on each "
                   "table that it reads, also under a view");
  }

  // The earlier order breaks no ties, as it need not here either.
  OrderedPlan CutSort(const op::Sort& sort, const OrderedPlan& input) {
    OrderedPlan sorted;
    PlanColumns added;
    std::vector<ExprPtr> keys;
    for (const SortKey& key : sort.keys) {
      added.push_back(binding_.columns.Add("sort key", key.expr->type));
      keys.push_back(key.expr);
      sorted.order.push_back({added.back().ref(), key.order});
    }
    sorted.plan = MakeExtend(input.plan, added, keys);
    return sorted;
  }

  OrderedPlan CutProject(op::Project project, const Plan& plan) {
    const OrderedPlan input = Cut(plan.inputs[0]);
    PlanColumns columns = plan.columns;
    for (const SortKey& key : input.order) {
      project.exprs.push_back(key.expr);
      columns.push_back({key.expr->column, key.expr->type});
    }
    return {MakePlan(std::move(project), {input.plan}, columns), input.order};
  }

  Binding& binding_;
  std::set<const Plan*> repeated_;
  size_t operators_ = 0;
  std::map<const Plan*, size_t> indexes_;
  std::vector<ComputedInput> computed_;
};

ExprPtr WithoutSessionCalls(const ExprPtr& expr) {
  return Rewrite(expr, [](const ExprPtr& part) -> ExprPtr {
    const bool asks_session = part->kind == Expr::Kind::kCall && !ReadsColumns(*part) &&
                              VolatilityOf(*part) == Volatility::kSession;
    return asks_session ? MakeConstant(Value::Null(part->type)) : nullptr;
  });
}

}  // namespace

SentPlan CutForSending(const PlanPtr& query, bool keeps_order, Binding& binding) {
  RefuseWhatIsProtected(query, binding);
  Cutter cutter(query, binding);
  OrderedPlan cut = cutter.Cut(query);
  if (!keeps_order) cut.order.clear();
  PlanColumns columns = query->columns;
  for (const SortKey& key : cut.order) columns.push_back({key.expr->column, key.expr->type});
  return {query->columns, std::move(cut.order), PruneColumns(MakeSelect(cut.plan, columns)),
          cutter.TakeComputed()};
}

PlanPtr WithValuesOfRun(const PlanPtr& plan, bool is_trial, EvalContext& context) {
  return RewriteNodes(plan, [&](const PlanPtr& node) {
    Plan folded = *node;
    folded.op = MapExprs(folded.op, [&](const ExprPtr& expr) {
      const ExprPtr known = FoldConstants(expr, context);
      return is_trial ? WithoutSessionCalls(known) : known;
    });
    return std::make_shared<const Plan>(std::move(folded));
  });
}

}  // namespace freshet
